"""Where a raw table meets its feed's decoder."""

from collections.abc import Callable

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.engine.arrow import arrow_schema, struct_type
from audi.landing.decoder import Decoder, Records
from audi.landing.json_text import Paths
from audi.landing.nodes import Nodes
from audi.tables.declaration import DAY

DAY_SECONDS = 86_400


def decode(
    raw: DataFrame, paths: Paths, ddl: str, read_documents: Callable[[Nodes], Nodes], records: Records | None = None
) -> DataFrame:
    """The rows that the readers make of the payloads, on the executors, in the columns of `ddl`."""
    columns = struct_type(ddl)
    decoder = Decoder(paths, arrow_schema(columns), read_documents, records)
    return raw.mapInArrow(lambda batches: decoder(batches), columns)


def fetched_at() -> Column:
    """When a portal row was collected. With no readable fetch_date, that is the start of its snapshot day."""
    return F.coalesce("fetched_at", start_of_day())


def start_of_day() -> Column:
    """Midnight UTC of the snapshot day, whatever the zone of the session."""
    return F.timestamp_seconds(F.unix_date(DAY).cast("long") * DAY_SECONDS)
