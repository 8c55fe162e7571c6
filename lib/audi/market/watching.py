"""The days on which a dealer's sales could have been seen. A rate of sales is over those days alone."""

from datetime import date, timedelta

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.vehicles import dealer_or_none
from audi.tables.declaration import DAY

SALES_DAYS = 45


def first_whole_day(as_of: date, settings: Settings) -> date:
    """The first day for which the inventory still holds every vehicle that was listed, arrived or sold."""
    return as_of - timedelta(settings.window_days - 2)


def sales_window(as_of: date, settings: Settings) -> tuple[date, date]:
    """The first and last day of the sales that count. Later ones are still in their grace."""
    last = as_of - timedelta(settings.sold_grace_days)
    return max(last - timedelta(SALES_DAYS - 1), first_whole_day(as_of, settings)), last


def with_watch(rows: DataFrame, looks: DataFrame) -> DataFrame:
    """Add `watched_from` and `watched_to`: the first evidence of the row's dealer, and the last look at it."""
    first, last_look = F.min(DAY), F.max(F.when(F.col("is_look"), F.col(DAY)))
    dealers = looks.groupBy(dealer_or_none().alias("dealer")).agg(
        first.alias("watched_from"), F.coalesce(last_look, first).alias("watched_to")
    )
    return rows.withColumn("dealer", dealer_or_none()).join(F.broadcast(dealers), "dealer", "left").drop("dealer")


def days_watched(first: Column, last: Column) -> Column:
    """Of the days from `first` to `last`. No sale shows on a dealer's first day, since nothing was listed before it."""
    return F.datediff(F.least("watched_to", last), F.greatest(F.date_add("watched_from", 1), first)) + 1
