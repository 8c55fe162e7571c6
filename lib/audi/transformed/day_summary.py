"""What later tables need of every day there ever was. It spares a daily run the year of sightings and features."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.domain.identity import LINE
from audi.domain.rows import first_rows
from audi.tables.columns import Field
from audi.tables.declaration import DAY, table
from audi.transformed.dealer_evidence import dealer_evidence

DEALER, MODEL, CATALOG_FILE = "dealer", "model", "catalog file"
DATED_ID = [DAY, "model_code", "model_version", "catalog_model_year"]  # a catalog id, extensions aside
FILE = [DAY, "model_catalog_id"]
FLAGS = [
    Field("has_incomplete_search", "boolean", "A car of the dealer was in a OneGraph search that fell short."),
    Field("has_own_file", "boolean", "A OneGraph file of the day is named dealer_<id> after the dealer."),
]


@table(
    "transformed",
    inputs=["transformed.onegraph_inventory", "transformed.accessaudi_inventory", "transformed.catalog_features"],
    upkeep="by day",
    columns=[
        DAY,
        Field("subject", "string", f"What the row counts: a {DEALER}, a {MODEL} on OneGraph, or a {CATALOG_FILE}."),
        "source dealer_id sales_model_year model_code model_version catalog_model_year model_catalog_id sightings",
        *FLAGS,
    ],
)
def day_summary(onegraph: DataFrame, portal: DataFrame, features: DataFrame) -> DataFrame:
    """One row per day and dealer of a source, model that OneGraph listed, or catalog id with a feature."""
    dealers = dealer_evidence(onegraph, portal).withColumn("subject", F.lit(DEALER))
    listed = onegraph.where("is_kept").groupBy(*DATED_ID, "sales_model_year").agg(F.count("*").alias("sightings"))
    models = listed.withColumns({"subject": F.lit(MODEL), "source": F.lit("onegraph")})
    files = features.where("is_kept").select(*FILE).distinct().withColumn("subject", F.lit(CATALOG_FILE))
    return dealers.unionByName(models, allowMissingColumns=True).unionByName(files, allowMissingColumns=True)


def dealer_counts(summary: DataFrame) -> DataFrame:
    """One row per source, dealer and day. A failed search that names no dealer has a row with none."""
    return _about(DEALER, summary).select(DAY, "source", "dealer_id", "sightings", *(flag.name for flag in FLAGS))


def line_counts(summary: DataFrame) -> DataFrame:
    """One row per day and model line that OneGraph listed."""
    return _about(MODEL, summary).groupBy(DAY, "source", *LINE).agg(F.sum("sightings").alias("sightings"))


def inventory_years(summary: DataFrame) -> DataFrame:
    """For each DATED_ID, the `inventory_year` that most of its cars are sold as; on a tie, the later."""
    years = _about(MODEL, summary).select(*DATED_ID, F.col("sales_model_year").alias("inventory_year"), "sightings")
    return first_rows(years.dropna(), DATED_ID, F.desc("sightings"), F.desc("inventory_year")).drop("sightings")


def catalog_files(summary: DataFrame) -> DataFrame:
    return _about(CATALOG_FILE, summary).select(*FILE)


def _about(subject: str, summary: DataFrame) -> DataFrame:
    return summary.where(F.col("subject") == subject)
