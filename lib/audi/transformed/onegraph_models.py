import re

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.identity import token
from audi.landing import values
from audi.landing.nodes import Nodes
from audi.tables.columns import PROVENANCE, Field
from audi.tables.declaration import DAY, table
from audi.transformed.decode import decode

YEAR_IN_NAME = re.compile(r"\b20\d\d\b", re.ASCII)


@table(
    "transformed",
    inputs=["raw.onegraph_carlines"],
    upkeep="by day",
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
    """One row per model entry in a day's carlines. Those of a fake carline are not kept."""
    ddl = f"{onegraph_models.ddl}, extensions array<string>"
    entries = decode(raw, settings.feeds["onegraph_carlines"].fields, ddl, _read_answers)
    version, year = F.col("model_version").cast("string"), F.col("catalog_model_year").cast("string")
    feed_order = Window.partitionBy(DAY).orderBy("file_name", "line_number", "position")
    return entries.withColumns(
        {
            "model_catalog_id": F.concat("model_code", version, F.concat_ws("", "extensions"), F.lit("_"), year),
            "catalog_trim_code": token(F.col("extensions")),
            "feed_position": F.row_number().over(feed_order),
        }
    )


def _read_answers(answers: Nodes) -> Nodes:
    answers.reject("no carlines in the answer", answers.lack_list("groups"))

    carlines = answers.explode("groups").explode("carlines")
    carlines.read("is_fake", values.flag)
    years = (YEAR_IN_NAME.search(name or "") for name in carlines.read("carline_name", values.words, "name"))
    carlines.columns["carline_year"] = [year and int(year[0]) for year in years]

    trimlines = carlines.explode("trimlines")
    trimlines.read("trimline_id", values.words, "id")
    trimlines.read("trimline_name", values.words, "name")

    models = trimlines.explode("models")
    _read_models(models)
    _place(models)
    return models


def _read_models(models: Nodes) -> None:
    models.read("model_name", values.words, "name")
    models.read("engine_name", values.words)
    models.read("base_msrp", values.money, "price")
    models.read("model_version", values.integer, "version")
    models.read("catalog_model_year", values.integer, "year")
    models.read_lists("extensions", values.code)

    codes = models.read("model_code", values.code, "code")
    entries = list(zip(codes, models.columns["models_position"], models.columns["is_fake"], strict=True))
    models.reject(
        "a model with no code", (at is not None and not code and not is_fake for code, at, is_fake in entries)
    )
    models.columns["is_kept"] = [bool(code) and not is_fake for code, _, is_fake in entries]


def _place(models: Nodes) -> None:
    """Number the entries of each document, and mark those that lead."""
    positions, is_leading = [], []
    first_rows: dict[int, int] = {}
    led = set()
    places = ("document", "groups_position", "carlines_position", "trimlines_position", "model_code")
    for row, place in enumerate(zip(*(models.columns[name] for name in places), strict=True)):
        document, _, _, trimline, _ = place
        positions.append(row - first_rows.setdefault(document, row))
        is_leading.append(trimline == 0 and place not in led)
        led.add(place)
    models.columns |= {"position": positions, "is_leading": is_leading}
