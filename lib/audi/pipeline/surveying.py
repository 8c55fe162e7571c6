"""Rows of a raw table, summed up file by file. Stored and landed rows go through the same code, so they compare."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import date

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from audi import registry
from audi.decoding.json_text import BROKEN_JSON
from audi.delta import Lake, on_days
from audi.feeds import FEED_NAMES
from audi.frames import digest_of, frame, records
from audi.landing import stem
from audi.ops.records import RECORD_KEYS, RECORDS
from audi.pipeline.comparing import Content, File
from audi.settings import Settings
from audi.table import DAY, Table

FILE = [DAY, "file_name"]


def raw_table(feed: str) -> Table:
    return registry.tables()[f"raw.{feed}"]


def records_table(feed: str) -> Table:
    return registry.tables()[RECORDS[FEED_NAMES.index(feed)]]


def stored_rows(lake: Lake, feed: str, days: Sequence[date]) -> DataFrame:
    raw = raw_table(feed)
    return lake.read(raw).where(on_days(days)) if lake.exists(raw) else frame(lake.spark, raw.ddl, [])


def is_among(places: Collection[tuple[object, ...]], *columns: str) -> Column:
    """Whether a row's values in `columns` are one of `places`."""
    place = F.concat_ws("/", *(F.col(name).cast("string") for name in columns))
    return place.isin(["/".join(map(str, one)) for one in places]) if places else F.lit(False)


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


def contents_of(
    raw: DataFrame, feed: str, files: Iterable[tuple[date, File]], settings: Settings
) -> defaultdict[date, dict[str, Content]]:
    """What some files decode to, by day and stem."""
    found: defaultdict[date, dict[str, Content]] = defaultdict(dict)
    places = [(day, file.name) for day, file in files if not file.problem]
    if not places:
        return found
    decoded = records_table(feed)(raw.where(is_among(places, *FILE)), settings=settings)
    key = F.when(F.col("reject_reason").isNull(), F.coalesce(*RECORD_KEYS[feed]))
    is_broken = F.col("reject_reason").startswith(BROKEN_JSON)
    by_file = decoded.groupBy(*FILE).agg(F.collect_set(key).alias("keys"), F.count_if(is_broken).alias("broken"))
    for row in records(by_file):
        day, name = found[row[DAY]], stem(row["file_name"])
        twin = day.get(name, Content())
        day[name] = Content(twin.keys.union(row["keys"] or ()), twin.broken_documents + row["broken"])
    return found
