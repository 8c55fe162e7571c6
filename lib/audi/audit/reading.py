"""One table, as it was published or as history now gives it."""

from collections.abc import Sequence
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

    def __str__(self) -> str:
        origin = f"in run {self.run_id}" if self.run_id else "recomputed"
        return f"{self.table.name} {origin}, as of {self.as_of}" if self.as_of else self.table.name

    def narrowed(self, where: str | None, columns: Sequence[str]) -> tuple[DataFrame, int]:
        """Some rows and columns as a person asked for them, in the order of the key, and how many rows those are."""
        names = list(dict.fromkeys(name.lower() for name in columns)) or self.rows.columns
        if unknown := [name for name in names if name not in self.rows.columns]:
            raise AudiError(f"{self.table.name} has no column {unknown[0]}; {nearest(unknown[0], self.rows.columns)}")
        count = self.rows.count()  # apart from the condition, so that a fault of the table is not blamed on it
        rows = self.rows
        if where:
            try:
                rows = rows.where(where)
                count = rows.count()
            except PySparkException as error:
                raise AudiError(f"--where {where}: {str(error).strip().splitlines()[0]}") from None
        order = self.table.key or (self.table.columns[:1] if self.table.name in LOGS else ())
        return (rows.orderBy(*order) if order else rows).select(names), count


def read(
    lake: Lake, name: str, *, as_of: date | str | None = None, run: int | None = None, recompute: bool = False
) -> Reading:
    if log := LOGS.get(name.strip().lower()):
        if as_of is not None or run is not None or recompute:
            raise AudiError(f"{log.name} is a log of all runs; read it whole, and filter its rows")
        require_lake(lake)
        return Reading(log, lake.read(log) if lake.exists(log) else frame(lake.spark, log.ddl, []))
    table = find_table(name)
    if not recompute:
        publish = Publish.find(lake, run, as_of)
        return Reading(table, publish.read(table.name), publish.run.as_of, publish.run.run_id)
    if as_of is None or run is not None:
        raise AudiError("recomputing takes an as-of day, and no run")
    return Reading(table, recomputing.recompute(lake, table.name, as_of), past_day(as_of))
