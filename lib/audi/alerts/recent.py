"""The last weeks of the small tables, brought to the driver in one query. The checks against history read only this."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.names import line_names
from audi.domain.rows import first_rows, stacked
from audi.engine.arrow import records
from audi.lake.ledger import Ledger
from audi.market.history import DATE
from audi.tables.declaration import DAY
from audi.transformed.day_summary import line_counts

RECENT_DAYS = 35  # a change that has lasted this long is the new normal
ONEGRAPH = "onegraph_inventory"
FIGURES = f"{DATE} on_lot in_transit sales mean_advertised_price"

Row = dict[str, Any]
Read = Callable[[str], DataFrame]


@dataclass(frozen=True)
class Recent:
    as_of: date
    settings: Settings
    rows: dict[str, list[Row]]  # by the names in `_parts`
    landed: frozenset[date] = frozenset()  # OneGraph's days, whether or not they are in use

    @classmethod
    def read(cls, read: Read, ledger: Ledger, as_of: date, settings: Settings) -> "Recent":
        first = as_of - timedelta(RECENT_DAYS)
        landed = frozenset(day for feed, day in ledger.loads if feed == ONEGRAPH and first <= day <= as_of)
        return cls(as_of, settings, _collect(_parts(read, first)), landed)

    def grouped(self, part: str, *key: str, by: str = DAY) -> dict[tuple[Any, ...], dict[date, Row]]:
        """Each series of a part, as its rows by day, from the first to the last."""
        found: defaultdict[tuple[Any, ...], dict[date, Row]] = defaultdict(dict)
        for row in sorted(self.rows[part], key=lambda row: row[by]):
            if None not in (series := tuple(row[name] for name in key)):
                found[series][row[by]] = row
        return dict(sorted(found.items()))

    @cached_property
    def source_days(self) -> dict[str, list[date]]:
        """The days that each source has in use. One on which OneGraph listed nothing counts too."""
        return {
            "onegraph": sorted(row[DAY] for row in self.rows["feed_days"] if row["feed"] == ONEGRAPH),
            "accessaudi": sorted({row[DAY] for row in self.rows["looks"] if row["source"] == "accessaudi"}),
        }

    @cached_property
    def looks(self) -> dict[tuple[Any, ...], dict[date, Row]]:
        return self.grouped("looks", "source", "dealer_id")

    def dealer(self, dealer_id: str) -> str:
        return " ".join(filter(None, (dealer_id, self._names["dealers"].get(dealer_id))))

    def line(self, year: int, code: str) -> str:
        return f"{year} {self._names['lines'].get(code, 'model')} ({code})"

    @cached_property
    def _names(self) -> dict[str, dict[str, str]]:
        return {
            "dealers": {row["dealer_id"]: row["name"] for row in self.rows["dealers"]},
            "lines": {row["model_code"]: row["line_name"] for row in self.rows["lines"]},
        }


def days_from(first: date, last: date) -> Iterable[date]:
    return (first + timedelta(number) for number in range((last - first).days + 1))


def _parts(read: Read, first: date) -> dict[str, tuple[DataFrame, str]]:
    """Each part's rows, and its columns."""

    def recent(name: str, day: str = DAY) -> DataFrame:
        return read(name).where(F.col(day) >= first)

    def stating(field: str) -> Column:
        return F.get(F.filter("filled", lambda count: count["field"] == field), 0)["records"]

    days, models = read("ops.feed_days"), read("consolidated.models")
    stated = {"cars": stating("stated_vin"), "statuses": stating("vehicle_order_status")}
    latest = first_rows(days.drop("filled"), ["feed"], F.desc(F.col("records") > F.col("rejected")), F.desc(DAY))
    rejects = first_rows(recent("ops.quarantine"), ["feed"], F.desc(DAY), "file", "line_number", "position")
    exit_columns = "source dealer_id sales_model_year model_code last_seen_date missed_date vehicles listed"
    return {
        "latest_days": (latest, f"feed {DAY} records rejected"),
        "feed_days": (
            days.where(F.col(DAY) >= first).withColumns(stated),
            f"feed {DAY} records rejected cars statuses",
        ),
        "dropped": (recent("ops.dropped_values"), f"feed {DAY} field records first_file"),
        "rejects": (rejects, f"feed {DAY} file line_number reason"),
        "looks": (recent("ops.looks"), f"source dealer_id {DAY} sightings verdict is_look"),
        "line_counts": (line_counts(recent("transformed.day_summary")), f"sales_model_year model_code {DAY} sightings"),
        "exits": (recent("ops.mass_exits", "missed_date"), exit_columns),
        "model_history": (recent("market.model_history", DATE), f"model_id {FIGURES}"),
        "dealer_history": (recent("market.dealer_history", DATE), f"dealer_id {FIGURES}"),
        "models": (models, "model_id model_year model_code model_label"),
        "lines": (line_names(models), "model_code line_name"),
        "dealers": (read("consolidated.dealers"), "dealer_id name"),
    }


def _collect(parts: dict[str, tuple[DataFrame, str]]) -> dict[str, list[Row]]:
    """Starting a query costs an engine more than reading these rows does. As JSON, parts of any shape share one."""
    texts = stacked(
        rows.select(F.lit(part).alias("part"), F.to_json(F.struct(*names.split())).alias("text"))
        for part, (rows, names) in parts.items()
    )
    found: dict[str, list[Row]] = {part: [] for part in parts}
    for one in records(texts):
        stated = json.loads(one["text"])  # it leaves out the nulls
        days = {name: date.fromisoformat(value) for name, value in stated.items() if name.endswith("_date")}
        found[one["part"]].append(dict.fromkeys(parts[one["part"]][1].split()) | stated | days)
    return found
