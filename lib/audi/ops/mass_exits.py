"""Cars that leave a feed together, faster than any dealer sells, were dropped by the feed."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.lifecycle import BY_DEALER, BY_LINE, WHEN
from audi.domain.rows import stacked
from audi.domain.sightings import SOURCES
from audi.tables.columns import Field
from audi.tables.declaration import DAY, table
from audi.transformed.day_summary import dealer_counts, line_counts

# The most that really sells between two looks, as a share of what was listed.
BASE_PERCENT, PERCENT_PER_DAY = 22, 3


@table(
    "ops",
    job="enriched",
    inputs=[
        "enriched.onegraph_inventory",
        "enriched.accessaudi_inventory",
        "transformed.day_summary",
    ],
    settings="mass_exit_min_vehicles",
    columns=[
        "source",
        *BY_DEALER,
        *BY_LINE,
        *WHEN,
        Field("vehicles", "int", "The vehicles that left together, and have not been listed since."),
        Field("listed", "int", "The count of the dealer, or the sightings of the line, on last_seen_date."),
        Field("limit_percent", "int", "The share of those listed that could have sold by missed_date."),
    ],
)
def mass_exits(onegraph: DataFrame, portal: DataFrame, summary: DataFrame, *, settings: Settings) -> DataFrame:
    """One row per group of vehicles that a source dropped at once, from a dealer or from a model line."""
    views = stacked(
        rows.select(F.lit(source).alias("source"), *BY_DEALER, *BY_LINE, *WHEN)
        for source, rows in zip(SOURCES, (onegraph, portal), strict=True)
    )
    of_onegraph = views.where(F.col("source") == "onegraph")
    of_dealers = _large_groups(views, dealer_counts(summary), BY_DEALER, settings)
    of_lines = _large_groups(of_onegraph, line_counts(summary), BY_LINE, settings)
    limit = BASE_PERCENT + PERCENT_PER_DAY * F.datediff("missed_date", "last_seen_date")
    exits = of_dealers.unionByName(of_lines, allowMissingColumns=True).withColumn("limit_percent", limit)
    return exits.where(100 * F.col("vehicles") > F.col("limit_percent") * F.col("listed"))


def _large_groups(views: DataFrame, counts: DataFrame, group: list[str], settings: Settings) -> DataFrame:
    """The groups of missed views that are large enough to judge, beside what was listed when they were last seen."""
    key = ["source", *group]
    sizes = views.select(*key, *WHEN).dropna().groupBy(*key, *WHEN).agg(F.count("*").alias("vehicles"))
    listed = counts.select(*key, F.col(DAY).alias("last_seen_date"), "sightings")
    large = sizes.where(F.col("vehicles") >= settings.mass_exit_min_vehicles)
    beside = large.join(F.broadcast(listed), [*key, "last_seen_date"], "left")
    return beside.withColumn("listed", F.coalesce("sightings", F.lit(0))).drop("sightings")
