from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.codes import SEPARATOR
from audi.consolidated.priority import first_stated, side_by_side
from audi.identity import IDENTITY, feature_id, model_id
from audi.settings import Settings
from audi.table import table

CATALOG_ONLY = ["parent_package_code", "category", "price", "is_standard"]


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


def reachable(features: DataFrame) -> DataFrame:
    """The features that some set of codes can give: those with no parent, and those under a package on offer."""
    parent = "parent_package_code"
    alone = features.where(F.col(parent).isNull())
    packages = alone.select("model_id", F.col("pr3_id").alias(parent))
    return alone.unionByName(features.join(packages, ["model_id", parent], "left_semi"))


def with_feature_ids(rows: DataFrame, features: DataFrame) -> DataFrame:
    """Add the `feature_ids` that each row's `option_codes` give on its `model_id`, worked out once per distinct set."""
    rows = rows.withColumn("code_set", F.concat_ws(SEPARATOR, "option_codes"))
    codes = rows.select("model_id", "code_set").distinct().withColumn("codes", F.split("code_set", SEPARATOR))
    offered = reachable(features).select("model_id", "pr3_id", "parent_package_code", "feature_id")
    is_given = F.col("parent_package_code").isNull() | F.array_contains("codes", F.col("parent_package_code"))
    given = (
        codes.withColumn("pr3_id", F.explode("codes"))
        .join(F.broadcast(offered), ["model_id", "pr3_id"], "inner")
        .where(is_given)
        .groupBy("model_id", "code_set")
        .agg(F.sort_array(F.collect_list("feature_id")).alias("feature_ids"))
    )
    none = F.array().cast("array<string>")
    joined = rows.join(given, ["model_id", "code_set"], "left").drop("code_set")
    return joined.withColumn("feature_ids", F.coalesce("feature_ids", none))
