"""One raw table per feed. Its input is not a table, but the `listing` of the files to read."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from pyspark.sql import DataFrame, SparkSession

from audi.config.settings import Settings
from audi.engine.arrow import frame
from audi.landing.listing import LandedDay
from audi.landing.reading import read_files
from audi.tables.columns import Field
from audi.tables.declaration import DAY, Table, table

TASK_BYTES = 24 << 20  # of text. Less would not repay starting a task
MOST_TASKS = 8

COLUMNS: list[str | Field] = [
    "snapshot_date file_name line_number",
    Field("reject_reason", "string", "Why the file gave no text. Broken JSON is found later, when it is decoded."),
    Field("payload", "string", "The JSON text as landed. Null when the file could not be read as text."),
]


def listing(spark: SparkSession, landed: Sequence[LandedDay]) -> DataFrame:
    """The files of some days, shared out among tasks. Each task writes one Parquet file for each day that it has."""
    tasks = max(1, min(sum(one.text_bytes for one in landed) // TASK_BYTES, MOST_TASKS))
    shares = max(1, tasks // max(1, len(landed)))  # a day is split only while there are fewer days than tasks
    paths = [
        {DAY: one.day, "path": str(one.folder / name), "share": at * shares + place * shares // len(one.files)}
        for at, one in enumerate(landed)
        for place, name in enumerate(one.files)
    ]
    # Shares fall into partitions by hash, so some are spare. Adaptive execution would give so few bytes to one task.
    return frame(spark, "snapshot_date date, path string, share int", paths).repartition(2 * tasks - 1, "share")


def _raw_table(feed: str) -> Table:
    @table("raw", inputs=[], settings="max_file_megabytes", upkeep="by day", partition_by=DAY, columns=COLUMNS)
    def payloads(files: DataFrame, *, settings: Settings) -> DataFrame:
        """One row per JSON document that landed, and one for a file that gave none."""
        read = partial(read_files, max_megabytes=settings.max_file_megabytes)
        return files.mapInArrow(read, payloads.ddl)

    return replace(payloads, name=f"raw.{feed}")


onegraph_carlines = _raw_table("onegraph_carlines")
onegraph_inventory = _raw_table("onegraph_inventory")
catalog_features = _raw_table("catalog_features")
pss_dealers = _raw_table("pss_dealers")
accessaudi_inventory = _raw_table("accessaudi_inventory")
accessaudi_product_models = _raw_table("accessaudi_product_models")
