"""Supply, turn, aging and discount, for any grouping of vehicles."""

from datetime import date, timedelta

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.rows import days_since
from audi.domain.statuses import DEALER_STOCK, FACTORY
from audi.domain.vehicles import dealer_or_none, delisted_date, is_active, is_on_lot, on_lot_since
from audi.tables.columns import Field
from audi.tables.declaration import DAY, table

SALES_DAYS = 45
AGED_DAYS = 45
RATE_UNIT = 10**12  # rates are summed as integers, whose total does not depend on the order

INPUTS = ["consolidated.inventory", "ops.looks"]
SETTINGS = "sold_grace_days window_days"
METRICS = [
    Field("on_lot", "int", "ACTIVE vehicles at DEALER_STOCK."),
    Field("in_transit", "int", "ACTIVE vehicles with a status other than FACTORY and DEALER_STOCK."),
    Field("on_order", "int", "ACTIVE vehicles at FACTORY. Only the portal lists them."),
    Field("sales", "int", f"Inferred sales in the {SALES_DAYS} days that end sold_grace_days before the as-of day."),
    Field("delistings", "int", "DELISTED vehicles that vanished in those days. No other figure counts them."),
    Field("sales_per_day", "double", "Each dealer's sales over those of the days that it was watched, summed."),
    Field("days_supply", "double", "on_lot over sales_per_day. Null with no sales."),
    Field("turn_rate", "double", "Turns a year: 365 times sales_per_day, over on_lot. Null with none on the lot."),
    Field("median_days_on_lot", "double", "The median days from arrival to sale, of the sales with an arrival date."),
    Field("sales_undated_share", "double", "The share of the sales that have no arrival date."),
    Field(
        "aged_share",
        "double",
        f"The share of on_lot known to be there over {AGED_DAYS} days, at dealers watched for longer than that.",
    ),
    Field("on_lot_undated_share", "double", "The share of on_lot with no arrival date, aged from its first sighting."),
    Field("mean_discount", "double", "MSRP less advertised price, in dollars, over the on_lot that state both."),
    Field("discount_share", "double", "The total of those discounts over the total of those MSRPs."),
]


@table("market", inputs=INPUTS, settings=SETTINGS, key="model_id", columns=["model_id", *METRICS])
def model_metrics(inventory: DataFrame, looks: DataFrame, *, as_of: date, settings: Settings) -> DataFrame:
    """One row per model with a vehicle in the inventory: its supply, turn, aging and discount."""
    return metrics(inventory.where(F.col("model_id").isNotNull()), looks, ["model_id"], as_of, settings)


@table("market", inputs=INPUTS, settings=SETTINGS, key="dealer_id", columns=["dealer_id", *METRICS])
def dealer_metrics(inventory: DataFrame, looks: DataFrame, *, as_of: date, settings: Settings) -> DataFrame:
    """One row per dealer with a vehicle in the inventory: its supply, turn, aging and discount."""
    return metrics(inventory.where(F.col("dealer_id").isNotNull()), looks, ["dealer_id"], as_of, settings)


def sales_window(as_of: date, settings: Settings) -> tuple[date, date]:
    """The first and last day of the sales that count. Later ones are still in their grace; earlier ones may be gone."""
    last = as_of - timedelta(settings.sold_grace_days)
    return max(last - timedelta(SALES_DAYS - 1), as_of - timedelta(settings.window_days - 2)), last


def metrics(inventory: DataFrame, looks: DataFrame, by: list[str], as_of: date, settings: Settings) -> DataFrame:
    """The columns of METRICS for each group of `by`, which may be empty for the whole market."""
    first, last = sales_window(as_of, settings)
    vehicles = inventory.withColumn("dealer", dealer_or_none()).join(
        F.broadcast(_watched(looks, first, last)), "dealer", "left"
    )
    status, is_undated = F.col("status_code"), F.col("arrival_date").isNull()
    is_sale = F.col("inferred_sold_date").between(first, last)
    can_be_aged = is_on_lot() & (days_since("watched_from", as_of) > AGED_DAYS)
    discount = F.when(is_on_lot(), F.col("msrp") - F.col("advertised_price"))
    sale_rate = F.when(is_sale, F.floor(F.lit(float(RATE_UNIT)) / F.greatest("sales_days", F.lit(1))))
    totals = vehicles.groupBy(*by).agg(
        _count(is_on_lot()).alias("on_lot"),
        _count(is_active() & ~status.isin(FACTORY, DEALER_STOCK)).alias("in_transit"),
        _count(is_active() & (status == FACTORY)).alias("on_order"),
        _count(is_sale).alias("sales"),
        _count(delisted_date().between(first, last)).alias("delistings"),
        F.sum(sale_rate).alias("rate"),
        F.max("sales_days").alias("sales_days"),
        F.median(F.when(is_sale, F.col("days_on_lot").cast("double"))).alias("median_days_on_lot"),
        _share(is_undated, is_sale).alias("sales_undated_share"),
        _share(days_since(on_lot_since(), as_of) > AGED_DAYS, can_be_aged).alias("aged_share"),
        _share(is_undated, is_on_lot()).alias("on_lot_undated_share"),
        _ratio(F.sum(discount), F.count(discount), 2).alias("mean_discount"),
        _ratio(F.sum(discount), F.sum(F.when(discount.isNotNull(), F.col("msrp"))), 4).alias("discount_share"),
    )
    # Where no sale could have been seen yet, the rate is unknown, not zero.
    rate = F.coalesce("rate", F.when(F.col("sales_days") > 0, 0)).cast("double") / float(RATE_UNIT)
    return totals.withColumns(
        {
            "sales_per_day": _ratio(rate, F.lit(1), 3),
            "days_supply": _ratio(F.col("on_lot"), rate, 1),
            "turn_rate": _ratio(365 * rate, F.col("on_lot"), 1),
        }
    ).select(*by, *(field.name for field in METRICS))


def _watched(looks: DataFrame, first: date, last: date) -> DataFrame:
    """A sale shows from the day after a dealer is first listed, up to the last look at it."""
    dealers = looks.groupBy(dealer_or_none().alias("dealer")).agg(
        F.min(DAY).alias("watched_from"), F.max(F.when(F.col("is_look"), F.col(DAY))).alias("watched_to")
    )
    start = F.greatest(F.date_add("watched_from", 1), F.lit(first))
    end = F.least(F.coalesce("watched_to", "watched_from"), F.lit(last))
    return dealers.select("dealer", "watched_from", (F.datediff(end, start) + 1).alias("sales_days"))


def _count(condition: Column) -> Column:
    return F.count(F.when(condition, 1))


def _share(condition: Column, among: Column) -> Column:
    return _ratio(_count(among & condition), _count(among), 4)


def _ratio(top: Column, bottom: Column, places: int) -> Column:
    """Null over zero. Engines round halves differently, so this rounds by arithmetic that they share."""
    scale = float(10**places)
    return F.floor(top.cast("double") * scale / F.when(bottom != 0, bottom.cast("double")) + 0.5).cast("double") / scale
