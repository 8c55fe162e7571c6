"""The portal's product rows give two tables: its model lines, and their options."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.identity import LINE, SPELLINGS, has_token
from audi.domain.rows import is_first
from audi.landing import values
from audi.landing.decoder import Records
from audi.landing.nodes import Nodes
from audi.tables.columns import PROVENANCE
from audi.tables.declaration import DAY, table
from audi.transformed.decode import decode, fetched_at

INPUTS, SETTINGS = ["raw.accessaudi_product_models"], "feeds.accessaudi_product_models"


@table(
    "transformed",
    inputs=INPUTS,
    upkeep="by day",
    settings=SETTINGS,
    columns=[PROVENANCE, "fetched_at sales_model_year model_code model_name offered_trim_codes"],
)
def accessaudi_models(raw: DataFrame, *, settings: Settings) -> DataFrame:
    """One row per portal product row. Of a line's rows on one day, the last collected is kept."""
    codes = F.transform("options", lambda option: option["pr3_id"])
    offered = [F.when(has_token(codes, token), token) for token in sorted(SPELLINGS)]
    return _products(raw, settings).withColumn("offered_trim_codes", F.array_compact(F.array(*offered)))


@table(
    "transformed",
    inputs=INPUTS,
    upkeep="by day",
    partition_by=DAY,
    settings=SETTINGS,
    columns=["snapshot_date sales_model_year model_code pr3_id name"],
)
def accessaudi_features(raw: DataFrame, *, settings: Settings) -> DataFrame:
    """One row per option of a kept portal product. Of a repeated code, the first counts."""
    listed = _products(raw, settings).where("is_kept").select(DAY, *LINE, F.explode("options").alias("option"))
    return listed.select(DAY, *LINE, "option.pr3_id", "option.name")


def _products(raw: DataFrame, settings: Settings) -> DataFrame:
    fields = settings.feeds["accessaudi_product_models"].fields
    paths = fields | {"listed": {name: f"[].{path}" for name, path in fields["options"].items()}}  # the blob is a list
    ddl = f"{accessaudi_models.ddl}, options array<struct<pr3_id: string, name: string>>"
    products = decode(raw, paths, ddl, _read_products, Records("blob", "listed", _read_options))
    is_sound = F.col("reject_reason").isNull()
    content = [F.col("model_name"), F.to_json("options"), F.col("file_name"), F.col("line_number")]
    is_latest = is_first([DAY, *LINE, is_sound], F.desc("fetched_at"), *content)
    dated = products.withColumns({"position": F.lit(0), "fetched_at": fetched_at()})
    return dated.repartition(DAY).withColumn("is_kept", is_sound & is_latest)


def _read_products(products: Nodes) -> Nodes:
    years = products.read("sales_model_year", values.integer, "sales_year")
    lines = zip(years, products.read("model_code", values.code), strict=True)
    products.reject("no model code or year", (None in line for line in lines))
    products.read("model_name", values.words)
    products.read("fetched_at", values.moment, "fetch_date")
    return products


def _read_options(blobs: Nodes) -> None:
    blobs.reject("the options are not a list", (not isinstance(blob, list | None) for blob in blobs.stated("code")))
    codes = blobs.read_lists("option_codes", values.code, "code")
    labels = blobs.read_lists("option_labels", values.words, "label")
    offered: list[dict[str, str | None]] = [{} for _ in codes]
    for firsts, *options in zip(offered, codes, labels, strict=True):
        for code, label in zip(*options, strict=True):
            if code:
                firsts.setdefault(code, label)
    blobs.columns["options"] = [list(firsts.items()) for firsts in offered]
