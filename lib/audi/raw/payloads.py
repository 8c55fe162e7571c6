"""One raw table per feed. Its input is not a table, but the `listing` of the files to read."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from pyspark.sql import DataFrame, SparkSession

from audi.config.settings import Settings
from audi.engine.arrow import frame
from audi.landing.listing import LandedDay
from audi.landing.reading import read_files
from audi.tables.columns import Field
from audi.tables.declaration import DAY, Table, table

COLUMNS: list[str | Field] = [
    "snapshot_date file_name line_number",
    Field("reject_reason", "string", "Why the file gave no text. Broken JSON is found later, when it is decoded."),
    Field("payload", "string", "The JSON text as landed. Null when the file could not be read as text."),
]


def listing(spark: SparkSession, landed: Iterable[LandedDay]) -> DataFrame:
    paths = [{"snapshot_date": one.day, "path": str(one.folder / name)} for one in landed for name in one.files]
    return frame(spark, "snapshot_date date, path string", paths)


def _raw_table(feed: str) -> Table:
    @table("raw", inputs=[], settings="max_file_megabytes", upkeep="days", partition_by=DAY, columns=COLUMNS)
    def payloads(files: DataFrame, *, settings: Settings) -> DataFrame:
        """One row per JSON document that landed, and one for a file that gave none."""
        read = partial(read_files, max_megabytes=settings.max_file_megabytes)
        return files.repartition(DAY).mapInArrow(read, payloads.ddl)

    return replace(payloads, name=f"raw.{feed}")


onegraph_carlines = _raw_table("onegraph_carlines")
onegraph_inventory = _raw_table("onegraph_inventory")
catalog_features = _raw_table("catalog_features")
pss_dealers = _raw_table("pss_dealers")
accessaudi_inventory = _raw_table("accessaudi_inventory")
accessaudi_product_models = _raw_table("accessaudi_product_models")
