"""What the last two publishes found. Each is compared with the one before, so no more need be kept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import date
from typing import Any

from audi.lake.delta import Lake
from audi.tables.columns import Field
from audi.tables.declaration import NOTE, PAGE, Severity, log_table

NEW, ONGOING, CLEARED = "new", "ongoing", "cleared"
FIELDS = [
    Field("section", "string", "runs, loads, feeds, dealers, checks, quarantine or settings."),
    Field("item", "string", "The run, feed, dealer or check that the row is of."),
    Field("state", "string", "How it is, in a word or two."),
    Field("is_ok", "boolean", "False only for a page that is neither cleared nor acknowledged."),
    Field("day", "date", "The day that the finding speaks of."),
    Field("count", "bigint", "The number of records or vehicles that it speaks of."),
    Field("detail", "string", "What was found, in words."),
    Field("remedy", "string", "The command that would put it right."),
    Field("check_name", "string", "What found it. The runbook has a line for each."),
    Field("subject", "string", "What it is about, such as a dealer or a model. Empty for a whole check."),
    Field("severity", "string", "page, warning or note. Null on a row that only says that all is well."),
    Field("trend", "string", f"{NEW}, {ONGOING} or {CLEARED}, against the publish before."),
    Field("since", "date", "The as-of day of the publish that first found it."),
    Field("acknowledged", "string", "The end and the reason of the acknowledgement that covers it."),
]
FINDINGS = log_table(
    "ops.findings", "One row per finding of the last two publishes. The first publish makes it.", ["run_id", *FIELDS]
)


@dataclass(frozen=True)
class Finding:
    section: str
    item: str
    state: str
    severity: Severity | None = None
    day: date | None = None
    count: int | None = None
    detail: str | None = None
    remedy: str | None = None
    check_name: str = ""
    subject: str = ""
    trend: str | None = None
    since: date | None = None
    acknowledged: str | None = None

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.check_name, self.subject, self.detail)))

    @property
    def key(self) -> tuple[str, str]:
        """What makes it the same finding from one publish to the next."""
        return self.check_name, self.subject

    @property
    def is_open(self) -> bool:
        return self.severity is not None and self.trend != CLEARED

    @property
    def needs_attention(self) -> bool:
        return self.is_open and self.severity != NOTE and not self.acknowledged

    @property
    def is_ok(self) -> bool:
        return not (self.needs_attention and self.severity == PAGE)

    def as_row(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in FIELDS}


def save_findings(lake: Lake, by_run: Mapping[int, Sequence[Finding]]) -> None:
    """Those of the publish before must be among them: the run can still fail, and leave that one the last."""
    rows = [{"run_id": run_id, **finding.as_row()} for run_id, findings in by_run.items() for finding in findings]
    lake.save_rows(FINDINGS, rows)


def stored_findings(lake: Lake, run_id: int) -> list[Finding]:
    """None are stored of an older publish, or of one by an earlier release."""
    stored = lake.rows(FINDINGS, run_id)
    found = (Finding(**{field.name: row[field.name] for field in fields(Finding)}) for row in stored)
    return sorted(found, key=lambda finding: (finding.item, finding.key))
