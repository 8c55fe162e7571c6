"""What each day's files show of each dealer. ops.looks judges it against the other days."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from audi.config.feeds import COMPLETE_PERCENT
from audi.domain.rows import stacked
from audi.domain.sightings import SOURCES
from audi.tables.declaration import DAY

PAGE = [DAY, "file_name", "line_number"]


def dealer_evidence(onegraph: DataFrame, portal: DataFrame) -> DataFrame:
    """One row per source, dealer and day. A failed search that names no dealer has a row with none."""
    pages = onegraph.where(F.coalesce("position", F.lit(0)) == 0)
    with_files = pages.select(DAY, F.col("file_dealer_id").alias("dealer_id")).dropna()
    evidence = [
        _counts(onegraph, portal),
        _onegraph_evidence(_dealers_in_incomplete_searches(onegraph, pages), "has_incomplete_search"),
        _onegraph_evidence(with_files, "has_own_file"),
    ]
    return (
        stacked(evidence)
        .groupBy(DAY, "source", "dealer_id")
        .agg(*(F.max(name).alias(name) for name in ("sightings", "has_incomplete_search", "has_own_file")))
    )


def _counts(*feeds: DataFrame) -> DataFrame:
    """A car counts at every dealer that lists it, though only one of those listings is kept as its sighting."""
    listings = stacked(
        rows.where(F.col("stated_key").isNotNull() & F.col("reject_reason").isNull()).select(
            DAY, F.lit(source).alias("source"), "dealer_id", "stated_key"
        )
        for source, rows in zip(SOURCES, feeds, strict=True)
    )
    counts = listings.groupBy(DAY, "source", "dealer_id").agg(F.count_distinct("stated_key").alias("sightings"))
    return counts.withColumns({"has_incomplete_search": F.lit(False), "has_own_file": F.lit(False)})


def _onegraph_evidence(dealers: DataFrame, flag: str) -> DataFrame:
    flags = (F.lit(name == flag).alias(name) for name in ("has_incomplete_search", "has_own_file"))
    return dealers.select(DAY, F.lit("onegraph").alias("source"), "dealer_id", F.lit(0).alias("sightings"), *flags)


def _dealers_in_incomplete_searches(cars: DataFrame, pages: DataFrame) -> DataFrame:
    """A car counts as often as any one page lists it: listed twice it is two results, but a repeated page adds none."""
    so_far = Window.partitionBy(DAY).orderBy(*PAGE[1:]).rowsBetween(Window.unboundedPreceding, Window.currentRow)
    searches = pages.select(*PAGE, F.sum(F.col("starts_search").cast("int")).over(so_far).alias("search"))
    promised = F.max("search_total").alias("search_total")
    per_dealer = (
        cars.join(F.broadcast(searches), PAGE, "inner")
        .repartition(DAY)  # one shuffle serves every grouping
        .groupBy(*PAGE, "search", "dealer_id", "stated_vin")
        .agg(F.count("stated_vin").alias("found"), promised)
        .groupBy(DAY, "search", "dealer_id", "stated_vin")
        .agg(F.max("found").alias("found"), promised)
        .groupBy(DAY, "search", "dealer_id")
        .agg(F.sum("found").alias("found"), promised)
    )
    search = Window.partitionBy(DAY, "search")
    found, total = F.sum("found").over(search), F.max("search_total").over(search).cast("long")
    is_complete = 100 * found >= COMPLETE_PERCENT * total
    return per_dealer.withColumn("is_complete", is_complete).where(~F.col("is_complete").eqNullSafe(True))
