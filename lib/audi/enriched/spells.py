"""The compact record of each vehicle, which spares a daily run the year of sightings.

Sightings are followed along a *track*: an order number, or a VIN where there is none. A spell is a stretch of a
track in which nothing changed. Folding days in one at a time, or all at once, gives the same rows.

    order number A1   days 1-9     no VIN, FACTORY   belongs to VIN X, the next one of its order
                      days 10-30   VIN X, PORT       shelved, since the next spell states all its fields again
                      days 31-40   VIN X, in stock
                      days 90-95   no VIN, FACTORY   another order, after the gap: the vehicle is #A1
"""

from collections.abc import Callable
from datetime import date

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.rows import stacked
from audi.domain.sightings import RANKING, STATED, kept_sightings, order_key, sighting_order, stated_fields
from audi.domain.statuses import FACTORY
from audi.engine.windows import Along, bucketed
from audi.tables.columns import Field
from audi.tables.declaration import DAY, table


def _unsettled(as_of: date) -> str:
    return f"shelved_month IS NULL OR shelved_month >= DATE '{as_of.replace(day=1)}'"


@table(
    "enriched",
    inputs=["transformed.onegraph_inventory", "transformed.accessaudi_inventory"],
    upkeep="carried",
    partition_by="shelved_month",
    unsettled=_unsettled,
    settings="snapshot_lookback_days",
    columns=[
        "vehicle_key source first_seen_date last_seen_date",
        *STATED,
        *RANKING,
        "order_start_date",
        Field("next_vin", "string", "For a spell with no VIN, the next one stated in its order."),
        Field("shelved_month", "date", "When a later spell restated all its fields. Null while a view may need it."),
    ],
)
def spells(
    onegraph: DataFrame, portal: DataFrame, *, settings: Settings, earlier: DataFrame | None = None
) -> DataFrame:
    """One row per stretch of one source's sightings of a vehicle in which nothing that it stated changed."""
    dates = {"first_seen_date": F.col(DAY), "last_seen_date": F.col(DAY)}
    seen = _tracked(kept_sightings(onegraph, portal)).withColumns(dates).drop(DAY)
    unknown = {"order_start_date": F.lit(None).cast("date"), "next_vin": F.lit(None).cast("string")}
    seen = seen.withColumns({**unknown, "is_new": F.lit(True)})
    if earlier is None:
        return _fold(seen, settings)
    is_shelved = F.col("shelved_month").isNotNull()
    live, tracks = _tracked(earlier.where(~is_shelved)), seen.select("track").distinct()
    reopened = live.join(tracks, "track", "left_semi").withColumn("is_new", F.lit(False)).select(seen.columns)
    folded = _fold(seen.unionByName(reopened), settings)
    parts = [folded, live.join(tracks, "track", "left_anti"), earlier.where(is_shelved)]
    return stacked(map(spells.conform, parts))


def revised(
    derive: Callable[[DataFrame], DataFrame], spells: DataFrame, earlier: DataFrame | None, since: date
) -> DataFrame:
    """What `derive` makes of each vehicle's spells. For a vehicle not sighted since, that is what it was."""
    if earlier is None:
        return derive(spells.where(F.col("vehicle_key").isNotNull()))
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


def _fold(rows: DataFrame, settings: Settings) -> DataFrame:
    spells = _merge_equal_sightings(bucketed(rows, "track"), settings)
    return _shelve_restated(_assign_vehicles(spells))


def _along_track(*, reverse: bool = False) -> Along:
    return Along("track", *sighting_order("last_seen_date", reverse=reverse))


def _merge_equal_sightings(rows: DataFrame, settings: Settings) -> DataFrame:
    """The last row of each spell, with the first day of the spell and of its order."""
    along = _along_track()
    # Stored spells may have shelved ones between them, so only a new sighting is compared with the row before it.
    is_after_gap = F.datediff("last_seen_date", along.previous("last_seen_date")) > settings.snapshot_lookback_days
    starts_order = F.col("is_new") & F.col("order_number").isNotNull() & (along.is_first() | is_after_gap)
    repeats = F.col("is_new") & F.col("content_id").eqNullSafe(along.previous("content_id"))
    order_start = F.when(starts_order, F.col("last_seen_date")).otherwise(F.col("order_start_date"))
    marked = rows.withColumns({"starts": starts_order | ~repeats, "order_start_date": order_start})

    def of_first_row(name: str) -> Column:
        """A track's first row always starts a spell and an order, so this cannot reach past its edge."""
        return F.last(F.when(F.col("starts"), F.col(name)), ignorenulls=True).over(along.so_far)

    dates = {
        "first_seen_date": of_first_row("first_seen_date"),
        "order_start_date": F.when(F.col("order_number").isNotNull(), of_first_row("order_start_date")),
    }
    return marked.withColumns({**dates, "ends": F.lead("starts", 1, True).over(along.window)}).where("ends")


def _assign_vehicles(spells: DataFrame) -> DataFrame:
    """A spell with no VIN belongs to the next VIN of its order; else to the last; else to its number's latest order."""
    forwards, backwards = _along_track(), _along_track(reverse=True)
    order = F.col("order_start_date")

    def nearest_vin_of_order(along: Along) -> Column:
        is_same_order = along.latest(F.when(F.col("vin").isNotNull(), order)) == order
        return F.when(is_same_order, along.latest(F.col("vin")))

    linked = spells.withColumns(
        {"last_vin": nearest_vin_of_order(forwards), "precedes_gap": forwards.following("order_start_date") > order}
    ).withColumns(
        {
            "next_vin": F.when(F.col("vin").isNull(), F.coalesce("next_vin", nearest_vin_of_order(backwards))),
            "is_latest_order": backwards.latest(F.when(F.col("precedes_gap"), True)).isNull(),
        }
    )
    last_vin = F.when(~F.col("vehicle_order_status").eqNullSafe(FACTORY), F.col("last_vin"))  # else it was reused
    own_key = F.when(F.col("is_latest_order"), order_key())
    return linked.withColumn("vehicle_key", F.coalesce("vin", "next_vin", last_vin, own_key))


def _shelve_restated(spells: DataFrame) -> DataFrame:
    """Set aside each spell that can no longer change or give a view any value. Later runs do not fold it again."""
    alike = Along("likeness", *sighting_order("last_seen_date"))
    restated_on = F.when(F.col("vin").isNotNull(), alike.following("first_seen_date"))
    likeness = F.concat_ws(
        "|", "track", F.col("order_start_date").cast("string"), "vin", stated_fields().cast("string")
    )
    return spells.withColumn("likeness", likeness).withColumn("shelved_month", F.trunc(restated_on, "month"))
