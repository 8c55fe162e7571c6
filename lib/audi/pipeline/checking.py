"""Runs the checks. A blocking one stops a table from changing; an advisory one is recorded."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import reduce
from operator import or_
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.along import Along, bucketed
from audi.codes import SEPARATOR
from audi.columns import Field
from audi.delta import Lake
from audi.errors import AudiError
from audi.frames import frame, records
from audi.table import Check, Table, log_table

SAMPLES = 5
ERROR_LENGTH = 1000
MIN_ROWS_LOST = 10  # a table this small halves for ordinary reasons
BAD_KEY = "a null or repeated key"

RESULTS = log_table(
    "ops.check_results",
    "One row per run and check, passes included.",
    [
        "run_id",
        Field("check_name", "string", "The name of the check."),
        Field("table_name", "string", "The table that it guards, or the first that it reads."),
        Field("is_blocking", "boolean", "Whether a failure stops the table from changing."),
        Field("offending_rows", "bigint", "The number of rows at fault; 0 is a pass. Null if the check itself failed."),
        Field("samples", "array<string>", f"Up to {SAMPLES} of them, as JSON."),
        Field("error", "string", "Why an advisory check could not be computed."),
    ],
)


@dataclass(frozen=True)
class Result:
    check_name: str
    table_name: str
    is_blocking: bool
    offending_rows: int | None = 0
    samples: list[str] = field(default_factory=list)
    error: str | None = None

    @property
    def has_failed(self) -> bool:
        return self.offending_rows != 0


class BlockedError(AudiError):
    def __init__(self, result: Result, problem: str) -> None:
        super().__init__(f"{result.table_name} was left as it was: {problem}")
        self.result = result


def advise(check: Check, read: Callable[[str], DataFrame], context: dict[str, Any]) -> Result:
    try:
        return Result(check.name, check.inputs[0], False, *_tally(check(*map(read, check.inputs), **context)))
    except Exception as error:  # advice that cannot be had is no reason to hold back the tables
        cause = str(error).strip().partition("\n")[0][:ERROR_LENGTH]
        return Result(check.name, check.inputs[0], False, None, error=f"{type(error).__name__}: {cause}")


def with_key_guard(table: Table, rows: DataFrame) -> DataFrame:
    """The same rows, but writing them fails on a bad key before any commit. A check of its own would compute twice."""
    is_fine = F.when(F.col("has_bad_key"), F.raise_error(BAD_KEY).cast("boolean")).otherwise(True)
    return _with_has_bad_key(table, rows).where(is_fine).select(table.columns)


def bad_keys(table: Table, rows: DataFrame) -> BlockedError:
    offenders = _with_has_bad_key(table, rows).where("has_bad_key").select(*table.key)
    result = Result("unique_key", table.name, True, *_tally(offenders))
    return BlockedError(result, f"{result.offending_rows} rows have {BAD_KEY}, such as {result.samples[0]}")


def refuse_collapse(table: Table, rows: DataFrame, published: DataFrame, counts: tuple[int, int], share: float) -> None:
    """A table keeps no row that its source lacks, so an upstream fault would otherwise empty it."""
    before, after = counts
    if before - after >= MIN_ROWS_LOST and before - after > share * before:
        leaving = published.select(*table.key).join(rows, list(table.key), "left_anti")
        problem = (
            f"it would go from {before:,} rows to {after:,}, more than max_row_loss allows. "
            "If that is right, run again with --accept-row-loss"
        )
        raise BlockedError(Result("row_loss", table.name, True, *_tally(leaving)), problem)


def save_results(lake: Lake, run_id: int, results: list[Result]) -> None:
    """A job that is tried again replaces its own results, and keeps those of the run's other jobs."""
    if results:
        lake.ensure(RESULTS)
        rows = frame(lake.spark, RESULTS.ddl, [{"run_id": run_id, **asdict(result)} for result in results])
        names = ", ".join(f"'{result.check_name} {result.table_name}'" for result in results)
        lake.replace(RESULTS, rows, f"run_id = {run_id} AND concat(check_name, ' ', table_name) IN ({names})")


def results_of(lake: Lake, run_id: int) -> list[Result]:
    rows = records(lake.read(RESULTS).where(F.col("run_id") == run_id).drop("run_id")) if lake.exists(RESULTS) else []
    return sorted((Result(**row) for row in rows), key=lambda result: (result.check_name, result.table_name))


def _with_has_bad_key(table: Table, rows: DataFrame) -> DataFrame:
    is_null = reduce(or_, (F.col(column).isNull() for column in table.key))
    keyed = rows.withColumn(
        "whole_key", F.concat_ws(SEPARATOR, *(F.col(column).cast("string") for column in table.key))
    )
    return bucketed(keyed, "whole_key").withColumn("has_bad_key", is_null | ~Along("whole_key").is_first())


def _tally(offenders: DataFrame) -> tuple[int, list[str]]:
    texts = F.sort_array(F.collect_list(F.to_json(F.struct(*offenders.columns))))
    [row] = offenders.agg(F.count("*"), F.slice(texts, 1, SAMPLES)).collect()
    return row[0], row[1] or []
