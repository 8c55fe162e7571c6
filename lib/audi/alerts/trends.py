"""Whether a finding is news, and whether a person already knows of it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date

from audi.alerts.results import COULD_NOT_RUN
from audi.config.acknowledgements import Acknowledgement
from audi.errors import nearest
from audi.lake.findings import CLEARED, NEW, ONGOING, Finding
from audi.tables.declaration import NOTE, SEVERITIES, WARNING


def with_trends(
    now: Sequence[Finding], before: Sequence[Finding], as_of: date, *, is_later_publish: bool = True
) -> list[Finding]:
    """Mark each finding as new or ongoing, and add those that have cleared. One that got worse is new again.

    Without `is_later_publish`, both are of one publish, and what is still so keeps the trend that it had.
    """
    earlier = {finding.key: finding for finding in before if finding.is_open}
    found = []
    for finding in now:
        if finding.severity is None:
            found.append(finding)
        elif (was := earlier.get(finding.key)) is None:
            found.append(replace(finding, trend=NEW, since=as_of))
        else:
            is_worse = rank(finding) < rank(was)
            trend = NEW if is_worse else ONGOING if is_later_publish else was.trend
            found.append(replace(finding, trend=trend, since=was.since or as_of))
    keys = {finding.key for finding in now if finding.severity}
    blind = {finding.check_name for finding in now if finding.state == COULD_NOT_RUN}
    for was in before:
        if was.key not in keys and (was.is_open or (was.trend == CLEARED and not is_later_publish)):
            cleared = replace(was, state=CLEARED, trend=CLEARED, remedy=None, acknowledged=None)
            found.append(replace(was, trend=ONGOING) if was.check_name in blind else cleared)
    return found


def rank(finding: Finding) -> int:
    """Lowest for a page, and highest for a row that says that all is well."""
    return SEVERITIES.index(finding.severity) if finding.severity else len(SEVERITIES)


def acknowledged(findings: Iterable[Finding], entries: Sequence[Acknowledgement], day: date) -> list[Finding]:
    """Mark the findings that an acknowledgement covers on a day, and no others."""

    def word(finding: Finding) -> str | None:
        covering = (entry for entry in entries if finding.is_open and day <= entry.until and entry.covers(*finding.key))
        return next((f"until {entry.until}: {entry.reason}" for entry in covering), None)

    return [replace(finding, acknowledged=word(finding)) for finding in findings]


def idle_acknowledgements(
    findings: Sequence[Finding], entries: Iterable[Acknowledgement], day: date, known: Collection[str]
) -> Iterator[Finding]:
    """Those that silence nothing, and why: a slip of the pen must not pass for an acknowledgement."""
    for entry in entries:
        severity = NOTE
        if entry.check not in known:
            severity, state, detail = WARNING, "unknown check", f"no check has that name; {nearest(entry.check, known)}"
        elif entry.until < day:
            state, detail = "ended", f"it ended on {entry.until}"
        elif not any(finding.is_open and entry.covers(*finding.key) for finding in findings):
            state, detail = "unused", "it matches no finding"
        else:
            continue
        subject, detail = f"{entry.check} {entry.subject}".strip(), f"in the settings file, {detail}"
        yield Finding(
            "settings", entry.check, state, severity, entry.until, None, detail, None, "acknowledged", subject
        )
