"""Window functions along each of very many short histories.

Engines pay for every window partition, and a vehicle has only a few rows. So the window spans a bucket of keys,
sorted by key, and these helpers stop at each key's edge. On Sail that is several times faster.
"""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

BUCKETS = 4096


def bucketed(rows: DataFrame, key: str) -> DataFrame:
    return rows.withColumn("bucket", F.pmod(F.xxhash64(key), F.lit(BUCKETS)))


class Along:
    """The rows of each `key`, in `order`. They must be `bucketed` by that key, or by one that it subdivides."""

    def __init__(self, key: str, *order: str | Column, within: Sequence[str] = ()) -> None:
        self.key = key
        self.window = Window.partitionBy("bucket", *within).orderBy(key, *order)
        self._of_one_key = Window.partitionBy("bucket", *within, key).orderBy(*order)
        self.so_far = self.window.rowsBetween(Window.unboundedPreceding, Window.currentRow)

    def is_first(self) -> Column:
        return ~F.col(self.key).eqNullSafe(F.lag(self.key).over(self.window))

    def is_last(self) -> Column:
        return ~F.col(self.key).eqNullSafe(F.lead(self.key).over(self.window))

    def previous(self, column: str) -> Column:
        return F.when(~self.is_first(), F.lag(column).over(self.window))

    def following(self, column: str) -> Column:
        return F.when(~self.is_last(), F.lead(column).over(self.window))

    def latest(self, value: Column) -> Column:
        """The last value that is not null, up to this row."""
        return F.when(self.carried(F.when(value.isNotNull(), F.col(self.key))) == F.col(self.key), self.carried(value))

    def carried(self, value: Column) -> Column:
        """The same for half the cost, where the caller knows that the key has had a value by this row."""
        return F.last(value, ignorenulls=True).over(self.so_far)

    def highest_before(self, value: Column) -> Column:
        """The highest value on the earlier rows of the key."""
        return F.max(value).over(self._of_one_key.rowsBetween(Window.unboundedPreceding, -1))

    def rank(self) -> Column:
        """A number that rises along each key, for `max_by`. It does not start at 1."""
        return F.row_number().over(self.window)
