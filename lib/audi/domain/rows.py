"""Small DataFrame idioms that several tables use."""

from collections.abc import Iterable, Sequence
from datetime import date
from functools import reduce

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from audi.tables.declaration import DAY

A_MONDAY = date(2024, 1, 1)
SEPARATOR = "\x1f"  # joins a set of codes into one text, which engines group and compare faster than a list


def is_first(group: Sequence[str | Column], *order: str | Column) -> Column:
    """True for one row per group. `order` must leave no tie between rows that differ."""
    return F.row_number().over(Window.partitionBy(*group).orderBy(*order)) == 1


def first_rows(rows: DataFrame, group: Sequence[str | Column], *order: str | Column) -> DataFrame:
    return rows.withColumn("is_first", is_first(group, *order)).where("is_first").drop("is_first")


def first_rows_of_days(rows: DataFrame, group: Sequence[str], *order: str | Column) -> DataFrame:
    """The same for each day of a group. A window for each day would cost more with every day of history."""
    day_before = F.lag(DAY).over(Window.partitionBy(*group).orderBy(DAY, *order))
    return rows.withColumn("is_first", ~day_before.eqNullSafe(F.col(DAY))).where("is_first").drop("is_first")


def stacked(frames: Iterable[DataFrame]) -> DataFrame:
    return reduce(lambda a, b: a.unionByName(b), frames)


def digest_of(column: str) -> Column:
    """An aggregate: a hash of a group's values, in any order."""
    return F.sum(F.xxhash64(column).cast("decimal(20,0)")).cast("string")


def days_since(day: str | Column, as_of: date) -> Column:
    return F.datediff(F.lit(as_of), day)


def monday_of(day: str) -> Column:
    """By arithmetic, since engines number the days of the week differently."""
    return F.date_sub(day, F.pmod(F.datediff(day, F.lit(A_MONDAY)), F.lit(7)))


def with_is_current(rows: DataFrame, as_of: date, lookback_days: int) -> DataFrame:
    """Add `is_current`: the row is of the latest snapshot among `rows`, and that snapshot is not too old."""
    latest = rows.agg(F.max(DAY).alias("latest_date"))
    is_current = (F.col(DAY) == F.col("latest_date")) & (days_since(DAY, as_of) <= lookback_days)
    return rows.crossJoin(F.broadcast(latest)).withColumn("is_current", is_current).drop("latest_date")


def only_days_of(history: DataFrame, wanted: DataFrame) -> DataFrame:
    """The rows of `history` on the days in `wanted`. Naming the days, not joining, leaves other days' files unread."""
    days = [row[DAY] for row in wanted.select(DAY).distinct().collect()]
    return history.where(F.col(DAY).isin(days) if days else F.lit(False))


def differing(before: DataFrame, after: DataFrame, columns: Sequence[str]) -> DataFrame:
    """The values of `columns` that one of the two has and the other lacks."""
    sides = (rows.select(*columns, F.lit(side).alias("side")) for side, rows in enumerate((before, after)))
    both = stacked(sides).groupBy(*columns).agg((F.min("side") == F.max("side")).alias("is_on_one_side"))
    return both.where("is_on_one_side").select(*columns)
