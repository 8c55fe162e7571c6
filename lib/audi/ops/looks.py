"""Absence counts only where a source looked. This is where it did."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from audi.columns import Field
from audi.frames import first_rows
from audi.settings import Settings
from audi.table import DAY, check, table

LOOKED, TRUNCATED, INCOMPLETE, SWEPT = "looked", "truncated", "incomplete search", "empty in a complete sweep"


@table(
    "ops",
    job="enriched",
    inputs=["transformed.dealer_counts"],
    settings="outage_baseline_days outage_min_vehicles",
    columns=[
        "snapshot_date source dealer_id sightings",
        Field("baseline", "int", "The highest count of the dealer in the outage_baseline_days before."),
        Field("verdict", "string", f"One of: {LOOKED}, {TRUNCATED}, {INCOMPLETE}, {SWEPT}."),
        Field("is_look", "boolean", "Whether a vehicle missing that day was really missing."),
    ],
)
def looks(counts: DataFrame, *, settings: Settings) -> DataFrame:
    """One row per source, dealer and day with any evidence. A day with no row is an outage, not a sell-out."""
    days_before = (
        Window.partitionBy("source", "dealer_id")
        .orderBy(F.unix_date(DAY))
        .rangeBetween(-settings.outage_baseline_days, -1)
    )
    has_collapsed = (2 * F.col("sightings") < F.col("baseline")) & (F.col("baseline") >= settings.outage_min_vehicles)
    verdict = F.when(F.col("has_incomplete_search"), INCOMPLETE).when(has_collapsed, TRUNCATED).otherwise(LOOKED)
    judged = counts.withColumn("baseline", F.max("sightings").over(days_before)).withColumn("verdict", verdict)
    named = judged.where(F.col("dealer_id").isNotNull() | F.col("has_incomplete_search")).drop("has_incomplete_search")
    rows = named.unionByName(_sweeps(counts, named, settings), allowMissingColumns=True)
    return rows.withColumn("is_look", F.col("verdict").isin(LOOKED, SWEPT))


def dealer_or_none() -> Column:
    """A key that also joins the looks at cars with no dealer."""
    return F.coalesce("dealer_id", F.lit(""))


def _sweeps(counts: DataFrame, judged: DataFrame, settings: Settings) -> DataFrame:
    """OneGraph's complete days are looks at a dealer small enough to have sold out, and at cars with no dealer."""
    is_onegraph = F.col("source") == "onegraph"
    days = counts.where(is_onegraph).groupBy("source", DAY).agg(F.max("has_incomplete_search").alias("is_short"))
    sweeps = days.where(~F.col("is_short")).drop("is_short")
    sighted = judged.where(is_onegraph & F.col("dealer_id").isNotNull() & (F.col("sightings") > 0))
    sold_out = first_rows(sighted, ["source", "dealer_id"], F.desc(DAY)).where(
        (F.col("verdict") == LOOKED) & (F.col("sightings") < settings.outage_min_vehicles)
    )
    later = sold_out.select("source", "dealer_id", F.col(DAY).alias("last_date")).join(sweeps, "source", "inner")
    later = later.where(F.col(DAY) > F.col("last_date")).drop("last_date")
    rows = later.unionByName(sweeps, allowMissingColumns=True)
    return rows.withColumns({"sightings": F.when(F.col("dealer_id").isNotNull(), 0), "verdict": F.lit(SWEPT)})


@check("ops.looks")
def incomplete_searches(looks: DataFrame) -> DataFrame:
    """Searches of OneGraph's latest day that failed or fell short. No sale is inferred from them."""
    onegraph = looks.where(F.col("source") == "onegraph")
    latest = onegraph.join(F.broadcast(onegraph.agg(F.max(DAY).alias(DAY))), DAY, "left_semi")
    return latest.where(F.col("verdict") == INCOMPLETE).select(DAY, "dealer_id", "sightings", "baseline")
