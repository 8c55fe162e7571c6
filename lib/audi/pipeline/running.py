"""A run: open it in the ledger, do its jobs, and publish by writing the ledger last."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

from pyspark.sql import functions as F

from audi import registry
from audi.days import past_day, today
from audi.delta import Lake, on_days
from audi.errors import AudiError, nearest
from audi.feeds import FEED_NAMES
from audi.frames import records
from audi.landing import LandedDay
from audi.ops.ledger import RUNS, Ledger, Run
from audi.ops.records import quarantine
from audi.pipeline import checking
from audi.pipeline.building import Builder, Progress
from audi.pipeline.migrations import migrate
from audi.pipeline.opening import continue_run, find_landed, next_run_id, open_run
from audi.pipeline.planning import quiet_tables
from audi.pipeline.preflight import try_rules
from audi.pipeline.recipe import Recipe
from audi.pipeline.revisions import reached_by_rules
from audi.settings import Settings
from audi.synthetic.authoring import read_rules
from audi.table import DAY, JOBS

ERROR_LENGTH = 1000


@dataclass(frozen=True)
class Report:
    run: Run
    previous: Run | None  # the publish before it
    loaded: list[LandedDay]
    seconds: dict[str, float]
    checks: list[checking.Result]
    quarantined: list[dict[str, Any]]  # of the days loaded: each file with rejects, how many, and one reason

    @property
    def failing(self) -> list[checking.Result]:
        return [result for result in self.checks if result.offending_rows]


def run(
    lake: Lake,
    settings: Settings,
    *,
    first: date | str | None = None,
    last: date | str | None = None,
    jobs: Sequence[str] = JOBS,
    accept_row_loss: bool = False,
    progress: Progress = lambda name, seconds: None,
) -> Report:
    """Load what is new or changed up to `last`, reload from `first` on, and publish. `jobs` does only a part."""
    first, last = past_day(first) if first else None, past_day(last) if last else today()
    if first and first > last:
        raise AudiError(f"--from {first} is after --to {last}")
    recipe = Recipe(settings, read_rules(settings.rules))
    landed = find_landed(lake, settings, last) if jobs[0] == JOBS[0] else None
    if landed is None and not lake.exists(RUNS):
        raise AudiError(f"{lake.place}: no run has begun here; start with the {JOBS[0]} job")
    with lake.writing():
        ledger = Ledger(lake)
        try_rules(ledger, recipe, [files for files in landed or [] if files.day <= last])
        to_read: list[LandedDay] = []
        if landed is None:
            current = continue_run(ledger, recipe, jobs[0])
        else:
            migrate(ledger, settings)
            command = recipe.command("run", *(["--from", first, "--to", last] if first else ["--date", last]))
            current, to_read = open_run(ledger, recipe, command, landed, first, last)
        return _execute(Builder(lake, ledger, current, recipe, to_read, accept_row_loss, progress), jobs)


def withdraw(
    lake: Lake,
    settings: Settings,
    feed: str,
    day: date | str,
    *,
    accept_row_loss: bool = False,
    progress: Progress = lambda name, seconds: None,
) -> Report:
    """Take a feed's day out of the lake, and publish again with the settings and rules of the last publish."""
    feed, day = feed.strip().lower(), past_day(day)
    if feed not in FEED_NAMES:
        raise AudiError(f"no feed is named {feed}; {nearest(feed, FEED_NAMES)}")
    if not lake.exists(RUNS):
        raise AudiError(f"{lake.place}: no lake is here")
    with lake.writing():
        ledger = Ledger(lake)
        if (feed, day) not in ledger.loads:
            raise AudiError(f"{lake.place}: {feed} was never loaded for {day}")
        migrate(ledger, settings)
        load = ledger.loads[feed, day]
        load.is_withdrawn, load.run_id = True, next_run_id(ledger)
        if not ledger.held:
            raise AudiError(f"{lake.place}: {feed} on {day} is all that this lake holds")
        recipe = Recipe.of_run(ledger.last_publish or ledger.runs[-1], settings)
        command = Recipe(Settings(lake=settings.lake, catalog=settings.catalog, engine=settings.engine), ()).command(
            "withdraw", feed, day
        )
        current, _ = open_run(ledger, recipe, command, [], None, day)
        ledger.save_loads()
        return _execute(Builder(lake, ledger, current, recipe, [], accept_row_loss, progress), JOBS)


def _execute(builder: Builder, jobs: Sequence[str]) -> Report:
    lake, ledger, current, previous = builder.lake, builder.ledger, builder.run, builder.ledger.last_publish
    for job in jobs:
        if job == JOBS[-1]:
            _take_rules(builder)
        try:
            if job in current.due_jobs:
                builder.build(job)
        except Exception as error:
            _record_failure(builder, job, error)
            raise
        current.done_jobs.append(job)
    checking.save_results(lake, current.run_id, builder.results)
    if JOBS[-1] in jobs:
        if current.due_jobs:
            current.versions = _versions(ledger)
        current.finished_at = datetime.now(UTC)
        current.outcome = "published" if current.due_jobs else "unchanged"
    ledger.save_runs()
    is_unchanged = current.outcome == "unchanged"
    checks = checking.results_of(lake, previous.run_id) if previous and is_unchanged else builder.results
    quarantined = _quarantined(builder) if "transformed" in set(jobs) & set(current.due_jobs) else []
    return Report(current, previous, builder.to_read, builder.seconds, checks, quarantined)


def _versions(ledger: Ledger) -> dict[str, int]:
    """Each table's version to publish. One that is getting old is renewed first, so that it outlasts the publish."""
    lake, tables = ledger.lake, registry.tables()
    versions = {name: lake.version(table) for name, table in tables.items()}
    for name in quiet_tables(ledger, versions):
        lake.renew(tables[name])
        versions[name] = lake.version(tables[name])
    return versions


def _quarantined(builder: Builder) -> list[dict[str, Any]]:
    loads = [load for load in builder.ledger.held if load.run_id == builder.run.run_id]
    loaded = {(load.feed, load.snapshot_date) for load in loads}
    rejects = builder.lake.read(quarantine).where(on_days(sorted({day for _, day in loaded})))
    files = rejects.groupBy("feed", DAY, "file").agg(F.count("*").alias("records"), F.min("reason").alias("reason"))
    rows = [row for row in records(files) if (row.pop("feed"), row.pop(DAY)) in loaded]
    return sorted(rows, key=lambda row: row["file"])


def _take_rules(builder: Builder) -> None:
    """Only the last job reads the rules, so new rules alone are work for it alone."""
    current, published = builder.run, builder.ledger.last_publish
    vars(current).update(builder.recipe.rules_record())
    if published and published.rules_hash != current.rules_hash:
        current.due_jobs = current.due_jobs or [JOBS[-1]]
        current.rebuilt_tables = sorted({*current.rebuilt_tables, *reached_by_rules()})
        builder.ledger.save_runs()


def _record_failure(builder: Builder, job: str, error: Exception) -> None:
    current = builder.run
    current.outcome, current.failed_job, current.finished_at = "failed", job, datetime.now(UTC)
    current.error = str(error).strip()[:ERROR_LENGTH] or type(error).__name__
    blocked = [error.result] if isinstance(error, checking.BlockedError) else []
    with suppress(Exception):  # if the engine itself is gone, its error is the one to show
        builder.ledger.save_runs()
        checking.save_results(builder.lake, current.run_id, builder.results + blocked)
