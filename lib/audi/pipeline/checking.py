"""Runs the advisory checks."""

from collections.abc import Callable
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.errors import AudiError
from audi.lake.results import SAMPLES, Result
from audi.tables.declaration import Check

ERROR_LENGTH = 1000


class BlockedError(AudiError):
    def __init__(self, result: Result, problem: str) -> None:
        super().__init__(f"{result.table_name} was left as it was: {problem}")
        self.result = result


def advise(check: Check, read: Callable[[str], DataFrame], context: dict[str, Any]) -> Result:
    try:
        return Result(check.name, check.inputs[0], False, *tally(check(*map(read, check.inputs), **context)))
    except Exception as error:  # advice that cannot be had is no reason to hold back the tables
        cause = str(error).strip().partition("\n")[0][:ERROR_LENGTH]
        return Result(check.name, check.inputs[0], False, None, error=f"{type(error).__name__}: {cause}")


def tally(offenders: DataFrame) -> tuple[int, list[str]]:
    """How many rows are at fault, and a few of them."""
    texts = F.sort_array(F.collect_list(F.to_json(F.struct(*offenders.columns))))
    [row] = offenders.agg(F.count("*"), F.slice(texts, 1, SAMPLES)).collect()
    return row[0], row[1] or []
