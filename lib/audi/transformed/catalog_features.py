from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.codes import code, money, words
from audi.columns import PROVENANCE
from audi.payload import Group, parsed, rejected
from audi.settings import Settings
from audi.table import DAY, table


@table(
    "transformed",
    inputs=["raw.catalog_features"],
    upkeep="days",
    partition_by=DAY,
    settings="feeds.catalog_features",
    columns=[PROVENANCE, "model_catalog_id pr3_id parent_package_code name category price is_standard is_available"],
)
def catalog_features(raw: DataFrame, *, settings: Settings) -> DataFrame:
    """One row per feature in the catalog's answer for one catalog id."""
    feed = settings.feeds["catalog_features"]
    answers, answer = parsed(raw, feed)
    answers = answers.withColumn("reject_reason", rejected((answer["features"].isNull(), "no features in the answer")))
    feature = Group(feed, "features")
    features = answer.explode(answers, "features").withColumn("parts", F.split(code(feature["code"]), "_IN_", 2))
    features = features.withColumns({"pr3_id": code(F.get("parts", 0)), "parent_package_code": code(F.get("parts", 1))})
    has_no_code = F.col("position").isNotNull() & F.col("pr3_id").isNull()
    return features.withColumns(
        {
            "reject_reason": rejected((has_no_code, "a feature with no code")),
            "is_kept": F.col("pr3_id").isNotNull(),
            "model_catalog_id": code(F.substring_index("file_name", ".", 1)),
            "name": words(feature["name"]),
            "category": words(feature["category"]),
            "price": F.when(F.size("parts") == 1, money(feature["price"])),  # a child repeats its package's price
            "is_available": feature["is_available"].try_cast("boolean"),
            "is_standard": feature["is_standard"].try_cast("boolean"),
        }
    )
