"""Two sources side by side, and the first of them that states a field."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.domain.sightings import SOURCES


def side_by_side(onegraph: DataFrame, portal: DataFrame, key: Sequence[str]) -> DataFrame:
    """A full join on `key`, with every other column named `<source>_<column>`."""
    left, right = (
        rows.toDF(*(name if name in key else f"{source}_{name}" for name in rows.columns))
        for source, rows in zip(SOURCES, (onegraph, portal), strict=True)
    )
    return left.join(right, list(key), "full")


def first_stated(column: str, sources: Sequence[str]) -> Column:
    return F.coalesce(*(f"{source}_{column}" for source in sources))
