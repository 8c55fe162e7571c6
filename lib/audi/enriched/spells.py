"""The compact record of each vehicle, which spares a daily run the year of sightings.

Sightings are followed along a *track*: an order number, or a VIN where there is none. A spell is a stretch of a
track in which nothing changed. Folding days in one at a time, or all at once, gives the same rows.
"""

from collections.abc import Callable
from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.along import Along, bucketed
from audi.codes import FACTORY
from audi.columns import Field
from audi.frames import stacked
from audi.sightings import RANKING, STATED, kept_sightings, order_key, sighting_order, stated_fields
from audi.table import DAY, table


def _unsettled(as_of: date) -> str:
    return f"shelved_month IS NULL OR shelved_month >= DATE '{as_of.replace(day=1)}'"


@table(
    "enriched",
    inputs=["transformed.onegraph_inventory", "transformed.accessaudi_inventory"],
    upkeep="carried",
    partition_by="shelved_month",
    unsettled=_unsettled,
    columns=[
        "vehicle_key source first_seen_date last_seen_date",
        *STATED,
        *RANKING,
        Field("next_vin", "string", "For a spell with no VIN, the next one stated with its order number."),
        Field("shelved_month", "date", "When a later spell restated all its fields. Null while a view may need it."),
    ],
)
def spells(onegraph: DataFrame, portal: DataFrame, *, earlier: DataFrame | None = None) -> DataFrame:
    """One row per stretch of one source's sightings of a vehicle in which nothing that it stated changed."""
    dates = {"first_seen_date": F.col(DAY), "last_seen_date": F.col(DAY)}
    seen = _tracked(kept_sightings(onegraph, portal)).withColumns(dates).drop(DAY)
    seen = seen.withColumns({"next_vin": F.lit(None).cast("string"), "is_new": F.lit(True)})
    if earlier is None:
        return _fold(seen)
    is_shelved = F.col("shelved_month").isNotNull()
    live, tracks = _tracked(earlier.where(~is_shelved)), seen.select("track").distinct()
    reopened = live.join(tracks, "track", "left_semi").withColumn("is_new", F.lit(False)).select(seen.columns)
    parts = [_fold(seen.unionByName(reopened)), live.join(tracks, "track", "left_anti"), earlier.where(is_shelved)]
    return stacked(map(spells.conform, parts))


def revised(
    derive: Callable[[DataFrame], DataFrame], spells: DataFrame, earlier: DataFrame | None, since: date
) -> DataFrame:
    """What `derive` makes of each vehicle's spells. For a vehicle not sighted since, that is what it was."""
    if earlier is None:
        return derive(spells)
    touched = touched_keys(spells, since)
    fresh = derive(spells.join(touched, "vehicle_key", "left_semi"))
    return fresh.unionByName(earlier.join(touched, "vehicle_key", "left_anti").select(fresh.columns))


def touched_keys(spells: DataFrame, since: date) -> DataFrame:
    """Each `vehicle_key` whose spells may differ from those as of `since`, including keys that are no more."""
    live = spells.where(F.col("shelved_month").isNull())
    sighted = live.where(F.col("last_seen_date") > since)
    same_order = live.join(sighted.select("order_number"), "order_number", "left_semi")
    of_orders = same_order.select(F.explode(F.array("vehicle_key", order_key())).alias("vehicle_key"))
    return F.broadcast(sighted.select("vehicle_key").unionByName(of_orders).distinct())


def _tracked(rows: DataFrame) -> DataFrame:
    return rows.withColumn("track", F.concat("source", F.coalesce(order_key(), "vin")))


def _fold(rows: DataFrame) -> DataFrame:
    return _shelved(_attributed(_collapsed(bucketed(rows, "track"))))


def _collapsed(rows: DataFrame) -> DataFrame:
    """The last row of each spell, dated from its first. Only a new sighting can continue a spell."""
    along = Along("track", *sighting_order("last_seen_date"))
    continues = F.col("is_new") & (F.col("content_id") == along.previous("content_id"))
    marked = rows.withColumn("starts", ~F.coalesce(continues, F.lit(False)))
    # A track's first row always starts a spell, so these two cannot reach past its edge.
    first_date = F.last(F.when(F.col("starts"), F.col("first_seen_date")), ignorenulls=True).over(along.so_far)
    ends = F.lead("starts", 1, True).over(along.window)
    return marked.withColumns({"first_seen_date": first_date, "ends": ends}).where("ends")


def _attributed(spells: DataFrame) -> DataFrame:
    """A spell with no VIN belongs to the next VIN of its order; else to the last, unless the number was reused."""
    forwards, backwards = (Along("track", *sighting_order("last_seen_date", reverse=r)) for r in (False, True))
    next_vin = F.when(F.col("vin").isNull(), F.coalesce("next_vin", backwards.latest(F.col("vin"))))
    linked = spells.withColumn("last_vin", forwards.latest(F.col("vin"))).withColumn("next_vin", next_vin)
    last_vin = F.when(~F.col("vehicle_order_status").eqNullSafe(FACTORY), F.col("last_vin"))
    return linked.withColumn("vehicle_key", F.coalesce("vin", "next_vin", last_vin, order_key()))


def _shelved(spells: DataFrame) -> DataFrame:
    """Set aside each spell that can no longer change or give a view any value. Later runs do not fold it again."""
    alike = Along("likeness", *sighting_order("last_seen_date"))
    restated_on = F.when(F.col("vin").isNotNull(), alike.following("first_seen_date"))
    likeness = F.concat_ws("|", "track", "vin", stated_fields().cast("string"))
    return spells.withColumn("likeness", likeness).withColumn("shelved_month", F.trunc(restated_on, "month"))
