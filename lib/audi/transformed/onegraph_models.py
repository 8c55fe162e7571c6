from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from audi.codes import code, codes, integer, money, words
from audi.columns import PROVENANCE, Field
from audi.identity import token
from audi.payload import Group, parsed, rejected
from audi.settings import Settings
from audi.table import DAY, table


@table(
    "transformed",
    inputs=["raw.onegraph_carlines"],
    upkeep="days",
    settings="feeds.onegraph_carlines",
    columns=[
        PROVENANCE,
        "feed_position",
        Field("carline_year", "int", "The year in the name of the carline."),
        Field("is_leading", "boolean", "The first entry of its model code in the first trimline of its carline."),
        "model_code model_version catalog_model_year model_catalog_id catalog_trim_code",
        "carline_name trimline_id trimline_name model_name engine_name base_msrp",
    ],
)
def onegraph_models(raw: DataFrame, *, settings: Settings) -> DataFrame:
    """One row per model entry in a day's carlines."""
    feed = settings.feeds["onegraph_carlines"]
    rows, document = parsed(raw, feed)
    group, carline, trimline, model = (Group(feed, name) for name in ("groups", "carlines", "trimlines", "models"))
    rows = rows.withColumn("reject_reason", rejected((document["groups"].isNull(), "no carlines in the answer")))
    rows = document.explode(rows, "groups", "group_at").drop("document")
    rows = group.explode(rows, "carlines", "carline_at").drop("groups")
    rows = rows.where(~carline["is_fake"].try_cast("boolean").eqNullSafe(True))
    rows = carline.explode(rows, "trimlines", "trimline_at")
    rows = trimline.explode(rows, "models", "model_at")

    extensions = codes(model["extensions"])
    entries = rows.withColumns(
        {
            "model_code": code(model["code"]),
            "model_version": integer(model["version"]),
            "catalog_model_year": integer(model["year"]),
            "extensions": F.concat_ws("", extensions),
            "catalog_trim_code": token(extensions),
            "carline_name": words(carline["name"]),
            "carline_year": F.regexp_extract(carline["name"], r"\b(20\d\d)\b", 1).try_cast("int"),
            "trimline_id": words(trimline["id"]),
            "trimline_name": words(trimline["name"]),
            "model_name": words(model["name"]),
            "engine_name": words(model["engine_name"]),
            "base_msrp": money(model["price"]),
        }
    ).drop("carlines", "trimlines", "models")

    document_key = [DAY, "file_name", "line_number"]
    places = ["group_at", "carline_at", "trimline_at", "model_at"]
    same_code_in_trimline = Window.partitionBy(*document_key, *places[:3], "model_code").orderBy("model_at")
    version, year = F.col("model_version").cast("string"), F.col("catalog_model_year").cast("string")
    has_no_code = F.col("model_at").isNotNull() & F.col("model_code").isNull()
    return entries.repartition(DAY).withColumns(
        {
            "position": F.row_number().over(Window.partitionBy(*document_key).orderBy(*places)) - 1,
            "feed_position": F.row_number().over(Window.partitionBy(DAY).orderBy(*document_key[1:], *places)),
            "is_leading": (F.col("trimline_at") == 0) & (F.row_number().over(same_code_in_trimline) == 1),
            "model_catalog_id": F.concat("model_code", version, "extensions", F.lit("_"), year),
            "reject_reason": rejected((has_no_code, "a model with no code")),
            "is_kept": F.col("model_code").isNotNull(),
        }
    )
