"""The files that a raw table holds. Landed rows go through the same code, so the two compare."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from audi.domain.rows import digest_of
from audi.engine.arrow import frame, records
from audi.lake.delta import Lake, on_days
from audi.tables import registry
from audi.tables.declaration import DAY, Table

FILE = [DAY, "file_name"]


@dataclass(frozen=True)
class File:
    name: str
    digest: str  # of its documents in order, however they are zipped or spaced
    rows: int  # in raw
    problem: str | None = None  # why it gave no text


def raw_table(feed: str) -> Table:
    return registry.tables()[f"raw.{feed}"]


def stored_rows(lake: Lake, feed: str, days: Sequence[date]) -> DataFrame:
    raw = raw_table(feed)
    return lake.read(raw).where(on_days(days)) if lake.exists(raw) else frame(lake.spark, raw.ddl, [])


def files_in(raw: DataFrame) -> defaultdict[date, list[File]]:
    texts = raw.select(*FILE, "line_number", "reject_reason", F.xxhash64("payload", "reject_reason").alias("hash"))
    place = F.row_number().over(Window.partitionBy(*FILE).orderBy("line_number"))  # blank lines mean nothing
    files = (
        texts.withColumn("hash", F.xxhash64(place, "hash"))
        .groupBy(*FILE)
        .agg(digest_of("hash").alias("digest"), F.count("*").alias("rows"), F.min("reject_reason").alias("problem"))
    )
    found = defaultdict(list)
    for row in records(files):
        found[row[DAY]].append(File(row["file_name"], row["digest"], row["rows"], row["problem"]))
    return found
