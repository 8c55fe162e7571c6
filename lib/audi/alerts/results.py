"""From the results of checks to findings, and back."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from audi.alerts.declaration import HistoryCheck
from audi.lake.findings import Finding
from audi.lake.results import Result
from audi.tables import registry
from audi.tables.declaration import PAGE, WARNING

COULD_NOT_RUN = "could not run"
HASHES = ("inventory_id", "model_id")  # a sample that has a name beside one reads better without it


def findings_in(results: Iterable[Result]) -> Iterator[Finding]:
    """One for each check that failed, or for each of its subjects."""
    for result in (result for result in results if result.has_failed):
        name, check = result.check_name, registry.checks().get(result.check_name)
        if result.error:  # nobody would hear of what it was there to find
            detail = f"{COULD_NOT_RUN}: {result.error}"
            yield Finding("checks", name, COULD_NOT_RUN, PAGE, detail=detail, check_name=name)
            continue
        samples = list(map(json.loads, result.samples))
        severity = check.severity if check else PAGE if result.is_blocking else WARNING
        state = "blocked" if result.is_blocking else "failing"
        if check and check.subject:
            for row in samples:
                subject = " ".join(str(row.pop(column)) for column in check.subject if column in row)
                own = row.pop("severity", severity)
                detail = f"{check.description} ({_in_words(row)})"
                yield Finding("checks", name, state, own, detail=detail, check_name=name, subject=subject)
        else:
            detail = f"{result.offending_rows:,} in {result.table_name}, such as {_in_words(samples[0])}"
            yield Finding("checks", name, state, severity, None, result.offending_rows, detail, check_name=name)


def result_of(check: HistoryCheck, found: list[Finding]) -> Result:
    """A note is no failure."""
    faults = [{"subject": f.subject, "detail": f.detail} for f in found if f.needs_attention]
    return Result(check.name, check.table_name, False, len(faults), list(map(json.dumps, faults)))


def _in_words(row: dict[str, Any]) -> str:
    named = {name: value for name, value in row.items() if name not in HASHES and value != ""} or row
    return ", ".join(f"{name} {value}" for name, value in named.items()) or "a null key"
