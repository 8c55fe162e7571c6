"""Findings on the runs themselves. They go by the ledger and the calendar, so no publish stores them."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta

from audi.alerts.recent import ONEGRAPH
from audi.alerts.results import findings_in
from audi.lake.findings import NEW, ONGOING, Finding
from audi.lake.ledger import Ledger, Run
from audi.lake.publish import Publish
from audi.lake.results import results_of
from audi.tables.declaration import JOBS, PAGE

RESUME = "resume with"
OLD_PUBLISH, UNFINISHED_RUN = "old_publish", "unfinished_run"


def last_publish(ledger: Ledger, morning: date) -> Finding:
    if (run := ledger.last_publish) is None:
        detail = "no run has published yet"
        return Finding("runs", "last publish", "none yet", PAGE, detail=detail, check_name=OLD_PUBLISH, trend=NEW)
    age, limit = (morning - run.as_of).days, Publish(ledger, run).recipe.settings.stale_after_days
    detail = f"run {run.run_id}, finished {run.finished_at:%Y-%m-%d %H:%M} UTC; age in days: {age}"
    # A day of OneGraph's stock cannot be fetched later, so where it lands daily, one whole day without it is too many.
    if all((ONEGRAPH, run.as_of - timedelta(days)) in ledger.loads for days in range(3)):
        limit = min(limit, 1)
    found = Finding("runs", "last publish", "published", None, run.as_of, detail=detail, check_name=OLD_PUBLISH)
    if age <= limit:
        return found
    since, detail = run.as_of + timedelta(limit + 1), f"no stock is published for the days after {run.as_of}; {detail}"
    trend = NEW if since == morning else ONGOING
    return replace(found, state="old", severity=PAGE, detail=detail, trend=trend, since=since)


def last_run(ledger: Ledger, has_writer: bool) -> Iterator[Finding]:
    """A run after the last publish: its fate, the days that it left pending, what blocked it, and how to resume it."""
    if not ledger.runs or (run := ledger.runs[-1]).outcome == "published":
        return
    state, is_well, detail = _fate(run, has_writer)
    found = [Finding("runs", f"run {run.run_id}", state, None, run.as_of, detail=f"run {run.run_id} {detail}")]
    for feed in sorted({load.feed for load in ledger.pending}):
        days = [load.snapshot_date for load in ledger.pending if load.feed == feed]
        detail = f"days from {min(days)} are not yet published"
        found.append(Finding("loads", feed, "not yet published", None, max(days), len(days), detail, subject=feed))
    if is_well:
        yield from found
        return
    found.append(Finding("runs", RESUME, "command", detail=run.command))
    if run.outcome == "failed":
        found += findings_in(result for result in results_of(ledger.lake, run.run_id) if result.is_blocking)
    trend = ONGOING if len(ledger.runs) > 1 and not ledger.runs[-2].is_finished else NEW
    yield from (replace(f, severity=PAGE, check_name=f.check_name or UNFINISHED_RUN, trend=trend) for f in found)


def _fate(run: Run, has_writer: bool) -> tuple[str, bool, str]:
    started = f"started {run.started_at:%Y-%m-%d %H:%M} UTC"
    if run.outcome == "unchanged":
        return "unchanged", True, f"{started}, and found nothing new"
    if run.outcome == "failed":
        return "failed", False, f"failed in the {run.failed_job} job: {run.error}"
    if has_writer:
        return "running", True, f"{started}, and holds the lock"
    if run.done_jobs:
        following = JOBS[len(run.done_jobs)]
        return "stopped", False, f"{started}; the {following} job has not begun, or was killed"
    return "killed", False, f"{started}, and was killed: no process is writing now"
