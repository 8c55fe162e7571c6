"""The options that a buyer chooses, as against the standard equipment and the trim's own code."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.domain.identity import parse_catalog_id, token
from audi.domain.names import option_name

LINE = ["model_year", "model_code"]


def choices(features: DataFrame, models: DataFrame) -> DataFrame:
    """The features that are ordered by their own code, with `is_package`.

    The portal lists every trim's token among every trim's options. A token that no trim of the line uses is a package.
    """
    spelled = parse_catalog_id(F.col("model_catalog_id")).catalog_trim_code
    tokens = models.select(*LINE, F.explode(F.array("trim_code", spelled)).alias("token")).where(F.col("token") != "")
    holders = features.select("model_id", F.col("parent_package_code").alias("pr3_id"), F.lit(True).alias("holds"))
    optional = features.where(F.col("parent_package_code").isNull() & ~F.col("is_standard").eqNullSafe(True))
    is_called_package = F.lower(F.concat_ws(" ", "category", "name")).contains("package")
    return (
        optional.withColumn("token", token(F.array("pr3_id")))
        .join(F.broadcast(tokens), [*LINE, "token"], "left_anti")
        .join(F.broadcast(holders.distinct()), ["model_id", "pr3_id"], "left")
        .withColumns({"name": option_name(), "is_package": F.col("holds").isNotNull() | is_called_package})
        .drop("token", "holds")
    )


def with_chosen(vehicles: DataFrame, offered: DataFrame) -> DataFrame:
    """Add `chosen`: the `name`, `pr3_id` and `is_package` of each of its model's choices that a vehicle has."""
    choice = F.struct("name", "pr3_id", "is_package")
    by_model = offered.groupBy("model_id").agg(F.array_sort(F.collect_list(choice)).alias("chosen"))
    beside = vehicles.join(F.broadcast(by_model), "model_id", "left")
    return beside.withColumn("chosen", F.filter("chosen", lambda one: F.array_contains("option_codes", one["pr3_id"])))
