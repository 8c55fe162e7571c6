from datetime import date, timedelta
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.days_to_lot.journey import POOL_WEIGHT, Journeys, Stays
from audi.domain.statuses import DEALER_STOCK
from audi.domain.vehicles import is_active
from audi.engine.arrow import frame
from audi.tables.columns import Field
from audi.tables.declaration import table

OWN_LINE, ALL_MODELS = "its model line", "all models"
ON_THE_LOT, APPEARED = "first seen on the lot", "appeared on the lot"
UNLEARNED, NO_STATUS = "too little history", "no status stated"
DATES = ("earliest_arrival_date", "estimated_arrival_date", "latest_arrival_date")
CASE = ["line", "status_code", "is_entry_seen", "spent"]
FORECAST = "line string, status_code string, is_entry_seen boolean, spent int, basis string, observations int"
FORECAST += "".join(f", days_to_{name} int" for name in DATES)


@table(
    "days_to_lot",
    revision=2,
    inputs=["enriched.stays"],
    settings="stale_after_days",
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
            f"For one never seen on its way: {APPEARED} of a watched dealer, or {ON_THE_LOT} as watching began. "
            f"With no estimate, why: {UNLEARNED}, or {NO_STATUS}.",
        ),
        Field("observations", "int", "The vehicles of that basis that were watched leaving the status."),
    ],
)
def arrivals(stays: DataFrame, *, as_of: date, settings: Settings) -> DataFrame:
    """One row per vehicle with no arrival date, unless cancelled or delisted: when it should arrive, or did."""
    is_lot, has_no_status = F.col("status_code") == DEALER_STOCK, F.col("status_code").isNull()
    steps = stays.where(F.col("is_onward") | has_no_status).withColumn("line", F.coalesce("model_code", F.lit("")))
    # A few days more on a lot say little of the time before, so whole weeks will do, and make fewer cases.
    steps = steps.withColumn("spent", F.when(is_lot, F.col("spent") - F.col("spent") % 7).otherwise(F.col("spent")))
    is_undated = F.col("arrival_date").isNull() & ~F.col("listing_state").isin("CANCELLED", "DELISTED")
    is_last_leg = F.coalesce("next_status", F.lit(DEALER_STOCK)) == DEALER_STOCK
    needs_forecast = is_undated & F.when(is_lot, F.col("is_first")).otherwise(is_last_leg)

    stated = steps.where(~has_no_status).withColumn("spent", F.when(needs_forecast, F.col("spent")))
    counts = stated.groupBy(*Stays._fields[:-1], "spent").agg(F.count("*").alias("vehicles"))
    forecasts = frame(stays.sparkSession, FORECAST, _forecasts(counts.toArrow(), settings))

    why_none = F.when(has_no_status, NO_STATUS).otherwise(UNLEARNED)
    beside = steps.where(needs_forecast).join(F.broadcast(forecasts), CASE, "left")
    return beside.select(
        "inventory_id",
        *(_bounded(F.col(f"days_to_{name}"), as_of).alias(name) for name in DATES),
        *(F.when(~is_lot, F.col(name)).alias(name) for name in ("status_code", "entered_date")),
        F.coalesce("basis", why_none).alias("basis"),
        F.coalesce("observations", F.lit(0)).alias("observations"),
    )


class _Forecast(NamedTuple):
    days: list[int]  # from the first day in the status to each of DATES
    basis: str
    observations: int


def _forecasts(counts: pa.Table, settings: Settings) -> list[dict[str, Any]]:
    """A row for each CASE that an undated vehicle is in, and that there is something to learn from for."""
    journeys, rows = Journeys(map(Stays, *counts.select(Stays._fields).to_pydict().values())), []
    for case in set(zip(*counts.select(CASE).drop_null().to_pydict().values(), strict=True)):
        line, status, is_entry_seen, spent = case
        if status != DEALER_STOCK:
            forecast = _ahead(journeys, *case)
        elif is_entry_seen:  # it was not there at the look before, so only the feed's lag is in doubt
            forecast = _Forecast([-settings.stale_after_days, 0, 0], APPEARED, 0)
        else:
            forecast = _before_watching(journeys, line, spent)
        if forecast:
            days = {f"days_to_{name}": days for name, days in zip(DATES, forecast.days, strict=True)}
            rows.append(dict(zip(CASE, case, strict=True)) | forecast._asdict() | days)
    return rows


def _ahead(journeys: Journeys, line: str, status: str, is_entry_seen: bool, spent: int) -> _Forecast | None:
    if (days_left := journeys.days_left(line, status, is_entry_seen, spent)) is None:
        return None
    own, pooled = journeys.observations(line, status)
    basis, observations = (OWN_LINE, own) if own >= POOL_WEIGHT else (ALL_MODELS, pooled)
    return _Forecast([spent + left for left in days_left], basis, observations)


def _before_watching(journeys: Journeys, line: str, spent: int) -> _Forecast | None:
    if (ages := journeys.days_before(line, spent)) is None:
        return None
    return _Forecast([-age for age in reversed(ages)], ON_THE_LOT, journeys.observations(line, DEALER_STOCK)[1])


def _bounded(days: Column, as_of: date) -> Column:
    """After the as-of day for a vehicle still on its way; no later than the first sign that it had arrived."""
    is_on_its_way = is_active() & F.col("left_date").isNull() & (F.col("status_code") != DEALER_STOCK)
    tomorrow = F.when(is_on_its_way, F.lit(as_of + timedelta(1)))
    return F.when(days.isNotNull(), F.least(F.greatest(F.date_add("entered_date", days), tomorrow), "left_date"))
