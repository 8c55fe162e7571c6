"""Stock, arrivals, sales and supply on every day of the window, as today's knowledge gives them."""

from datetime import date

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.statuses import DEALER_STOCK, FACTORY, is_in_transit
from audi.market.figures import UNIT, in_units, ratio
from audi.market.watching import SALES_DAYS, days_watched, first_whole_day, sales_window, with_watch
from audi.tables.columns import Field
from audi.tables.declaration import table

DATE = "history_date"
LEVELS = ["on_lot", "in_transit", "on_order", "priced", "prices"]  # each is the running total of its changes
FLOWS = ["arrivals", "sales"]
WATCH = ["watched_from", "watched_to"]

INPUTS = ["market.vehicle_history", "market.daily_flow", "ops.looks"]
SETTINGS = "sold_grace_days window_days"
FIGURES = [
    Field(DATE, "date", "The day. One with no vehicle, and no recent sale, has no row."),
    Field("on_lot", "int", "Vehicles at DEALER_STOCK that day."),
    Field("in_transit", "int", "Vehicles with a status other than FACTORY and DEALER_STOCK."),
    Field("on_order", "int", "Vehicles at FACTORY."),
    Field("arrivals", "int", "Vehicles that were watched reaching a lot that day."),
    Field("sales", "double", "That day's share of the sales. Null on the last sold_grace_days days: not yet known."),
    Field("sales_per_day", "double", f"The rate of the {SALES_DAYS} days that ended sold_grace_days before it."),
    Field("days_supply", "double", "on_lot over sales_per_day. Null with no sales."),
    Field("mean_advertised_price", "double", "Over the on_lot that stated one, in dollars."),
]


@table("market", inputs=INPUTS, settings=SETTINGS, key=f"model_id {DATE}", columns=["model_id", *FIGURES])
def model_history(
    changes: DataFrame, flows: DataFrame, looks: DataFrame, *, as_of: date, settings: Settings
) -> DataFrame:
    """One row per model and day, backfilled days included."""
    return _history("model_id", changes, flows, looks, as_of, settings)


@table("market", inputs=INPUTS, settings=SETTINGS, key=f"dealer_id {DATE}", columns=["dealer_id", *FIGURES])
def dealer_history(
    changes: DataFrame, flows: DataFrame, looks: DataFrame, *, as_of: date, settings: Settings
) -> DataFrame:
    """One row per dealer and day, backfilled days included."""
    return _history("dealer_id", changes, flows, looks, as_of, settings)


def _history(
    key: str, changes: DataFrame, flows: DataFrame, looks: DataFrame, as_of: date, settings: Settings
) -> DataFrame:
    first, last_known = first_whole_day(as_of, settings), sales_window(as_of, settings)[1]
    events = _events(key, changes, flows, first).where(F.col(key).isNotNull() & (F.col(DATE) <= as_of))
    # A rate is over the days that a dealer was watched. Most share those days, and are summed as one series.
    watched = with_watch(events, looks).withColumn("watched_to", F.least("watched_to", F.lit(last_known)))
    series = [key, *WATCH]
    daily = _sums(watched, [*series, DATE], LEVELS + FLOWS).repartition(key)  # one shuffle serves all that follows
    days = _with_running_figures(_on_every_day(daily, series, as_of), series, first, settings)
    totals = _sums(days, [key, DATE], [*LEVELS, *FLOWS, "rate"])
    rate = F.col("rate").cast("double") / float(UNIT)
    has_anything = F.greatest("on_lot", "in_transit", "on_order", *FLOWS, "rate") > 0
    return totals.where(has_anything).withColumns(
        {
            "sales": F.when(F.col(DATE) <= last_known, ratio(F.col("sales"), F.lit(UNIT), 3)),
            "sales_per_day": ratio(rate, F.lit(1), 3),
            "days_supply": ratio(F.col("on_lot"), rate, 1),
            "mean_advertised_price": ratio(F.col("prices"), 100 * F.col("priced"), 0),
        }
    )


def _events(key: str, changes: DataFrame, flows: DataFrame, first: date) -> DataFrame:
    """A vehicle adds one to a level on the day that a row of its history begins, and takes it away where that ends.

    Only flows need their dealer, for the days that it was watched. So the many changes of level are summed at once.
    """
    status, sign = F.col("status_code"), 1 - 2 * F.col("is_end")
    cents = F.when(status == DEALER_STOCK, (100 * F.col("advertised_price")).cast("bigint"))
    conditions = [status == DEALER_STOCK, is_in_transit(status), status == FACTORY, cents.isNotNull()]
    amounts = dict(zip(LEVELS, [*(condition.cast("int") for condition in conditions), cents], strict=True))
    ends = changes.withColumns(amounts).select(
        key, *LEVELS, F.posexplode(F.array("from_date", "end_date")).alias("is_end", "day")
    )
    dated = ends.where(F.col("day").isNotNull()).withColumn(DATE, F.greatest("day", F.lit(first)))
    levels = dated.groupBy(key, DATE).agg(*(F.sum(sign * F.col(name)).alias(name) for name in LEVELS))
    sales = in_units(F.col("sales")).alias("sales")
    moves = flows.select("model_id", "dealer_id", F.col("flow_date").alias(DATE), "arrivals", sales)
    none = F.lit(0).cast("bigint")
    return levels.withColumns(dict.fromkeys(FLOWS, none)).unionByName(
        moves.withColumns(dict.fromkeys(LEVELS, none)), allowMissingColumns=True
    )


def _sums(rows: DataFrame, group: list[str], columns: list[str]) -> DataFrame:
    return rows.groupBy(*group).agg(*(F.sum(name).alias(name) for name in columns))


def _on_every_day(daily: DataFrame, series: list[str], as_of: date) -> DataFrame:
    """Follow each day that has an event with the quiet days up to the next, or up to the as-of day."""
    following = F.lead(DATE).over(Window.partitionBy(*series).orderBy(DATE))
    spans = daily.withColumn("days", F.coalesce(F.datediff(following, DATE), F.datediff(F.lit(as_of), DATE) + 1))
    days = spans.withColumn("day", F.explode(F.sequence(F.lit(0), F.col("days") - 1)))
    changes = {name: F.when(F.col("day") == 0, F.col(name)).otherwise(0) for name in LEVELS + FLOWS}
    return days.withColumns({DATE: F.date_add(DATE, F.col("day")), **changes})


def _with_running_figures(days: DataFrame, series: list[str], first: date, settings: Settings) -> DataFrame:
    """The levels, and the `rate` of sales as `market.metrics` has it."""
    by_day, grace = Window.partitionBy(*series).orderBy(DATE), settings.sold_grace_days

    def total(name: str, start: int, end: int) -> Column:
        return F.coalesce(F.sum(name).over(by_day.rowsBetween(start, end)), F.lit(0))

    reach = grace + SALES_DAYS - 1
    watched = days_watched(F.greatest(F.date_sub(DATE, reach), F.lit(first)), F.date_sub(DATE, grace))
    rate = F.when(watched > 0, F.floor(total("sales", -reach, -grace).cast("double") / watched + 0.5))
    return days.withColumns({"rate": rate, **{name: total(name, Window.unboundedPreceding, 0) for name in LEVELS}})
