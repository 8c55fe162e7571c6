"""Housekeeping that leaves every version within the audit horizon readable."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from pyspark.errors import IllegalArgumentException

from audi.engine.parallel import Progress, in_parallel
from audi.errors import AudiError
from audi.lake.delta import Lake
from audi.lake.logs import LOGS
from audi.lake.publish import require_lake
from audi.tables import registry
from audi.tables.declaration import Table

DDL = "table_name string, files_before int, files_after int"
FEW_FILES = 4  # to a partition. The horizon keeps what compacting replaces, so it must be worth the space


@dataclass(frozen=True)
class Tended:
    table_name: str
    files_before: int | None  # of the current version, where compacting was considered
    files_after: int | None


def tables_named(names: Sequence[str]) -> dict[str, Table]:
    chosen = [LOGS.get(name) or registry.find_table(name) for name in names]
    return {table.name: table for table in chosen} or registry.tables() | LOGS


def maintain(lake: Lake, names: Sequence[str] = (), progress: Progress = lambda name, seconds: None) -> list[Tended]:
    """Vacuum the named tables, or all, and compact those that have scattered."""
    tables, done = tables_named(names), {}

    def tend(name: str) -> None:
        start = time.perf_counter()
        if lake.exists(tables[name]):
            done[name] = _tend(lake, tables[name])
        progress(name, time.perf_counter() - start)

    require_lake(lake)
    with lake.writing():
        lake.engine.start()
        in_parallel(dict.fromkeys(tables, ()), tend)
    return [done[name] for name in tables if name in done]


def _tend(lake: Lake, table: Table) -> Tended:
    try:
        lake.vacuum(table)
    except IllegalArgumentException as error:
        if "found VACUUM" in str(error):
            raise AudiError("this engine has no VACUUM or OPTIMIZE; run `audi maintain --engine spark`") from None
        raise
    # Only MERGE leaves a table in ever more files. The others are written whole, or a partition at a time.
    if not table.is_merged:
        return Tended(table.name, None, None)
    files = lake.read(table).inputFiles()
    before, partitions = len(files), len({file.rpartition("/")[0] for file in files})
    if before <= FEW_FILES * partitions:
        return Tended(table.name, before, before)
    lake.compact(table)
    return Tended(table.name, before, len(lake.read(table).inputFiles()))
