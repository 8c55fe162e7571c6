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
MOST_TASKS = 16

COLUMNS: list[str | Field] = [
    "snapshot_date file_name line_number",
    Field("reject_reason", "string", "Why the file gave no text. Broken JSON is found later, when it is decoded."),
    Field("payload", "string", "The JSON text as landed. Null when the file could not be read as text."),
]


def listing(spark: SparkSession, landed: Sequence[LandedDay]) -> DataFrame:
    """The files of some days, shared out among tasks. Each task writes one Parquet file for each day that it has."""
    paths, tasks = [], 0
    for one in landed:
        # One large day is split, so that a cluster helps. Many days are work enough for one as they are.
        shares = max(1, min(one.text_bytes // TASK_BYTES, len(one.files), MOST_TASKS // len(landed)))
        for place, name in enumerate(one.files):
            task = tasks + place * shares // len(one.files)
            paths.append({DAY: one.day, "path": str(one.folder / name), "task": task % MOST_TASKS})
        tasks += shares
    files = frame(spark, "snapshot_date date, path string, task int", paths)
    # With a number, since by their few bytes adaptive execution would give all the names to one task.
    return files.repartition(min(2 * tasks, MOST_TASKS) if tasks > 1 else 1, "task")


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
