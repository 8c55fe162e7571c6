from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from audi.domain.identity import IDENTITY, parse_catalog_id, with_trim
from audi.domain.rows import first_rows_of_days, only_days_of
from audi.engine.arrow import via_driver
from audi.tables.columns import Field
from audi.tables.declaration import DAY, check, table
from audi.transformed.day_summary import DATED_ID, FILE, catalog_files, inventory_years

VALUES = ["name", "category", "price", "is_standard", "is_available"]


@table(
    "enriched",
    inputs=[
        "transformed.catalog_features",
        "transformed.day_summary",
        "enriched.onegraph_models",
        "consolidated.models",
    ],
    columns=[
        "snapshot_date model_catalog_id catalog_trim_code sales_model_year model_code trim_code",
        "pr3_id parent_package_code",
        *VALUES,
        "is_kept",
        Field("differs_from_kept", "boolean", "The row collapsed into a newer revision that says something else."),
    ],
)
def catalog_features(
    features: DataFrame, summary: DataFrame, carline_models: DataFrame, models: DataFrame
) -> DataFrame:
    """One row per feature of each identity's latest catalog day. Of revisions that repeat one, the newest is kept."""
    files = _placed(catalog_files(summary), carline_models, inventory_years(summary), models)
    undated_id = F.when(F.col("sales_model_year").isNull(), F.col("model_catalog_id"))
    latest_date = F.max(DAY).over(Window.partitionBy(*IDENTITY, undated_id))
    latest = files.withColumn("latest_date", latest_date).where(F.col(DAY) == F.col("latest_date"))
    latest = via_driver(latest.select(*FILE, *IDENTITY, "catalog_trim_code", "catalog_model_year", "model_version"))

    newest_first = Window.partitionBy(*IDENTITY, "pr3_id", "parent_package_code").orderBy(
        F.desc_nulls_last("catalog_model_year"),
        F.desc_nulls_last("model_version"),
        "model_catalog_id",
        "file_name",
        "line_number",
        "position",
    )
    says = F.to_json(F.struct(*VALUES))
    rows = only_days_of(features.where("is_kept"), latest).join(F.broadcast(latest), FILE, "inner")
    return rows.withColumns(
        {
            "is_kept": F.col("sales_model_year").isNotNull() & (F.row_number().over(newest_first) == 1),
            "differs_from_kept": F.col("sales_model_year").isNotNull() & (says != F.first(says).over(newest_first)),
        }
    )


@check("enriched.catalog_features")
def catalog_revisions_agree(features: DataFrame) -> DataFrame:
    """Catalog rows that lost to a newer revision of the same model, and said something else."""
    return features.where("differs_from_kept").select(*FILE, "pr3_id", "parent_package_code", *VALUES)


@check("enriched.catalog_features")
def undated_catalogs(features: DataFrame) -> DataFrame:
    """Catalog files that neither the carline feed nor any inventory dates. Their features are not published."""
    return features.where(F.col("sales_model_year").isNull()).select(*FILE).distinct()


def _placed(files: DataFrame, carline_models: DataFrame, years: DataFrame, models: DataFrame) -> DataFrame:
    """Each id's last file under each identity: the one the carline feed last gave it, else what the id itself says."""
    statements = first_rows_of_days(carline_models, ["model_catalog_id"], "feed_position").select(
        *FILE, F.lit(False).alias("is_file"), *(F.col(name).alias(f"stated_{name}") for name in IDENTITY)
    )
    timeline = files.withColumn("is_file", F.lit(True)).unionByName(statements, allowMissingColumns=True)
    so_far = (
        Window.partitionBy("model_catalog_id")
        .orderBy(DAY, "is_file")
        .rowsBetween(Window.unboundedPreceding, Window.currentRow)
    )
    last_stated = {f"stated_{name}": F.last(f"stated_{name}", ignorenulls=True).over(so_far) for name in IDENTITY}
    spelled = (
        timeline.withColumns(last_stated)
        .where("is_file")
        .groupBy("model_catalog_id", *last_stated)
        .agg(F.max(DAY).alias(DAY))
        .withColumns(parse_catalog_id(F.col("model_catalog_id"))._asdict())
        .join(years, DATED_ID, "left")
        .withColumnRenamed("inventory_year", "sales_model_year")
    )
    resolved = with_trim(spelled, models, F.col("catalog_trim_code"))
    return resolved.withColumns({name: F.coalesce(f"stated_{name}", name) for name in IDENTITY})
