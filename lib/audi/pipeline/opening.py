"""The start of a run: what has landed, what is due, and the ledger's record of that."""

import logging
from dataclasses import replace
from datetime import UTC, date, datetime

from pyspark.sql import functions as F

from audi import registry
from audi.delta import Lake
from audi.errors import AudiError
from audi.frames import records
from audi.landing import LARGE_FILE, LandedDay, landed_days
from audi.ops.ledger import RUNS, Ledger, Run
from audi.ops.records import quarantine
from audi.pipeline.planning import plan_loads
from audi.pipeline.recipe import Recipe
from audi.pipeline.revisions import outdated_tables, table_hashes
from audi.settings import Settings
from audi.table import DAY, JOBS

log = logging.getLogger(__name__)


def find_landed(lake: Lake, settings: Settings, last: date) -> list[LandedDay]:
    """A new lake needs something landed. One that has tables to rebuild does not even need the folder."""
    is_new = not lake.exists(RUNS)
    has_folder = settings.landing is not None and settings.landing.exists()
    if not is_new and not has_folder and outdated_tables(Ledger(lake), table_hashes(settings)):
        log.warning("there is no landing folder; only what the lake holds is used")
        return []
    if settings.landing is None:
        raise AudiError("name the landing folder: --landing DIR, or the setting of that name")
    landed = landed_days(settings.landing)
    if not landed:
        nothing = f"{settings.landing}: nothing has landed; expected files like onegraph_inventory/2026-10-01/*.jsonl"
        if is_new:
            raise AudiError(nothing)
        log.warning("%s", nothing)
    elif is_new and (earliest := min(files.day for files in landed)) > last:
        raise AudiError(f"{settings.landing}: nothing has landed up to {last}; the first day is {earliest}")
    return landed


def next_run_id(ledger: Ledger) -> int:
    return ledger.runs[-1].run_id + 1 if ledger.runs else 1


def open_run(
    ledger: Ledger, recipe: Recipe, command: str, landed: list[LandedDay], first: date | None, last: date
) -> tuple[Run, list[LandedDay]]:
    """Enter a new run and its loads in the ledger, before any table changes. Gives the run, and the days to read."""
    record, run_id, published = recipe.settings_record(), next_run_id(ledger), ledger.last_publish
    before = {key: replace(load) for key, load in ledger.loads.items()}
    to_read = plan_loads(ledger, landed, run_id, first=first, last=last, again=_days_that_now_fit(ledger, recipe))
    if not ledger.held:
        raise AudiError(f"{recipe.settings.landing}: nothing has landed up to {last}")
    outdated = outdated_tables(ledger, record["table_hashes"])
    due = {registry.tables()[name].job for name in outdated} | set(JOBS if ledger.loads_since(published) else ())
    if due or published is None or published.settings_hash != record["settings_hash"]:
        due.add(JOBS[-1])  # it runs the checks, and publishes
    current = Run(
        run_id=run_id,
        as_of=ledger.as_of,
        started_at=datetime.now(UTC),
        due_jobs=[job for job in JOBS if job in due],
        rebuilt_tables=sorted(outdated),
        command=command,
        row_counts=dict(published.row_counts) if published else {},
        **record,
        **recipe.rules_record(),
    )
    for earlier in ledger.runs:
        if earlier.outcome == "running":
            earlier.outcome = "interrupted"
    ledger.runs.append(current)
    if current.due_jobs:
        ledger.save_runs()
    if ledger.loads != before:
        ledger.save_loads()
    return current, to_read


def _days_that_now_fit(ledger: Ledger, recipe: Recipe) -> set[tuple[str, date]]:
    """Raw holds no text of a file that was too large. So a higher limit is the one change that needs the files."""
    published = ledger.last_publish
    if published is None or recipe.settings.max_file_megabytes <= Recipe.of_run(published).settings.max_file_megabytes:
        return set()
    rejects = ledger.lake.read(quarantine, published.versions[quarantine.name])
    too_large = rejects.where(F.col("reason").startswith(LARGE_FILE))
    return {(row["feed"], row[DAY]) for row in records(too_large.select("feed", DAY))}


def continue_run(ledger: Ledger, recipe: Recipe, job: str) -> Run:
    """The run that an earlier job left open. With none, a later job may open one that has nothing to load."""
    earlier_jobs = list(JOBS[: JOBS.index(job)])
    if not ledger.runs:
        raise AudiError(f"{ledger.lake.place}: no run has begun here; start with the {JOBS[0]} job")
    current = ledger.runs[-1]
    record, restart = recipe.settings_record(), f"start again with the {JOBS[0]} job"
    if current.settings_hash != record["settings_hash"]:
        raise AudiError(f"the settings differ from those of run {current.run_id}; {restart}")
    if current.table_hashes != record["table_hashes"]:
        raise AudiError(f"the tables were revised since run {current.run_id} began; {restart}")
    if current.is_finished:
        current, _ = open_run(ledger, recipe, recipe.command("run", "--job", job), [], None, current.as_of)
    elif missing := [earlier for earlier in earlier_jobs if earlier not in current.done_jobs]:
        raise AudiError(f"run {current.run_id} has not done the {missing[0]} job, which comes before {job}")
    current.outcome, current.done_jobs = "running", earlier_jobs
    current.failed_job = current.error = current.finished_at = None
    return current
