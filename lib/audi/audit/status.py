"""How the lake is doing: its last publish, a run that did not end well, and what the feeds left wanting."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from audi.audit.facts import changes
from audi.config.days import today
from audi.config.feeds import FEED_NAMES
from audi.config.settings import Settings
from audi.domain.rows import days_since, first_rows
from audi.engine.arrow import frame, records
from audi.lake.delta import Lake
from audi.lake.ledger import Ledger, Run
from audi.lake.publish import Publish, ledger_of
from audi.lake.results import results_of
from audi.loading.notices import notices
from audi.ops.records import stale_feeds
from audi.tables.declaration import DAY, JOBS

DDL = "section string, item string, state string, is_ok boolean, day date, count bigint, detail string, remedy string"
RESUME = "resume with"


@dataclass(frozen=True)
class Finding:
    section: str
    item: str
    state: str
    is_ok: bool
    day: date | None = None
    count: int | None = None
    detail: str | None = None
    remedy: str | None = None


def status(lake: Lake, settings: Settings | None = None) -> list[Finding]:
    """`settings` gives the engine that the commands in the findings name."""
    place = {"lake": lake.place} if isinstance(lake.place, Path) else {"catalog": lake.place}
    settings = settings or Settings.model_validate(place)
    ledger, has_writer = _ledger_and_writer(lake)
    findings = [
        _last_publish(ledger),
        *_last_run(ledger, has_writer),
        *_loads(ledger, has_writer, settings),
        *_checks(ledger),
    ]
    if ledger.last_publish:
        publish = Publish.find(ledger)
        with ThreadPoolExecutor() as pool:
            for found in pool.map(lambda look: list(look(publish)), (_feeds, _dealers, _quarantine)):
                findings += found
    return findings


def as_frame(lake: Lake, findings: list[Finding]) -> DataFrame:
    return frame(lake.spark, DDL, [asdict(finding) for finding in findings])


def _ledger_and_writer(lake: Lake) -> tuple[Ledger, bool]:
    ledger = ledger_of(lake)
    if not ledger.runs or ledger.runs[-1].outcome != "running":
        return ledger, False
    has_writer = lake.has_writer()
    return ledger if has_writer else Ledger(lake), has_writer  # it may have ended well in between


def _last_publish(ledger: Ledger) -> Finding:
    if (run := ledger.last_publish) is None:
        return Finding("runs", "last publish", "none yet", False)
    age = (today() - run.as_of).days
    is_recent = age <= Publish(ledger, run).recipe.settings.stale_after_days
    detail = f"run {run.run_id}, finished {run.finished_at:%Y-%m-%d %H:%M} UTC; age in days: {age}"
    return Finding("runs", "last publish", "published" if is_recent else "old", is_recent, run.as_of, detail=detail)


def _last_run(ledger: Ledger, has_writer: bool) -> Iterator[Finding]:
    if not ledger.runs or (run := ledger.runs[-1]).outcome == "published":
        return
    state, is_ok, detail = _fate(run, has_writer)
    yield Finding("runs", f"run {run.run_id}", state, is_ok, run.as_of, detail=detail)
    if not is_ok:
        yield Finding("runs", RESUME, "command", False, detail=run.command)


def _fate(run: Run, has_writer: bool) -> tuple[str, bool, str]:
    started = f"started {run.started_at:%Y-%m-%d %H:%M} UTC"
    if run.outcome == "unchanged":
        return "unchanged", True, f"{started}, and found nothing new"
    if run.outcome == "failed":
        return "failed", False, f"in the {run.failed_job} job: {run.error}"
    if has_writer:
        return "running", True, f"{started}, and holds the lock"
    if run.done_jobs:
        following = JOBS[len(run.done_jobs)]
        return "stopped", False, f"{started}; the {following} job has not begun, or was killed"
    return "killed", False, f"{started}, and no process is writing now"


def _loads(ledger: Ledger, is_running: bool, settings: Settings) -> Iterator[Finding]:
    for feed in sorted({load.feed for load in ledger.pending}):
        days = [load.snapshot_date for load in ledger.pending if load.feed == feed]
        yield Finding("loads", feed, "not yet published", is_running, max(days), len(days), f"days from {min(days)}")
    for one in notices(ledger, settings):
        yield Finding("loads", one.feed, one.state, not one.needs_attention, one.day, None, one.reason, one.remedy)


def _checks(ledger: Ledger) -> Iterator[Finding]:
    """The failures of the last publish, and whatever blocked the run after it."""
    if not ledger.runs:
        return
    published, last = ledger.last_publish, ledger.runs[-1]
    results = results_of(ledger.lake, published.run_id) if published else []
    if last.outcome == "failed":
        results += [r for r in results_of(ledger.lake, last.run_id) if r.is_blocking and r.offending_rows]
    for result in results:
        if result.error:
            yield Finding("checks", result.check_name, "could not run", False, detail=result.error)
        elif result.offending_rows:
            state = "blocked" if result.is_blocking else "failing"
            sample = json.loads(result.samples[0])
            detail = f"{result.table_name}, such as {changes({}, sample, sample) or 'a null key'}"
            yield Finding("checks", result.check_name, state, False, count=result.offending_rows, detail=detail)
    if passed := sum(not result.has_failed for result in results):
        yield Finding("checks", "all others" if passed < len(results) else "all", "passed", True, count=passed)


def _feeds(publish: Publish) -> Iterator[Finding]:
    days = publish.read("ops.feed_days")
    stale = stale_feeds(days, **publish.context).select("feed", F.lit(True).alias("is_stale"))
    latest = first_rows(days.drop("filled"), ["feed"], F.desc(F.col("records") > F.col("rejected")), F.desc(DAY))
    found = {row["feed"]: row for row in records(latest.join(stale, "feed", "left"))}
    for feed in FEED_NAMES:
        if (row := found.get(feed)) is None:
            yield Finding("feeds", feed, "no records", False)
            continue
        behind = (publish.run.as_of - row[DAY]).days
        state, readable = "stale" if row["is_stale"] else "fresh", row["records"] - row["rejected"]
        detail = f"days behind the publish: {behind}" if behind > 0 else None
        yield Finding("feeds", feed, state, not row["is_stale"], row[DAY], readable, detail)


def _dealers(publish: Publish) -> Iterator[Finding]:
    """Dealers that a source did not look at on its own latest day. No sale is inferred there meanwhile."""
    is_recent = days_since(DAY, publish.run.as_of) < publish.recipe.settings.window_days
    looks = publish.read("ops.looks").where(is_recent)
    latest = first_rows(looks, ["source", "dealer_id"], F.desc(DAY), F.desc("is_look"))
    dated = latest.withColumn("is_silent", F.col(DAY) < F.max(DAY).over(Window.partitionBy("source")))
    dark = dated.where(F.col("dealer_id").isNotNull() & (F.col("is_silent") | ~F.col("is_look")))
    named = dark.join(publish.read("consolidated.dealers").select("dealer_id", "name"), "dealer_id", "left")
    for row in sorted(records(named), key=lambda row: (row["source"], row["dealer_id"])):
        state = "silent" if row["is_silent"] else row["verdict"]
        about = "no sighting after that day" if row["is_silent"] else f"baseline {row['baseline'] or 'unknown'}"
        detail = f"{row['name'] or 'not in the directory'}: {about}"
        yield Finding(
            "dealers", f"{row['source']} {row['dealer_id']}", state, False, row[DAY], row["sightings"], detail
        )


def _quarantine(publish: Publish) -> Iterator[Finding]:
    """Each feed's latest day with rejects. It needs attention if the last publish brought it."""
    rejects = publish.read("ops.quarantine").withColumns(
        {
            "on_day": F.count("*").over(Window.partitionBy("feed", DAY)),
            "in_all": F.count("*").over(Window.partitionBy("feed")),
        }
    )
    latest = first_rows(rejects, ["feed"], F.desc(DAY), "file", "line_number", "position")
    before = next(reversed(publish.ledger.publishes[:-1]), None)
    brought = {(load.feed, load.snapshot_date) for load in publish.ledger.loads_since(before)}
    for row in sorted(records(latest), key=lambda row: row["feed"]):
        is_new = (row["feed"], row[DAY]) in brought
        detail = f"such as {row['file']} line {row['line_number']}: {row['reason']}; on all days: {row['in_all']}"
        yield Finding(
            "quarantine", row["feed"], "new" if is_new else "earlier", not is_new, row[DAY], row["on_day"], detail
        )
