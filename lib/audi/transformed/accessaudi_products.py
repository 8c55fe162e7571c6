"""The portal's product rows give two tables: its model lines, and their options."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.codes import code, fetched_at, integer, words
from audi.columns import PROVENANCE
from audi.frames import first_rows, is_first
from audi.identity import LINE, SPELLINGS, spells
from audi.payload import Group, parsed, rejected
from audi.settings import Settings
from audi.table import DAY, table


@table(
    "transformed",
    inputs=["raw.accessaudi_product_models"],
    upkeep="days",
    settings="feeds.accessaudi_product_models",
    columns=[PROVENANCE, "fetched_at sales_model_year model_code model_name offered_trim_codes"],
)
def accessaudi_models(raw: DataFrame, *, settings: Settings) -> DataFrame:
    """One row per portal product row. Of a line's rows on one day, the last collected is kept."""
    feed = settings.feeds["accessaudi_product_models"]
    option_codes = F.transform("options", lambda option: code(Group(feed, "options", option)["code"]))
    offered = [F.when(spells(F.col("option_codes"), token), token) for token in sorted(SPELLINGS)]
    products = _products(raw, settings).withColumn("option_codes", option_codes)
    return products.withColumns({"position": F.lit(0), "offered_trim_codes": F.array_compact(F.array(*offered))})


@table(
    "transformed",
    inputs=["raw.accessaudi_product_models"],
    upkeep="days",
    partition_by=DAY,
    settings="feeds.accessaudi_product_models",
    columns=["snapshot_date sales_model_year model_code pr3_id name"],
)
def accessaudi_features(raw: DataFrame, *, settings: Settings) -> DataFrame:
    """One row per option of a kept portal product. Of a repeated code, the first counts."""
    option = Group(settings.feeds["accessaudi_product_models"], "options", F.col("option"))
    listed = _products(raw, settings).where("is_kept").select(DAY, *LINE, F.posexplode("options").alias("at", "option"))
    options = listed.select(
        DAY, *LINE, "at", code(option["code"]).alias("pr3_id"), words(option["label"]).alias("name")
    )
    return first_rows(options.where(F.col("pr3_id").isNotNull()), [DAY, *LINE, "pr3_id"], "at")


def _products(raw: DataFrame, settings: Settings) -> DataFrame:
    feed = settings.feeds["accessaudi_product_models"]
    rows, row = parsed(raw, feed)
    products = rows.select(
        "*",
        Group(feed, "options").parse(row["blob"], as_list=True),
        fetched_at(row["fetch_date"]).alias("fetched_at"),
        integer(row["sales_year"]).alias("sales_model_year"),
        code(row["model_code"]).alias("model_code"),
        words(row["model_name"]).alias("model_name"),
        row["blob"].alias("blob"),
    )
    has_no_line = F.col("sales_model_year").isNull() | F.col("model_code").isNull()
    has_broken_blob = F.col("options").isNull() & ~F.trim("blob").isin("", "null")
    reason = rejected((has_no_line, "no model code or year"), (has_broken_blob, "broken JSON in the options"))
    is_sound = F.col("reject_reason").isNull()
    is_latest = is_first([DAY, *LINE, is_sound], F.desc("fetched_at"), "model_name", "blob", "file_name", "line_number")
    return products.withColumn("reject_reason", reason).repartition(DAY).withColumn("is_kept", is_sound & is_latest)
