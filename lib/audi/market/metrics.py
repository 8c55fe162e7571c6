"""Supply, turn, days on lot, aging and discount, for any grouping of vehicles."""

from datetime import date

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.rows import days_since
from audi.domain.statuses import FACTORY, is_in_transit
from audi.domain.vehicles import delisted_date, is_listed, is_on_lot, on_lot_since, sale_window_days
from audi.market import survival
from audi.market.figures import CONFIDENCE, UNIT, Z, in_units, ratio
from audi.market.watching import SALES_DAYS, days_watched, sales_window, with_watch
from audi.tables.columns import Field
from audi.tables.declaration import table

AGED_DAYS = 45

INPUTS = ["consolidated.inventory", "ops.looks"]
SETTINGS = "sold_grace_days window_days"
METRICS = [
    Field("on_lot", "int", "Listed vehicles at DEALER_STOCK. One that a look has missed is not listed."),
    Field("in_transit", "int", "Listed vehicles with a status other than FACTORY and DEALER_STOCK."),
    Field("on_order", "int", "Listed vehicles at FACTORY. Only the portal lists them."),
    Field("sales", "int", f"Inferred sales in the {SALES_DAYS} days that end sold_grace_days before the as-of day."),
    Field("delistings", "int", "DELISTED vehicles that vanished in those days. No other figure counts them."),
    Field("sales_per_day", "double", "Each dealer's sales over those of the days that it was watched, summed."),
    Field("days_supply", "double", "on_lot over sales_per_day. Null with no sales."),
    Field("turn_rate", "double", "Turns a year: 365 times sales_per_day, over on_lot. Null with none on the lot."),
    Field(
        "median_days_on_lot",
        "double",
        f"The days by which half have sold, of the vehicles that arrived in the last {survival.ARRIVAL_DAYS} days. "
        f"Unsold ones count. Null with under {survival.MIN_SALES} sales, or where its interval has no end.",
    ),
    Field("sales_undated_share", "double", "The share of the sales that have no arrival date."),
    Field(
        "aged_share",
        "double",
        f"The share of on_lot known to be there over {AGED_DAYS} days, at dealers watched for longer than that.",
    ),
    Field("on_lot_undated_share", "double", "The share of on_lot with no arrival date, aged from its first sighting."),
    Field("mean_discount", "double", "MSRP less advertised price, in dollars, over the on_lot that state both."),
    Field("discount_share", "double", "The total of those discounts over the total of those MSRPs."),
    Field("days_supply_low", "double", f"The start of its {CONFIDENCE} interval, for the luck in the count of sales."),
    Field("days_supply_high", "double", "The end of that interval."),
    Field("median_days_on_lot_low", "int", f"The start of its {CONFIDENCE} interval: the median is at least this."),
    Field("median_days_on_lot_high", "int", "The end of that interval. Null where too few have sold to set one."),
    Field("stays", "int", "The vehicles that the median was learned from, sold or not."),
]


@table("market", revision=2, inputs=INPUTS, settings=SETTINGS, key="model_id", columns=["model_id", *METRICS])
def model_metrics(inventory: DataFrame, looks: DataFrame, *, as_of: date, settings: Settings) -> DataFrame:
    """One row per model with a vehicle in the inventory: its supply, turn, days on lot, aging and discount."""
    return metrics(inventory.where(F.col("model_id").isNotNull()), looks, ["model_id"], as_of, settings)


@table("market", revision=2, inputs=INPUTS, settings=SETTINGS, key="dealer_id", columns=["dealer_id", *METRICS])
def dealer_metrics(inventory: DataFrame, looks: DataFrame, *, as_of: date, settings: Settings) -> DataFrame:
    """One row per dealer with a vehicle in the inventory: its supply, turn, days on lot, aging and discount."""
    return metrics(inventory.where(F.col("dealer_id").isNotNull()), looks, ["dealer_id"], as_of, settings)


def metrics(inventory: DataFrame, looks: DataFrame, by: list[str], as_of: date, settings: Settings) -> DataFrame:
    """The columns of METRICS for each group of `by`, which may be empty for the whole market."""
    vehicles = survival.with_stay(with_watch(inventory, looks), as_of, settings)
    tallies = _tallies(as_of, settings) | survival.stay_counts()
    # Every tally adds up, so it can ride along the survival curve, and one pass over the vehicles serves both.
    by_stay = vehicles.groupBy(*by, "stay_days").agg(*(tally.alias(name) for name, tally in tallies.items()))
    totals = (
        survival.with_curve(by_stay, by)
        .groupBy(*by)
        .agg(
            *(F.coalesce(F.sum(name), F.lit(0)).alias(name) for name in tallies),
            *(value.alias(name) for name, value in survival.median_days().items()),
        )
    )
    return totals.withColumns(_ratios()).select(*by, *(field.name for field in METRICS))


def _tallies(as_of: date, settings: Settings) -> dict[str, Column]:
    first, last = map(F.lit, sales_window(as_of, settings))
    is_sale, is_undated = F.col("inferred_sold_date").between(first, last), F.col("arrival_date").isNull()
    watched = days_watched(first, last)
    # A sale lies anywhere in its window, so only the part of that among these days counts towards the rate.
    days_within = F.datediff(F.least("latest_sold_date", last), F.greatest("inferred_sold_date", first)) + 1
    sale_rate = F.when(days_within > 0, days_within / sale_window_days() / F.greatest(watched, F.lit(1)))
    can_be_aged = is_on_lot() & (days_since("watched_from", as_of) > AGED_DAYS)
    discount = F.when(is_on_lot(), F.col("msrp") - F.col("advertised_price"))
    return {
        "on_lot": _count(is_on_lot()),
        "in_transit": _count(is_listed() & is_in_transit(F.col("status_code"))),
        "on_order": _count(is_listed() & (F.col("status_code") == FACTORY)),
        "sales": _count(is_sale),
        "delistings": _count(delisted_date().between(first, last)),
        "rate": F.sum(in_units(sale_rate)),
        "watched": _count(F.col("watched_from").isNotNull() & (watched > 0)),
        "undated_sales": _count(is_sale & is_undated),
        "undated_on_lot": _count(is_on_lot() & is_undated),
        "can_be_aged": _count(can_be_aged),
        "aged": _count(can_be_aged & (days_since(on_lot_since(), as_of) > AGED_DAYS)),
        "discounts": F.sum(discount),
        "priced": F.count(discount),
        "priced_msrps": F.sum(F.when(discount.isNotNull(), F.col("msrp"))),
    }


def _ratios() -> dict[str, Column]:
    # Where no sale could have been seen yet, the rate is unknown, not zero.
    rate = F.when((F.col("rate") > 0) | (F.col("watched") > 0), F.col("rate").cast("double") / float(UNIT))
    on_lot, luck = F.col("on_lot"), F.exp(Z / F.sqrt(F.when(F.col("sales") > 0, F.col("sales"))))
    return {
        "sales_per_day": ratio(rate, F.lit(1), 3),
        "days_supply": ratio(on_lot, rate, 1),
        "days_supply_low": ratio(on_lot, rate * luck, 1),
        "days_supply_high": ratio(on_lot * luck, rate, 1),
        "turn_rate": ratio(365 * rate, on_lot, 1),
        "sales_undated_share": ratio(F.col("undated_sales"), F.col("sales"), 4),
        "aged_share": ratio(F.col("aged"), F.col("can_be_aged"), 4),
        "on_lot_undated_share": ratio(F.col("undated_on_lot"), on_lot, 4),
        "mean_discount": ratio(F.col("discounts"), F.col("priced"), 2),
        "discount_share": ratio(F.col("discounts"), F.col("priced_msrps"), 4),
    }


def _count(condition: Column) -> Column:
    return F.count(F.when(condition, 1))
