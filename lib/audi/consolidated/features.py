from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.identity import IDENTITY, feature_id, model_id
from audi.domain.priority import first_stated, side_by_side
from audi.tables.declaration import table

CATALOG_ONLY = ["parent_package_code", "category", "price", "is_standard", "is_available"]


@table(
    "consolidated",
    inputs=["enriched.catalog_features", "enriched.accessaudi_features"],
    is_merged=True,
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
