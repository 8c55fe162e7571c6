"""The blocking checks: a table with a key is written only if the key is sound, and it keeps most of its rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from operator import or_

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.domain.rows import SEPARATOR
from audi.engine.windows import Along, bucketed
from audi.lake.ledger import Run
from audi.lake.results import Result
from audi.lake.weeks import Weeks, only
from audi.pipeline.checking import BlockedError, tally
from audi.pipeline.work import Work
from audi.tables.declaration import Table
from audi.tables.hashes import reached_by_rules

MIN_ROWS_LOST = 10  # a table this small halves for ordinary reasons
BAD_KEY = "a null or repeated key"


def write_guarded(work: Work, table: Table, rows: DataFrame, weeks: Weeks = None) -> None:
    """Put `rows` in place of the table, or of some weeks of it, or raise BlockedError and leave it as it was."""
    lake = work.lake
    if not table.key:
        return lake.replace(table, rows, weeks)
    rest = _rows_in_other_weeks(work, table, weeks)

    def vet(rows: DataFrame) -> None:
        [(own, keys)] = rows.agg(F.count("*"), F.count_distinct(*table.key)).collect()  # a null is not counted
        if keys < own:
            raise _bad_keys(table, rows)
        count = rest + own
        _refuse_collapse(work, table, rows, count, weeks)
        work.run.row_counts[table.name] = count

    if table.is_merged:
        rows = lake.engine.computed_once(rows) if table.is_costly else rows
        vet(rows)
        lake.merge(table, rows, weeks)
    elif _guards_its_size(table):
        lake.replace(table, rows, weeks, vet)
    else:
        with _naming_bad_keys(table, rows):
            lake.replace(table, _with_key_guard(table, rows), weeks)
        work.run.row_counts[table.name] = rest + lake.count(table, weeks)


def passes(table: Table) -> list[Result]:
    """The results of a table that was written, or that stays as it was when it passed."""
    names = ["unique_key"] + ["row_loss"] * _guards_its_size(table) if table.key else []
    return [Result(name, table.name, True) for name in names]


def _guards_its_size(table: Table) -> bool:
    return table.is_merged or table.name.startswith("output.")


def _rows_in_other_weeks(work: Work, table: Table, weeks: Weeks) -> int:
    last = work.ledger.last_publish
    if weeks is None or last is None:
        return 0
    return last.row_counts[table.name] - work.lake.count(table, weeks)


def _refuse_collapse(work: Work, table: Table, rows: DataFrame, count: int, weeks: Weeks) -> None:
    """A table keeps no row that its source lacks, so an upstream fault would otherwise empty it."""
    last = work.ledger.last_publish
    if last is None or table.name not in last.versions or _may_shrink(work, table, last):
        return
    before = last.row_counts[table.name]
    if before - count >= MIN_ROWS_LOST and before - count > work.recipe.settings.max_row_loss * before:
        published = only(weeks, work.lake.read(table, last.versions[table.name]))
        leaving = published.select(*table.key).join(rows, list(table.key), "left_anti")
        problem = (
            f"it would go from {before:,} rows to {count:,}, more than max_row_loss allows. "
            "If that is right, run again with --accept-row-loss"
        )
        raise BlockedError(Result("row_loss", table.name, True, *tally(leaving)), problem)


def _may_shrink(work: Work, table: Table, last: Run) -> bool:
    """Only --no-rules takes a lake's rules away, and that names the loss."""
    drops_rules = last.rules_hash != work.run.rules_hash and not work.recipe.rules
    return work.accept_row_loss or (drops_rules and table.name in reached_by_rules())


@contextmanager
def _naming_bad_keys(table: Table, rows: DataFrame) -> Iterator[None]:
    """The guard fails deep in the engine, and cannot say which rows are at fault."""
    try:
        yield
    except Exception as error:
        if BAD_KEY not in str(error):
            raise
        raise _bad_keys(table, rows) from None


def _bad_keys(table: Table, rows: DataFrame) -> BlockedError:
    offenders = _with_has_bad_key(table, rows).where("has_bad_key").select(*table.key)
    result = Result("unique_key", table.name, True, *tally(offenders))
    return BlockedError(result, f"{result.offending_rows} rows have {BAD_KEY}, such as {result.samples[0]}")


def _with_key_guard(table: Table, rows: DataFrame) -> DataFrame:
    """The same rows, but writing them fails on a bad key before any commit. A check of its own would compute twice."""
    is_fine = F.when(F.col("has_bad_key"), F.raise_error(BAD_KEY).cast("boolean")).otherwise(True)
    return _with_has_bad_key(table, rows).where(is_fine).select(rows.columns)


def _with_has_bad_key(table: Table, rows: DataFrame) -> DataFrame:
    is_null = reduce(or_, (F.col(column).isNull() for column in table.key))
    keyed = rows.withColumn(
        "whole_key", F.concat_ws(SEPARATOR, *(F.col(column).cast("string") for column in table.key))
    )
    together = bucketed(keyed, table.key[0])  # so a vehicle's or a dealer's rows are stored side by side
    return together.withColumn("has_bad_key", is_null | ~Along("whole_key").is_first())
