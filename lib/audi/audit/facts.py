"""An explanation is a list of facts. One shape serves the terminal, JSON and a DataFrame."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from typing import Any

from audi.domain.sightings import SOURCES

Row = dict[str, Any]

NO_SIGHTINGS = "no sightings"  # stands for the verdict on a day of which ops.looks has no row
DDL = (
    "subject string, section string, first_date date, last_date date, item string, "
    "onegraph string, accessaudi string, value string, source string, note string"
)


@dataclass(frozen=True)
class Fact:
    section: str
    first_date: date | None = None
    last_date: date | None = None
    item: str | None = None
    onegraph: str | None = None
    accessaudi: str | None = None
    value: str | None = None
    source: str | None = None
    note: str | None = None


def text(value: Any) -> str | None:
    """The empty string is a real trim, so it is made visible."""
    if value is None:
        return None
    if isinstance(value, list):
        return " ".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value) or '""'


def stated(section: str, row: Row, names: Iterable[str]) -> list[Fact]:
    return [Fact(section, item=name, value=text(row.get(name))) for name in names]


def compared(section: str, item: str, value: Any, views: dict[str, Row], column: str | None = None) -> Fact:
    """A value beside what each source said. Its source is read off the result, so no rule is repeated here."""
    said = {source: views.get(source, {}).get(column or item) for source in SOURCES}
    agreeing = [source for source in SOURCES if value is not None and said[source] == value]
    return Fact(
        section,
        item=item,
        onegraph=text(said["onegraph"]),
        accessaudi=text(said["accessaudi"]),
        value=text(value),
        source="both" if len(agreeing) > 1 else next(iter(agreeing), None),
    )


def changes(before: Row, after: Row, names: Iterable[str]) -> str | None:
    def change(name: str) -> str:
        old, new = before.get(name), after[name]
        if isinstance(old, list) and isinstance(new, list):
            gained, lost = [f"+{code}" for code in new if code not in old], [f"-{c}" for c in old if c not in new]
            return " ".join([name, *gained, *lost])
        return f"{name} {text(new) or 'not stated'}" + ("" if old is None else f" (was {text(old)})")

    return "; ".join(change(name) for name in names if before.get(name) != after[name]) or None


def stretches(rows: Iterable[Row], names: Sequence[str]) -> list[list[Row]]:
    """Neighbouring rows that agree on some columns."""
    return [list(alike) for _, alike in groupby(rows, key=lambda row: [row.get(name) for name in names])]


def landed_file(feed: str, source: str, record: Row) -> Fact:
    day = record["snapshot_date"]
    return Fact(
        "files",
        item=f"{feed}/{day}/{record['file_name']}",
        value=f"line {record['line_number']}, position {record['position']}",
        source=source,
        note=None if record["is_kept"] else "not kept",
    )
