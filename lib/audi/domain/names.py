"""What people call models and options. The feeds spell both for machines."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

TRIM_NAMES = {"WPS": "Premium Plus", "WPT": "Prestige"}


def with_model_names(models: DataFrame) -> DataFrame:
    """Add `trim_name` and `model_label`.

    A token names its trim wherever the feed nests it. Only a trimline names the default trim, so a year that the
    carline feed never stated takes the name from the latest year that it did.
    """
    by_token = F.coalesce(*(F.when(F.col("trim_code") == code, name) for code, name in TRIM_NAMES.items()))
    years = Window.partitionBy("base_model_id")
    in_other_years = F.max_by("trimline_name", F.when(F.col("trimline_name").isNotNull(), F.col("model_year")))
    named = models.withColumn("trim_name", F.coalesce(by_token, "trimline_name", in_other_years.over(years)))
    name = F.coalesce("model_name", "model_code")
    unsaid_trim = F.when(~F.lower(name).contains(F.lower("trim_name")), F.concat(F.lit(", "), "trim_name"))
    label = F.concat_ws("", F.col("model_year").cast("string"), F.lit(" "), name, unsaid_trim)
    return named.withColumn("model_label", label)


def line_names(models: DataFrame) -> DataFrame:
    """One row per model code, with its `line_name`: the newest carline's, without the year and make, such as Q5."""
    stated = F.coalesce("carline_name", "model_name", "model_code")
    name = F.trim(F.regexp_replace(F.regexp_replace(stated, r"\b(20\d\d|Audi)\b", ""), r"\s+", " "))
    newest = Window.partitionBy("model_code").orderBy(F.col("carline_name").isNull(), F.desc("model_year"), "trim_code")
    ranked = models.withColumn("place", F.row_number().over(newest)).where(F.col("place") == 1)
    return ranked.select("model_code", F.coalesce(F.nullif(name, F.lit("")), "model_code").alias("line_name"))


def option_name() -> Column:
    return F.coalesce("name", "pr3_id")
