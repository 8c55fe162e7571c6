from datetime import date, timedelta
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.days_to_lot.journey import POOL_WEIGHT, Journeys, Stays
from audi.domain.statuses import DEALER_STOCK
from audi.domain.vehicles import is_active
from audi.engine.arrow import frame, records
from audi.tables.columns import Field
from audi.tables.declaration import table

OWN_LINE, ALL_MODELS = "its model line", "all models"
UNLEARNED, ON_THE_LOT, NO_STATUS = "too little history", "first seen on the lot", "no status stated"
DATES = ("earliest_arrival_date", "estimated_arrival_date", "latest_arrival_date")
CASE = ["line", "status_code", "is_entry_seen", "spent"]
FORECAST = "line string, status_code string, is_entry_seen boolean, spent int, basis string, observations int"
FORECAST += "".join(f", days_to_{name} int" for name in DATES)


@table(
    "days_to_lot",
    inputs=["enriched.stays"],
    key="inventory_id",
    columns=[
        "inventory_id",
        Field("estimated_arrival_date", "date", "The median day of arrival, given the time already spent on the way."),
        Field("earliest_arrival_date", "date", "The start of the 80% interval."),
        Field("latest_arrival_date", "date", "The end of the 80% interval."),
        Field("status_code", "string", "The latest status before the lot, which the estimate starts from."),
        Field("entered_date", "date", "The first day that either feed stated that status."),
        Field(
            "basis",
            "string",
            f"What it was mostly learned from: {OWN_LINE}, or {ALL_MODELS}. "
            f"With no estimate, why: {UNLEARNED}, {ON_THE_LOT}, or {NO_STATUS}.",
        ),
        Field("observations", "int", "The vehicles of that basis that were watched leaving the status."),
    ],
)
def arrivals(stays: DataFrame, *, as_of: date) -> DataFrame:
    """One row per vehicle with no arrival date, unless cancelled or delisted: when it should arrive, or did."""
    is_lot, has_no_status = F.col("status_code") == DEALER_STOCK, F.col("status_code").isNull()
    steps = stays.where(F.col("is_onward") | has_no_status).withColumn("line", F.coalesce("model_code", F.lit("")))
    counts = records(steps.where(~is_lot).groupBy(*Stays._fields[:-1], "spent").agg(F.count("*").alias("vehicles")))
    forecasts = frame(stays.sparkSession, FORECAST, _forecasts(counts))

    undated = steps.where(F.col("arrival_date").isNull() & ~F.col("listing_state").isin("CANCELLED", "DELISTED"))
    is_last_leg = F.coalesce("next_status", F.lit(DEALER_STOCK)) == DEALER_STOCK
    latest = undated.where(F.when(is_lot, F.col("is_first")).otherwise(is_last_leg))
    why_none = F.when(has_no_status, NO_STATUS).when(is_lot, ON_THE_LOT).otherwise(UNLEARNED)
    return latest.join(F.broadcast(forecasts), CASE, "left").select(
        "inventory_id",
        *(_bounded(F.col(f"days_to_{name}"), as_of).alias(name) for name in DATES),
        *(F.when(~is_lot, F.col(name)).alias(name) for name in ("status_code", "entered_date")),
        F.coalesce("basis", why_none).alias("basis"),
        F.coalesce("observations", F.lit(0)).alias("observations"),
    )


def _forecasts(counts: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A row for each CASE that an undated vehicle is in, and that there is something to learn from for."""
    journeys, rows = Journeys(Stays(*(row[name] for name in Stays._fields)) for row in counts), []
    for case in {tuple(row[name] for name in CASE) for row in counts if row["spent"] is not None}:
        line, status, _, spent = case
        if days_left := journeys.days_left(*case):
            own, pooled = journeys.observations(line, status)
            basis, observations = (OWN_LINE, own) if own >= POOL_WEIGHT else (ALL_MODELS, pooled)
            days = {f"days_to_{name}": spent + left for name, left in zip(DATES, days_left, strict=True)}
            rows.append(dict(zip(CASE, case, strict=True)) | days | {"basis": basis, "observations": observations})
    return rows


def _bounded(days: Column, as_of: date) -> Column:
    """After the as-of day for a vehicle still on its way; no later than the first sign that it had arrived."""
    tomorrow = F.when(is_active() & F.col("left_date").isNull(), F.lit(as_of + timedelta(1)))
    return F.when(days.isNotNull(), F.least(F.greatest(F.date_add("entered_date", days), tomorrow), "left_date"))
