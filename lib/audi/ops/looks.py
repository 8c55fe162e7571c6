"""Absence counts only where a source looked. This is where it did."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.tables.columns import Field
from audi.tables.declaration import DAY, NOTE, check, table
from audi.transformed.day_summary import dealer_counts

LOOKED, SWEPT = "looked", "empty in a complete sweep"
TRUNCATED, INCOMPLETE, NO_FILE = "truncated", "incomplete search", "no file of its own"


@table(
    "ops",
    revision=2,
    job="enriched",
    inputs=["transformed.day_summary"],
    settings="outage_baseline_days outage_min_vehicles",
    columns=[
        "snapshot_date source dealer_id sightings",
        Field("baseline", "int", "The highest count of the dealer in the outage_baseline_days before."),
        Field("verdict", "string", f"One of: {LOOKED}, {TRUNCATED}, {INCOMPLETE}, {NO_FILE}, {SWEPT}."),
        Field("is_look", "boolean", "Whether a vehicle missing that day was really missing."),
    ],
)
def looks(summary: DataFrame, *, settings: Settings) -> DataFrame:
    """One row per source, dealer and day with any evidence. A day with no row is an outage, not a sell-out."""
    counts = dealer_counts(summary)
    judged = _judge_counts(counts, settings)
    rows = judged.unionByName(_judge_sweeps(counts, judged, settings), allowMissingColumns=True)
    return rows.withColumn("is_look", F.col("verdict").isin(LOOKED, SWEPT))


def _judge_counts(counts: DataFrame, settings: Settings) -> DataFrame:
    """A day on which a dealer has cars is a look, unless something shows that the list was not whole."""
    days_before = (
        Window.partitionBy("source", "dealer_id")
        .orderBy(F.unix_date(DAY))
        .rangeBetween(-settings.outage_baseline_days, -1)
    )
    has_count = F.col("dealer_id").isNotNull() & (F.col("sightings") > 0)
    has_collapsed = (2 * F.col("sightings") < F.col("baseline")) & (F.col("baseline") >= settings.outage_min_vehicles)
    verdict = (
        F.when(F.col("has_incomplete_search"), INCOMPLETE)
        .when(F.col("lacks_its_file"), NO_FILE)
        .when(has_collapsed, TRUNCATED)
        .otherwise(LOOKED)
    )
    lacks_its_file = F.max("has_own_file").over(Window.partitionBy("source", DAY)) & ~F.col("has_own_file")
    evident = counts.withColumn("lacks_its_file", lacks_its_file).where(has_count | F.col("has_incomplete_search"))
    compared = evident.withColumn("baseline", F.max("sightings").over(days_before))
    return compared.select(DAY, "source", "dealer_id", "sightings", "baseline", verdict.alias("verdict"))


def _judge_sweeps(counts: DataFrame, judged: DataFrame, settings: Settings) -> DataFrame:
    """OneGraph's complete days are looks at cars with no dealer, and at a dealer small enough to have none.

    Those before such a dealer's first car miss no vehicle, but its rate of sales is over them too.
    """
    is_onegraph = F.col("source") == "onegraph"
    days = (
        counts.where(is_onegraph)
        .groupBy("source", DAY)
        .agg(
            ((F.max("sightings") > 0) & ~F.max("has_incomplete_search")).alias("is_sweep"),
            F.collect_list(F.when(F.col("has_own_file"), F.col("dealer_id"))).alias("with_files"),
        )
    )
    sweeps = days.where("is_sweep")
    counted = judged.where(is_onegraph & F.col("dealer_id").isNotNull() & (F.col("sightings") > 0))
    was_small = (F.col("verdict") == LOOKED) & (F.col("sightings") < settings.outage_min_vehicles)
    by_dealer = Window.partitionBy("dealer_id")
    ends = {"is_first": F.col(DAY) == F.min(DAY).over(by_dealer), "is_last": F.col(DAY) == F.max(DAY).over(by_dealer)}
    small = counted.withColumns(ends).where(was_small & (F.col("is_first") | F.col("is_last")))
    beside = small.select("source", "dealer_id", *ends, F.col(DAY).alias("count_date")).join(sweeps, "source", "inner")
    lacks_its_file = (F.size("with_files") > 0) & ~F.array_contains("with_files", F.col("dealer_id"))
    is_before = F.col("is_first") & (F.col(DAY) < F.col("count_date")) & ~lacks_its_file
    is_after = F.col("is_last") & (F.col(DAY) > F.col("count_date"))
    verdict = F.when(lacks_its_file, NO_FILE).otherwise(SWEPT)
    at_dealers = beside.where(is_before | is_after).select(
        DAY, "source", "dealer_id", F.lit(0).alias("sightings"), verdict.alias("verdict")
    )
    return at_dealers.unionByName(sweeps.select(DAY, "source", F.lit(SWEPT).alias("verdict")), allowMissingColumns=True)


@check("ops.looks", severity=NOTE)
def incomplete_searches(looks: DataFrame) -> DataFrame:
    """Searches of OneGraph's latest day that failed or fell short. No sale is inferred from them."""
    onegraph = looks.where(F.col("source") == "onegraph")
    latest = onegraph.join(F.broadcast(onegraph.agg(F.max(DAY).alias(DAY))), DAY, "left_semi")
    return latest.where(F.col("verdict") == INCOMPLETE).select(DAY, "dealer_id", "sightings", "baseline")
