"""One table, as it was published or as history now gives it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame

from audi.audit import recompute as recomputing
from audi.config.days import past_day
from audi.engine.arrow import frame
from audi.errors import AudiError, nearest
from audi.lake.delta import Lake
from audi.lake.logs import LOGS
from audi.lake.publish import Publish, require_lake
from audi.tables.declaration import Table
from audi.tables.registry import find_table


@dataclass(frozen=True)
class Reading:
    table: Table
    rows: DataFrame
    as_of: date | None = None  # None for a log
    run_id: int | None = None  # None for a log, and when recomputed
    publish: Publish | None = None  # where its ids' names are found

    def __str__(self) -> str:
        origin = f"in run {self.run_id}" if self.run_id else "recomputed"
        return f"{self.table.name} {origin}, as of {self.as_of}" if self.as_of else self.table.name

    def narrowed(self, where: str | None, columns: Sequence[str]) -> DataFrame:
        """Some rows and columns as a person asked for them, in the order of the key."""
        names = list(dict.fromkeys(name.lower() for name in columns)) or self.rows.columns
        if unknown := [name for name in names if name not in self.rows.columns]:
            raise AudiError(f"{self.table.name} has no column {unknown[0]}; {nearest(unknown[0], self.rows.columns)}")
        rows = self.rows
        if where:
            rows.count()  # apart from the condition, so that a fault of the table is not blamed on it
            with blaming(f"--where {where}"):
                rows = rows.where(where)
                rows.count()
        order = self.table.key or (self.table.columns[:1] if self.table.name in LOGS else ())
        return (rows.orderBy(*order) if order else rows).select(names)


def read(
    lake: Lake, name: str, *, as_of: date | str | None = None, run: int | None = None, recompute: bool = False
) -> Reading:
    if log := LOGS.get(name.strip().lower()):
        if as_of is not None or run is not None or recompute:
            raise AudiError(f"{log.name} is a log of all runs; read it whole, and filter its rows")
        return Reading(log, read_log(lake, log.name))
    table = find_table(name)
    if not recompute:
        publish = Publish.find(lake, run, as_of)
        return Reading(table, publish.read(table.name), publish.run.as_of, publish.run.run_id, publish)
    if as_of is None or run is not None:
        raise AudiError("recomputing takes an as-of day, and no run")
    rows = recomputing.recompute(lake, table.name, as_of)
    return Reading(table, rows, past_day(as_of), publish=Publish.find(lake))


def read_log(lake: Lake, name: str) -> DataFrame:
    require_lake(lake)
    return lake.read(LOGS[name]) if lake.exists(LOGS[name]) else frame(lake.spark, LOGS[name].ddl, [])


@contextmanager
def blaming(what: str) -> Iterator[None]:
    """For SQL that a person typed: the engine's complaint is theirs to mend, and needs no traceback."""
    try:
        yield
    except PySparkException as error:
        raise AudiError(f"{what}: {str(error).strip().splitlines()[0]}") from None
