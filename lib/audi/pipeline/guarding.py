"""The blocking checks: a table with a key is written only if the key is sound, and it keeps most of its rows."""

from functools import reduce
from operator import or_

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.rows import SEPARATOR
from audi.engine.windows import Along, bucketed
from audi.lake.delta import Lake
from audi.lake.ledger import Run
from audi.lake.results import Result
from audi.pipeline.checking import BlockedError, tally
from audi.tables.declaration import Table

MIN_ROWS_LOST = 10  # a table this small halves for ordinary reasons
BAD_KEY = "a null or repeated key"


def write_guarded(lake: Lake, table: Table, rows: DataFrame, before: Run | None, settings: Settings) -> int:
    """Write the rows and give their number, or raise BlockedError. `before` is the publish to measure a loss by."""
    guarded = _with_key_guard(table, rows)
    try:
        if not _guards_its_size(table):
            lake.replace(table, guarded)
            return lake.read(table).count()
        is_merged = table.upkeep == "merged"
        guarded = guarded if is_merged else lake.engine.computed_once(guarded)  # a merge sees to that itself
        count = guarded.count()
    except Exception as error:
        if BAD_KEY in str(error):
            raise _bad_keys(table, rows) from None
        raise
    if before and table.name in before.versions:
        _refuse_collapse(lake, table, guarded, count, before, settings.max_row_loss)
    if is_merged:
        lake.merge(table, rows)
    else:
        lake.replace(table, guarded)
    return count


def passes(table: Table) -> list[Result]:
    """The results of a table that was written."""
    return [Result(name, table.name, True) for name in ["unique_key"] + ["row_loss"] * _guards_its_size(table)]


def _guards_its_size(table: Table) -> bool:
    return table.name.startswith(("consolidated.", "output."))


def _refuse_collapse(lake: Lake, table: Table, rows: DataFrame, count: int, before: Run, share: float) -> None:
    """A table keeps no row that its source lacks, so an upstream fault would otherwise empty it."""
    held = before.row_counts[table.name]
    if held - count >= MIN_ROWS_LOST and held - count > share * held:
        published = lake.read(table, before.versions[table.name])
        leaving = published.select(*table.key).join(rows, list(table.key), "left_anti")
        problem = (
            f"it would go from {held:,} rows to {count:,}, more than max_row_loss allows. "
            "If that is right, run again with --accept-row-loss"
        )
        raise BlockedError(Result("row_loss", table.name, True, *tally(leaving)), problem)


def _with_key_guard(table: Table, rows: DataFrame) -> DataFrame:
    """The same rows, but writing them fails on a bad key before any commit. A check of its own would compute twice."""
    is_fine = F.when(F.col("has_bad_key"), F.raise_error(BAD_KEY).cast("boolean")).otherwise(True)
    return _with_has_bad_key(table, rows).where(is_fine).select(table.columns)


def _bad_keys(table: Table, rows: DataFrame) -> BlockedError:
    offenders = _with_has_bad_key(table, rows).where("has_bad_key").select(*table.key)
    result = Result("unique_key", table.name, True, *tally(offenders))
    return BlockedError(result, f"{result.offending_rows} rows have {BAD_KEY}, such as {result.samples[0]}")


def _with_has_bad_key(table: Table, rows: DataFrame) -> DataFrame:
    is_null = reduce(or_, (F.col(column).isNull() for column in table.key))
    keyed = rows.withColumn(
        "whole_key", F.concat_ws(SEPARATOR, *(F.col(column).cast("string") for column in table.key))
    )
    return bucketed(keyed, "whole_key").withColumn("has_bad_key", is_null | ~Along("whole_key").is_first())
