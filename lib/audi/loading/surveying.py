"""What some files of a raw table decode to."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.config.feeds import FEED_NAMES
from audi.config.settings import Settings
from audi.engine.arrow import records
from audi.lake.stored_files import FILE, File
from audi.landing.file_names import stem
from audi.landing.json_text import BROKEN_JSON
from audi.loading.comparing import Content
from audi.ops.records import RECORD_KEYS, RECORDS
from audi.tables import registry
from audi.tables.declaration import DAY, Table


def records_table(feed: str) -> Table:
    return registry.tables()[RECORDS[FEED_NAMES.index(feed)]]


def is_among(places: Collection[tuple[object, ...]], *columns: str) -> Column:
    """Whether a row's values in `columns` are one of `places`."""
    place = F.concat_ws("/", *(F.col(name).cast("string") for name in columns))
    return place.isin(["/".join(map(str, one)) for one in places]) if places else F.lit(False)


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
