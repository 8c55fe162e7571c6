"""The lakehouse from a notebook or a script. `audi` itself offers these names."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from audi.audit import explain, grouping, reading, sql, status
from audi.audit.diff import Diff, RunOrDay
from audi.config.settings import Settings, load_settings
from audi.engine.arrow import frame
from audi.lake import maintenance
from audi.lake.delta import Lake
from audi.lake.locating import lake_of
from audi.lake.publish import Publish
from audi.loading.comparing import Choice
from audi.loading.withdrawing import Part
from audi.pipeline import amending, running
from audi.pipeline.summary import RunReport
from audi.tables.registry import find_table

__all__ = ["Lakehouse", "Settings", "find_table", "open_lake"]

Day = date | str


@dataclass(frozen=True, repr=False)
class Lakehouse:
    """A lake, and the settings that its runs use. Each call looks at the ledger afresh."""

    lake: Lake
    settings: Settings

    def __repr__(self) -> str:
        return f"Lakehouse({str(self.lake.place)!r})"

    @property
    def spark(self) -> SparkSession:
        return self.lake.spark

    def read(
        self, table: str, *, as_of: Day | None = None, run: int | None = None, recompute: bool = False
    ) -> DataFrame:
        """A table as last published, or as of a day or a run. `recompute` derives the day from history instead."""
        return reading.read(self.lake, table, as_of=as_of, run=run, recompute=recompute).rows

    def sql(self, query: str, *, as_of: Day | None = None, run: int | None = None) -> DataFrame:
        """One SELECT over the tables of one publish, each under its own name. It cannot write."""
        return sql.query(Publish.find(self.lake, run, as_of), query)

    def metrics(
        self,
        by: str | Sequence[str] = (),
        *,
        where: str | None = None,
        near: str | tuple[float, float] | None = None,
        miles: float | None = None,
        as_of: Day | None = None,
        run: int | None = None,
    ) -> DataFrame:
        """Stock, sales, supply and days on lot by group. `near` is a dealer's id, or a latitude and longitude."""
        return grouping.grouped_metrics(Publish.find(self.lake, run, as_of), by, where, near, miles)

    def run(
        self,
        date: Day | None = None,
        *,
        reload_from: Day | None = None,
        no_rules: bool = False,
        default_settings: bool = False,
        accept_row_loss: bool = False,
    ) -> RunReport:
        """Load each landed day up to `date` that is new or changed, and publish."""
        return running.run(
            self.lake,
            self.settings,
            first=reload_from,
            last=date,
            no_rules=no_rules,
            default_settings=default_settings,
            accept_row_loss=accept_row_loss,
        )

    def withdraw(
        self,
        feed: str,
        day: Day,
        *,
        file: str | None = None,
        dealer: str | None = None,
        undo: bool = False,
        accept_row_loss: bool = False,
    ) -> RunReport:
        """Take a feed's day, or one file or dealer of it, out and publish. `undo` puts it back."""
        part = Part.named(file, dealer)
        return amending.withdraw(self.lake, self.settings, feed, day, part, undo=undo, accept_row_loss=accept_row_loss)

    def accept(
        self,
        feed: str,
        day: Day,
        *,
        file: str | None = None,
        add: bool = False,
        replace: bool = False,
        accept_row_loss: bool = False,
    ) -> RunReport:
        """Use a day that a run set aside, or the landed files that it held back, and publish."""
        choice = Choice(add, replace, file)
        return amending.accept(self.lake, self.settings, feed, day, choice, accept_row_loss=accept_row_loss)

    def explain(self, key: str, *, as_of: Day | None = None, run: int | None = None) -> DataFrame:
        """One row per fact about a VIN, an order number, a dealer, an option code, or any id."""
        return explain.explain(self.lake, key, as_of=as_of, run=run).frame()

    def diff(
        self, before: RunOrDay | None = None, after: RunOrDay | None = None, *, table: str | None = None
    ) -> DataFrame:
        """One row per change between two runs or as-of days: by default the last two, in every published table."""
        return Diff.between(self.lake, before, after).rows(table)

    def status(self, date: Day | None = None) -> DataFrame:
        """One row per finding. Those that are not `is_ok` need a person. `date` stands in for today."""
        return status.as_frame(self.lake, status.status(self.lake, self.settings, date))

    def maintain(self, *tables: str) -> DataFrame:
        """Vacuum the tables named, or all, and compact those that have scattered. One row per table."""
        done = maintenance.maintain(self.lake, tables)
        return frame(self.spark, maintenance.DDL, [asdict(table) for table in done])


def open_lake(
    path: Path | str | None = None,
    *,
    catalog: str | None = None,
    conf: Path | str | None = None,
    spark: SparkSession | None = None,
    **settings: Any,
) -> Lakehouse:
    """The lake in a folder or a catalog. Any setting may follow by name, and overrides the file `conf`."""
    chosen = load_settings(conf, **{"lake": path, "catalog": catalog} | settings)
    return Lakehouse(lake_of(chosen, spark), chosen)
