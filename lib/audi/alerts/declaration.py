"""How a check against history is declared."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import date

from audi.alerts.recent import Recent
from audi.lake.findings import Finding
from audi.tables.declaration import Severity

Find = Callable[[Recent], Iterable[Finding]]


@dataclass(frozen=True)
class HistoryCheck:
    name: str
    description: str
    table_name: str  # where to look further
    find: Find

    def __call__(self, recent: Recent) -> list[Finding]:
        return [replace(found, item=found.item or self.name, check_name=self.name) for found in self.find(recent)]


def history_check(table_name: str) -> Callable[[Find], HistoryCheck]:
    return lambda find: HistoryCheck(find.__name__, inspect.getdoc(find) or "", table_name, find)


def failing(severity: Severity, subject: str, detail: str, day: date, count: float | None = None) -> Finding:
    """A finding of the section `checks`, whose item is the name of its check."""
    return Finding(
        "checks", "", "failing", severity, day, None if count is None else round(count), detail, subject=subject
    )
