"""How long each vehicle stayed in each status on its way, as far as the feeds watched. days_to_lot learns from it."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.statuses import DEALER_STOCK, FACTORY, progress
from audi.domain.vehicles import vehicle_key
from audi.engine.windows import Along, bucketed
from audi.tables.columns import Field
from audi.tables.declaration import DAY, WEEK, table

OF_THE_VEHICLE = ["inventory_id", "model_id", "model_code", "listing_state", "arrival_date"]


@table(
    "enriched",
    revision=2,
    job="outputs",
    inputs=["consolidated.inventory", "enriched.spells", "ops.looks"],
    upkeep="by vehicle",
    sorted_by="model_id inventory_id entered_date",
    reached_by={"ops.looks": None},  # a look only bears on sightings of its day or later, which are then folded anew
    settings="stale_after_days",
    columns=[
        *OF_THE_VEHICLE,
        "status_code",
        Field("entered_date", "date", "The first day that either feed stated the status."),
        Field("is_entry_seen", "boolean", "False if the vehicle was already in it when a feed began to look."),
        Field("is_onward", "boolean", "False for a step back, and for what follows the first lot."),
        Field("is_first", "boolean", "No status was stated before it."),
        Field("next_status", "string", "The onward status that followed. A vehicle that sold had reached the lot."),
        Field("left_date", "date", "The first day of that status, or the day of the sale."),
        Field("days", "int", "The days until it left the status, or else until its last sighting."),
        Field("spent", "int", "With no arrival date: the days that it is known to have spent there."),
        Field(
            "lag", "int", "The days from its first sighting there with a VIN to its arrival, for a status in transit."
        ),
    ],
)
def stays(inventory: DataFrame, spells: DataFrame, looks: DataFrame, *, settings: Settings) -> DataFrame:
    """One row per vehicle of the inventory and status that it had. A vehicle with no status has one row with none."""
    vehicles = inventory.select(vehicle_key(), *OF_THE_VEHICLE, WEEK, "last_seen_date", "inferred_sold_date")
    steps = _with_next_step(_entries(spells, F.broadcast(_openings(looks, settings))))
    left = F.coalesce("left_date", "inferred_sold_date")
    there_until = F.when(left.isNull(), F.col("last_seen_date")).otherwise(F.col("stated_until"))
    lag = F.datediff("arrival_date", "entered_with_vin")
    return vehicles.join(steps, "vehicle_key", "left").withColumns(
        {
            "next_status": F.coalesce("next_status", F.when(F.col("inferred_sold_date").isNotNull(), DEALER_STOCK)),
            "left_date": left,
            "days": F.datediff(F.coalesce(left, "last_seen_date"), "entered_date"),
            "spent": F.when(F.col("arrival_date").isNull(), F.datediff(there_until, "entered_date")),
            "lag": F.when((lag > 0) & ~F.col("status_code").isin(FACTORY, DEALER_STOCK), lag),
        }
    )


def _entries(spells: DataFrame, openings: DataFrame) -> DataFrame:
    """One row per vehicle and status."""
    stated = spells.where(F.col("vehicle_order_status").isNotNull() & F.col("vehicle_key").isNotNull())
    beside = stated.join(openings, ["source", "dealer_id", "first_seen_date"], "left")
    seen_entering = F.min(F.when(F.col("is_opening").isNull(), F.col("first_seen_date")))
    statuses = bucketed(beside, "vehicle_key").repartition("bucket")  # one shuffle serves this and the windows
    return statuses.groupBy("bucket", "vehicle_key", F.col("vehicle_order_status").alias("status_code")).agg(
        F.min("first_seen_date").alias("entered_date"),
        F.min(F.when(F.col("vin").isNotNull(), F.col("first_seen_date"))).alias("entered_with_vin"),
        F.max("last_seen_date").alias("stated_until"),
        seen_entering.eqNullSafe(F.min("first_seen_date")).alias("is_entry_seen"),
    )


def _with_next_step(entries: DataFrame) -> DataFrame:
    """A step back is a lagging feed, and what follows the lot is a dealer trade."""
    order = ("entered_date", "step", "status_code")
    along, onward = Along("vehicle_key", *order), Along("vehicle_key", *order, within=["is_onward"])
    step, furthest = F.col("step"), F.coalesce(along.highest_before(F.col("step")), F.lit(0))
    is_onward = ((step == 0) | (step > furthest)) & (furthest < progress(F.lit(DEALER_STOCK)))
    ranked = entries.withColumn("step", progress(F.col("status_code")))
    return ranked.withColumns({"is_onward": is_onward, "is_first": along.is_first()}).withColumns(
        {"next_status": onward.following("status_code"), "left_date": onward.following("entered_date")}
    )


def _openings(looks: DataFrame, settings: Settings) -> DataFrame:
    """The days on which a source began to list a dealer, or came back after a silence."""
    before = F.lag(DAY).over(Window.partitionBy("source", "dealer_id").orderBy(DAY))
    is_opening = F.coalesce(F.datediff(DAY, before) > settings.stale_after_days + 1, F.lit(True))
    days = looks.where(F.col("is_look") | (F.col("sightings") > 0)).withColumn("is_opening", is_opening)
    return days.where("is_opening").select("source", "dealer_id", F.col(DAY).alias("first_seen_date"), "is_opening")
