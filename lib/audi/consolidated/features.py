from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.identity import IDENTITY, feature_id, model_id
from audi.domain.priority import first_stated, side_by_side
from audi.domain.rows import SEPARATOR
from audi.tables.declaration import table

CATALOG_ONLY = ["parent_package_code", "category", "price", "is_standard", "is_available"]


@table(
    "consolidated",
    inputs=["enriched.catalog_features", "enriched.accessaudi_features"],
    upkeep="merged",
    key="feature_id",
    settings="source_priority",
    columns=["feature_id model_id model_year model_code trim_code pr3_id parent_package_code name", *CATALOG_ONLY[1:]],
)
def features(catalog: DataFrame, portal: DataFrame, *, settings: Settings) -> DataFrame:
    """One row per option of a model, and one more for each package that holds it."""
    both = side_by_side(
        catalog.where("is_kept").withColumn("parent", F.coalesce("parent_package_code", F.lit(""))),
        portal.withColumn("parent", F.lit("")),
        [*IDENTITY, "pr3_id", "parent"],
    )
    merged = both.withColumns(
        {
            "model_id": model_id(),
            "model_year": F.col("sales_model_year"),
            "name": first_stated("name", settings.source_priority),
            **{column: F.col(f"onegraph_{column}") for column in CATALOG_ONLY},
        }
    )
    return merged.withColumn("feature_id", feature_id())


def _by_bringing_code(features: DataFrame) -> DataFrame:
    """The feature ids that each `code` with a row of its own brings: that row, and every row under it."""
    code = F.coalesce("parent_package_code", "pr3_id").alias("code")
    has_own_row = F.max(F.col("parent_package_code").isNull()).alias("has_own_row")
    brought = features.groupBy("model_id", code).agg(F.collect_list("feature_id").alias("brought"), has_own_row)
    return brought.where("has_own_row")


def with_feature_ids(rows: DataFrame, features: DataFrame) -> DataFrame:
    """Add the `feature_ids` that each row's `option_codes` give on its `model_id`, worked out once per distinct set."""
    rows = rows.withColumn("code_set", F.concat_ws(SEPARATOR, "option_codes"))
    code_sets = rows.select("model_id", "code_set").distinct()
    given = (
        code_sets.withColumn("code", F.explode(F.split("code_set", SEPARATOR)))
        .join(F.broadcast(_by_bringing_code(features)), ["model_id", "code"], "inner")
        .groupBy("model_id", "code_set")
        .agg(F.sort_array(F.flatten(F.collect_list("brought"))).alias("feature_ids"))
    )
    none = F.array().cast("array<string>")
    joined = rows.join(given, ["model_id", "code_set"], "left").drop("code_set")
    return joined.withColumn("feature_ids", F.coalesce("feature_ids", none))
