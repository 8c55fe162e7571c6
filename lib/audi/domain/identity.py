"""Ids, catalog ids and trim tokens: how a model is named, and how a token finds its trim."""

from typing import NamedTuple

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from audi.domain.rows import differing

LINE = ("sales_model_year", "model_code")
IDENTITY = (*LINE, "trim_code")
CATALOG_ID = r"^(.{6})(\d\d?)((?:...)*)_(\d{4})$"
SPELLINGS = {"WPT": ("WPT", "XPR"), "WPS": ("WPS", "XPP")}  # the first that is present wins
AMBIGUOUS = "several catalog ids spell the token"


def hashed_id(kind: str, *parts: Column | str) -> Column:
    """Null if any part is null. A part given as a string is a column's name."""
    texts = [(F.col(part) if isinstance(part, str) else part).cast("string") for part in parts]
    joined = F.concat(F.lit(kind), *(piece for text in texts for piece in (F.lit("|"), text)))
    return F.substring(F.sha2(joined, 256), 1, 16)


def model_id(year: str = "sales_model_year") -> Column:
    return hashed_id("model", year, "model_code", "trim_code")


def base_model_id() -> Column:
    return hashed_id("base_model", "model_code", "trim_code")


def feature_id() -> Column:
    return hashed_id("feature", "model_id", "pr3_id", F.coalesce("parent_package_code", F.lit("")))


def inventory_id(vehicle_key: Column) -> Column:
    order_number = F.substr(vehicle_key, F.lit(2))
    return F.when(vehicle_key.startswith("#"), hashed_id("order_number", order_number)).otherwise(
        hashed_id("vin", vehicle_key)
    )


def has_token(codes: Column, token: str) -> Column:
    return F.array_contains(codes, SPELLINGS[token][0]) | F.array_contains(codes, SPELLINGS[token][1])


def token(codes: Column) -> Column:
    """The trim token among some codes, or the empty string."""
    return F.coalesce(*(F.when(has_token(codes, name), name) for name in SPELLINGS), F.lit(""))


class CatalogId(NamedTuple):
    model_code: Column
    model_version: Column
    catalog_model_year: Column
    catalog_trim_code: Column


def parse_catalog_id(catalog_id: Column) -> CatalogId:
    code, version, extensions, year = (F.regexp_extract(catalog_id, CATALOG_ID, part) for part in (1, 2, 3, 4))
    in_threes = F.regexp_extract_all(extensions, F.lit("(...)"), 1)  # 1WP and S0D do not spell WPS
    return CatalogId(F.nullif(code, F.lit("")), version.try_cast("int"), year.try_cast("int"), token(in_threes))


def with_trim(rows: DataFrame, models: DataFrame, stated_token: Column) -> DataFrame:
    """Add `token`, the `trim_code` it resolves to on the row's line, and the `trim_rule` that decided."""
    has_catalog_ids = F.count("model_catalog_id").over(Window.partitionBy("model_year", "model_code")) > 0
    spelled = parse_catalog_id(F.col("model_catalog_id")).catalog_trim_code
    meanings = (
        models.withColumn("has_catalog_ids", has_catalog_ids)
        .groupBy(
            F.col("model_year").alias("sales_model_year"),
            "model_code",
            F.when(F.col("has_catalog_ids"), spelled).otherwise(F.col("trim_code")).alias("token"),
            "has_catalog_ids",
        )
        .agg(F.count("*").alias("matches"), F.min("trim_code").alias("matched_trim"))
        .where(F.col("token") != "")
    )
    rule = (
        F.when(F.col("model_code").isNull(), "no model code")
        .when(F.coalesce("token", F.lit("")) == "", "no token")
        .when(F.col("sales_model_year").isNull(), "no year")
        .when(F.col("matches").isNull(), "no model of the line has the token")
        .when(F.col("matches") > 1, AMBIGUOUS)
        .when(F.col("has_catalog_ids"), "one catalog id spells the token")
        .otherwise("the portal offers the token")
    )
    trim = F.when(F.col("matches") == 1, F.col("matched_trim")).otherwise("")
    return (
        rows.withColumn("token", stated_token)
        .join(F.broadcast(meanings), [*LINE, "token"], "left")
        .withColumns({"trim_code": F.when(F.col("model_code").isNotNull(), trim), "trim_rule": rule})
        .drop("has_catalog_ids", "matches", "matched_trim")
    )


def with_changed_trims(vehicles: DataFrame, before: DataFrame, after: DataFrame, *, year: str) -> DataFrame:
    """The vehicles for which `with_trim` may answer otherwise, now that the models have changed."""
    changed = differing(before, after, ["model_year", "model_code", "trim_code", "model_catalog_id"])
    return vehicles.join(F.broadcast(changed.withColumnRenamed("model_year", year)), [year, "model_code"], "left_semi")
