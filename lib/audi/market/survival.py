"""How long vehicles stand on a lot, by Kaplan-Meier.

The stays that ended inside the lake are the quick ones. So a vehicle that has not sold counts too, for as long as it
is known to have stood: on each day of age, the chance of selling is the sales over all who were still there.
"""

from collections.abc import Sequence
from datetime import date, timedelta
from math import log

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.vehicles import left_date
from audi.market.figures import Z
from audi.market.watching import first_whole_day, sales_window

ARRIVAL_DAYS = 180
MIN_SALES = 10
HALF_SOLD = log(2) - 1e-9  # as a cumulative hazard; exactly half counts as reached


def with_stay(vehicles: DataFrame, as_of: date, settings: Settings) -> DataFrame:
    """Add `stay_days` and `has_sold`, for the vehicles that were watched arriving in the last ARRIVAL_DAYS.

    Sales are known only up to the start of the grace, so no vehicle gets credit for standing after it.
    """
    known_until = sales_window(as_of, settings)[1]
    first = max(as_of - timedelta(ARRIVAL_DAYS - 1), first_whole_day(as_of, settings))
    counts, has_sold = F.col("arrival_date").between(first, known_until), F.col("listing_state") == "SOLD"
    end = F.when(has_sold, left_date()).otherwise(F.least("last_seen_date", F.lit(known_until)))
    stay = {"stay_days": F.datediff(end, "arrival_date"), "has_sold": has_sold}
    return vehicles.withColumns({name: F.when(counts, value) for name, value in stay.items()})


def stay_counts() -> dict[str, Column]:
    """The aggregates that `with_curve` needs, for each group and `stay_days`."""
    return {"stays": F.count("stay_days"), "ended": F.count(F.when(F.col("has_sold"), 1))}


def with_curve(counts: DataFrame, by: Sequence[str]) -> DataFrame:
    """Add `hazard`, so that exp(-hazard) is the share still unsold after `stay_days`, and its bounds.

    The bounds are Greenwood's, on the scale of log(hazard). All three are null on a day with no sale.
    """
    group = Window.partitionBy(F.lit(0), *by)  # with no column at all, PySpark would warn

    def running(value: Column, order: Column) -> Column:
        return F.sum(value).over(group.orderBy(order).rowsBetween(Window.unboundedPreceding, Window.currentRow))

    present = F.when(F.col("ended") > 0, running(F.col("stays"), F.desc("stay_days")).cast("double"))
    left = F.greatest(F.col("present") - F.col("ended"), F.lit(0.5))  # the last to sell leave no certainty behind
    steps = {"hazard": F.log(F.col("present") / left), "variance": F.col("ended") / (F.col("present") * left)}
    sums = {name: F.when(F.col("ended") > 0, running(step, F.asc("stay_days"))) for name, step in steps.items()}
    margin = F.exp(Z * F.sqrt("variance") / F.col("hazard"))
    curve = counts.withColumn("present", present).withColumns(sums)
    return curve.withColumns({"least_hazard": F.col("hazard") / margin, "most_hazard": F.col("hazard") * margin})


def median_days() -> dict[str, Column]:
    """Aggregates over a curve: the median and its interval. With no end to that, or few sales, it is null."""

    def first_day_half_sold(hazard: str) -> Column:
        return F.min(F.when(F.col(hazard) >= HALF_SOLD, F.col("stay_days")))

    high, last_sale = first_day_half_sold("least_hazard"), F.max(F.when(F.col("ended") > 0, F.col("stay_days")))
    return {
        "median_days_on_lot": F.when(
            high.isNotNull() & (F.sum("ended") >= MIN_SALES), first_day_half_sold("hazard")
        ).cast("double"),
        "median_days_on_lot_low": F.coalesce(first_day_half_sold("most_hazard"), last_sale),
        "median_days_on_lot_high": high,
    }
