"""Runs the advisory checks."""

from collections.abc import Callable, Sequence
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.domain.rows import stacked
from audi.errors import AudiError
from audi.lake.results import SAMPLES, Result
from audi.tables.declaration import Check

SUBJECTS = 100  # of one check, each of which becomes a finding


class BlockedError(AudiError):
    def __init__(self, result: Result, problem: str) -> None:
        super().__init__(f"{result.table_name} was left as it was: {problem}")
        self.result = result


def advise(checks: Sequence[Check], read: Callable[[str], DataFrame], context: dict[str, Any]) -> list[Result]:
    """All in one query. If that fails they go one by one, so that a broken check silences no other."""
    try:
        each = {check.name: check(*map(read, check.inputs), **context) for check in checks}
        offenders = stacked(rows.select(F.lit(name).alias("name"), _as_json(rows)) for name, rows in each.items())
        found = {name: rest for name, *rest in offenders.groupBy("name").agg(*_tallies(SUBJECTS)).collect()}
    except Exception as error:  # advice that cannot be had is no reason to hold back the tables
        if len(checks) > 1:
            return [result for check in checks for result in advise([check], read, context)]
        return [Result.of_error(check.name, check.inputs[0], error) for check in checks]
    results = []
    for check in checks:
        count, rows = found.get(check.name, (0, []))
        results.append(Result(check.name, check.inputs[0], False, count, rows if check.subject else rows[:SAMPLES]))
    return results


def tally(offenders: DataFrame) -> tuple[int, list[str]]:
    """How many rows are at fault, and a few of them."""
    [row] = offenders.select(_as_json(offenders)).agg(*_tallies(SAMPLES)).collect()
    return row[0], row[1] or []


def _as_json(rows: DataFrame) -> Column:
    return F.to_json(F.struct(*rows.columns)).alias("sample")


def _tallies(samples: int) -> list[Column]:
    return [F.count("*"), F.slice(F.sort_array(F.collect_list("sample")), 1, samples)]
