"""What moved between two publishes, by key and column. Versions are joined, so no change feed is needed."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import Self

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from audi.domain.identity import inventory_id
from audi.domain.names import with_model_names
from audi.domain.rows import stacked
from audi.engine.arrow import frame, records
from audi.errors import AudiError
from audi.lake.delta import Lake
from audi.lake.ledger import Ledger, Run
from audi.lake.loads import day_changes
from audi.lake.publish import Publish, ledger_of
from audi.lake.recipe import recipe_changes
from audi.lake.weeks import only
from audi.tables import registry
from audi.tables.columns import Field
from audi.tables.declaration import WEEK, Table

RunOrDay = int | date | str

COLUMNS = ["table_name", "change", "key", "former_key", "vehicle", "column_name", "before", "after", "note", "name"]
OWNERS = ["model_id", "dealer_id", "pr3_id"]
EVENT = ["change", "column_name", "before", "after"]
SALE_REVERSED, SALE_REDATED = "sale reversed", "sale re-dated"
LISTED_AGAIN, DELISTING_SOLD = "listed again", "delisting became a sale"
DAY_DIGITS = 8  # 20260901 is a day, not a run


@dataclass(frozen=True)
class Diff:
    before: Publish
    after: Publish

    @classmethod
    def between(cls, lake: Lake, before: RunOrDay | None = None, after: RunOrDay | None = None) -> Self:
        """`after` is the latest publish by default, and `before` the one before it."""
        ledger = ledger_of(lake)
        later = _find(ledger, after)
        if before is None:
            earlier = [run.run_id for run in ledger.publishes if run.run_id < later.run.run_id]
            if not earlier:
                raise AudiError(f"{later}, is the first publish: there is nothing to compare it with")
            before = earlier[-1]
        return cls(_find(ledger, before), later)

    def rows(self, name: str | None = None) -> DataFrame:
        """A row for each row added, removed, re-keyed or merged, and one for each value that changed."""
        tables = [table for table in registry.published() if table.key] if name is None else [_keyed(name)]
        moved = [t for t in tables if self.before.run.versions.get(t.name) != self.after.run.versions.get(t.name)]
        if not moved:
            return frame(self.after.lake.spark, ", ".join(f"`{column}` string" for column in COLUMNS), [])
        return self._named(stacked(map(self._changes, moved))).select(COLUMNS)

    def causes(self) -> list[str]:
        """What else differs between the two runs, beside the days that they held."""
        ledger, (first, last) = self.after.ledger, self._in_order
        found = recipe_changes(self.before.run, self.after.run)
        for earlier, run in pairwise(run for run in ledger.publishes if first.run_id <= run.run_id <= last.run_id):
            # Before format 3 a run did not record them, and only the last change to each day is known.
            loads = (load for load in ledger.loads_since(earlier) if load.run_id <= run.run_id)
            found += run.day_changes if run.format_version >= 3 else day_changes(loads, earlier.as_of)
        return found

    def _changes(self, table: Table) -> DataFrame:
        old = self._side(table, self.before).toDF("match", "old_key", "old_is_linked", "old")
        new = self._side(table, self.after).toDF("match", "new_key", "new_is_linked", "new")
        is_linked = F.coalesce("old_is_linked", "new_is_linked", F.lit(False))
        pairs = old.join(new, "match", "full").where(is_linked | ~F.col("old").eqNullSafe(F.col("new")))
        # An order and a VIN that were two rows on one side can be one row on the other.
        is_shared = F.count("*").over(Window.partitionBy("match")) > 1
        kind = (
            F.when(F.col("old_key").isNull(), "added")
            .when(F.col("new_key").isNull(), "removed")
            .when(F.col("old_key") == F.col("new_key"), "changed")
            .when(~is_shared, "rekeyed")
            .when(F.col("new_key") == F.col("match"), "merged")
            .otherwise("split")
        )
        values = [field for field in table.fields if field.name not in (*table.key, WEEK)]  # a new week is no news
        events = F.array(_row_event(), *map(_value_event, values))
        moved = pairs.withColumn("kind", kind).withColumn("event", F.explode(F.array_compact(events)))
        described = moved.withColumns(
            {
                "table_name": F.lit(table.name),
                "key": F.coalesce("new_key", "old_key"),
                "former_key": F.when(F.col("old_key") != F.col("new_key"), F.col("old_key")),
                "vehicle": _first_stated(table, "vin", "order_number"),
                **{name: _first_stated(table, name) for name in OWNERS},
                **{name: F.col("event")[place] for place, name in enumerate(EVENT)},
            }
        )
        return described.withColumn("note", _note()).select(*COLUMNS[:-1], *OWNERS)

    def _named(self, changes: DataFrame) -> DataFrame:
        """Add `name`: the model, the dealer and the option that the row is about, as far as it has them."""
        models = with_model_names(self.after.read("consolidated.models")).select("model_id", "model_label")
        dealers = self.after.read("consolidated.dealers").select("dealer_id", F.col("name").alias("dealer_name"))
        beside = changes.join(F.broadcast(models), "model_id", "left").join(F.broadcast(dealers), "dealer_id", "left")
        name = F.concat_ws(" / ", "model_label", "dealer_name", "pr3_id")
        return beside.withColumn("name", F.nullif(name, F.lit("")))

    def _side(self, table: Table, own: Publish) -> DataFrame:
        """(what to match on, the key, whether an order links to it, the row). What the run did not have is empty."""
        rows = own.read_as_declared(table.name)
        if table.upkeep == "by vehicle":  # the other weeks lie in files that both versions share
            rows = only(self.after.ledger.weeks_derived(table, *self._in_order), rows)
        key = [F.col(name).cast("string") for name in table.key]
        match, is_linked = key, F.lit(False)
        if table.key[0] == "inventory_id":
            links = self._links[own.run.run_id]
            vins = links.select(F.col("vin_id").alias("inventory_id"), F.lit(True).alias("is_linked")).distinct()
            rows = rows.join(F.broadcast(links), "inventory_id", "left").join(F.broadcast(vins), "inventory_id", "left")
            match, is_linked = [F.coalesce("vin_id", "inventory_id"), *key[1:]], F.col("is_linked")
        return rows.select(F.concat_ws("|", *match), F.concat_ws("|", *key), is_linked, F.struct(*table.columns))

    @property
    def _in_order(self) -> list[Run]:
        return sorted((self.before.run, self.after.run), key=attrgetter("run_id"))

    @cached_property
    def _links(self) -> dict[int, DataFrame]:
        sides = ((self.before, self.after), (self.after, self.before))
        return {own.run.run_id: _orders_with_a_vin_in(other, own) for own, other in sides}


def _find(ledger: Ledger, name: RunOrDay | None) -> Publish:
    word = str(name).strip()
    if word.isdecimal() and len(word) < DAY_DIGITS:
        return Publish.find(ledger, run=int(word))
    return Publish.find(ledger, as_of=None if name is None else word)


def _keyed(name: str) -> Table:
    table = registry.find_table(name)
    if not table.key:
        keyed = ", ".join(other.name for other in registry.tables().values() if other.key)
        raise AudiError(f"{table.name} has no key to compare by; choose from {keyed}")
    return table


def _orders_with_a_vin_in(other: Publish, own: Publish) -> DataFrame:
    """The id that `other` gives each order with no VIN in `own`. Its spells know, even when a number was reused."""
    orders = own.read("consolidated.inventory").where(F.col("vin").isNull())
    orders = orders.select("inventory_id", "order_number", F.col("last_seen_date").alias("day"))
    spells = other.read("enriched.spells").where(F.col("vin").isNull())
    same = orders.join(spells.where(~F.col("vehicle_key").startswith("#")), "order_number", "inner").where(
        F.col("day").between(F.col("first_seen_date"), F.col("last_seen_date"))
    )
    links = same.groupBy("inventory_id").agg(F.min(inventory_id(F.col("vehicle_key"))).alias("vin_id"))
    # They are few, and several tables use them.
    return frame(own.lake.spark, "inventory_id string, vin_id string", records(links))


def _row_event() -> Column:
    nothing = F.lit(None).cast("string")
    return F.when(F.col("kind") != "changed", F.array("kind", nothing, nothing, nothing))


def _value_event(field: Field) -> Column:
    old, new = F.col("old")[field.name], F.col("new")[field.name]
    if field.type == "double":  # the last digits follow the order of a sum, which is the engine's choice
        old, new = F.round(old, 9), F.round(new, 9)
    has_changed = F.col("kind").isin("changed", "rekeyed") & ~old.eqNullSafe(new)
    return F.when(has_changed, F.array(F.lit("changed"), F.lit(field.name), old.cast("string"), new.cast("string")))


def _first_stated(table: Table, *columns: str) -> Column:
    values = [F.col(side)[name] for name in columns if name in table.columns for side in ("new", "old")]
    return F.coalesce(*values, F.lit(None).cast("string"))


def _note() -> Column:
    column, before, after = F.col("column_name"), F.col("before"), F.col("after")
    was_sold, was_delisted = ((column == "listing_state") & (before == state) for state in ("SOLD", "DELISTED"))
    return (
        F.when(was_sold, SALE_REVERSED)
        .when(was_delisted & (after == "ACTIVE"), LISTED_AGAIN)
        .when(was_delisted & (after == "SOLD"), DELISTING_SOLD)
        .when((column == "inferred_sold_date") & before.isNotNull() & after.isNotNull(), SALE_REDATED)
    )
