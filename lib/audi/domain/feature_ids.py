"""Which features a set of option codes gives, for a real vehicle and a synthetic one alike."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.domain.rows import SEPARATOR


def brought_by_code(features: DataFrame) -> DataFrame:
    """The feature ids that each `pr3_id` with a row of its own brings: that row, and every row under it."""
    code = F.coalesce("parent_package_code", "pr3_id").alias("pr3_id")
    has_own_row = F.max(F.col("parent_package_code").isNull()).alias("has_own_row")
    brought = features.groupBy("model_id", code).agg(F.collect_list("feature_id").alias("brings"), has_own_row)
    return brought.where("has_own_row").drop("has_own_row")


def with_feature_ids(rows: DataFrame, features: DataFrame) -> DataFrame:
    """Add the `feature_ids` that each row's `option_codes` give on its `model_id`, worked out once per distinct set."""
    rows = rows.withColumn("code_set", F.concat_ws(SEPARATOR, "option_codes"))
    code_sets = rows.select("model_id", "code_set").distinct()
    given = (
        code_sets.withColumn("pr3_id", F.explode(F.split("code_set", SEPARATOR)))
        .join(F.broadcast(brought_by_code(features)), ["model_id", "pr3_id"], "inner")
        .groupBy("model_id", "code_set")
        .agg(F.sort_array(F.flatten(F.collect_list("brings"))).alias("feature_ids"))
    )
    none = F.array().cast("array<string>")
    joined = rows.join(given, ["model_id", "code_set"], "left").drop("code_set")
    return joined.withColumn("feature_ids", F.coalesce("feature_ids", none))
