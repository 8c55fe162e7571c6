"""Two sources side by side, and which of them speaks for a field."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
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


def last_seen_by_any() -> Column:
    return F.greatest(*(f"{source}_last_seen_date" for source in SOURCES))


def with_freshness(views: DataFrame, last_seen: Column, settings: Settings) -> DataFrame:
    """Judge two views of a vehicle that was `last_seen` on some day, for `leading_value` and `leading_status`.

    A view is stale once the other source has gone on seeing the vehicle without it, and its status is then void.
    The leading source is the preferred one, unless that is stale.
    """
    preferred, other = settings.source_priority
    is_stale = {s: F.datediff(last_seen, f"{s}_last_seen_date") > settings.stale_after_days for s in SOURCES}
    return views.withColumns(
        {
            **{f"{source}_is_stale": is_stale[source] for source in SOURCES},
            **{f"{s}_status_code": F.when(~is_stale[s], F.col(f"{s}_vehicle_order_status")) for s in SOURCES},
            "leading_source": F.when(is_stale[preferred], other).otherwise(preferred),
        }
    )


def leading_value(column: str) -> Column:
    """The leading source's value, else the other's."""
    leads = F.col("leading_source") == SOURCES[0]
    return F.when(leads, first_stated(column, SOURCES)).otherwise(first_stated(column, SOURCES[::-1]))


def leading_status() -> Column:
    """The portal is further along, so its status wins whatever the priority."""
    return first_stated("status_code", ["accessaudi", "onegraph"])
