"""How long each vehicle stayed in each status on its way, as far as the feeds watched."""

from datetime import date

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.statuses import DEALER_STOCK, progress
from audi.engine.windows import Along, bucketed, with_highest_before
from audi.enriched.spells import revised
from audi.tables.columns import Field
from audi.tables.declaration import DAY, table


@table(
    "enriched",
    inputs=["enriched.spells", "ops.looks"],
    upkeep="revised",
    settings="stale_after_days",
    columns=[
        "vehicle_key status_code",
        Field("entered_date", "date", "The first day that either feed stated the status."),
        Field("stated_until", "date", "The last day that either feed stated it."),
        Field("is_entry_seen", "boolean", "False if the vehicle was already in it when a feed began to look."),
        Field("is_first", "boolean", "No status was stated before it."),
        Field("next_status", "string", "The status that followed. Null on the last row of the vehicle."),
        Field("left_date", "date", "The first day of the status that followed."),
    ],
)
def stays(
    spells: DataFrame, looks: DataFrame, *, settings: Settings, earlier: DataFrame | None = None, since: date = date.min
) -> DataFrame:
    """One row per vehicle and status on its way, up to its first lot."""
    openings = F.broadcast(_openings(looks, settings))
    return revised(lambda some: _onward(_entries(some, openings)), spells, earlier, since)


def _entries(spells: DataFrame, openings: DataFrame) -> DataFrame:
    stated = spells.where(F.col("vehicle_order_status").isNotNull()).join(
        openings, ["source", "dealer_id", "first_seen_date"], "left"
    )
    seen_entering = F.min(F.when(F.col("is_opening").isNull(), F.col("first_seen_date")))
    statuses = bucketed(stated, "vehicle_key").repartition("bucket")  # one shuffle serves this and the windows
    return statuses.groupBy("bucket", "vehicle_key", F.col("vehicle_order_status").alias("status_code")).agg(
        F.min("first_seen_date").alias("entered_date"),
        F.max("last_seen_date").alias("stated_until"),
        seen_entering.eqNullSafe(F.min("first_seen_date")).alias("is_entry_seen"),
    )


def _onward(entries: DataFrame) -> DataFrame:
    """A step back is a lagging feed, and what follows the lot is a dealer trade."""
    along = Along("vehicle_key", "entered_date", "step", "status_code")
    ranked = with_highest_before(entries.withColumn("step", progress(F.col("status_code"))), along, F.col("step"))
    furthest = F.coalesce("highest_before", F.lit(0))
    is_onward = ((F.col("step") == 0) | (F.col("step") > furthest)) & (furthest < progress(F.lit(DEALER_STOCK)))
    following = {"next_status": along.following("status_code"), "left_date": along.following("entered_date")}
    return stays.conform(ranked.where(is_onward).withColumns(following))


def _openings(looks: DataFrame, settings: Settings) -> DataFrame:
    """The days on which a source began to list a dealer, or came back after a silence."""
    before = F.lag(DAY).over(Window.partitionBy("source", "dealer_id").orderBy(DAY))
    is_opening = F.coalesce(F.datediff(DAY, before) > settings.stale_after_days + 1, F.lit(True))
    days = looks.where(F.col("is_look") | (F.col("sightings") > 0)).withColumn("is_opening", is_opening)
    return days.where("is_opening").select("source", "dealer_id", F.col(DAY).alias("first_seen_date"), "is_opening")
