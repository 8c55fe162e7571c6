"""The start of a run: what has landed, what is due, and the ledger's record of that."""

import logging
from collections.abc import Sequence
from datetime import UTC, date, datetime
from pathlib import Path

from audi.config.feeds import INVENTORY_FEEDS
from audi.config.settings import Settings
from audi.errors import AudiError
from audi.lake.delta import FORMAT_VERSION
from audi.lake.ledger import Ledger, Run
from audi.lake.recipe import Recipe, command_line
from audi.landing.listing import LandedDay, landed_days
from audi.loading.intake import Intake, LoadRequest, plan_intake
from audi.loading.rejects import days_with_too_large_a_file
from audi.pipeline.planning import outdated_tables
from audi.tables import registry
from audi.tables.declaration import JOBS
from audi.tables.hashes import table_hashes

log = logging.getLogger(__name__)


def find_landed(settings: Settings, last: date, *, is_new_lake: bool) -> list[LandedDay] | None:
    """A new lake needs something landed. For any other, None means that there is no landing folder."""
    if not is_new_lake and not (settings.landing and settings.landing.exists()):
        return None
    landed = landed_days(_landing(settings))
    if not landed:
        nothing = f"{settings.landing}: nothing has landed; expected files like onegraph_inventory/2026-10-01/*.jsonl"
        if is_new_lake:
            raise AudiError(nothing)
        log.warning("%s", nothing)
    elif is_new_lake and (earliest := min(files.day for files in landed)) > last:
        raise AudiError(f"{settings.landing}: nothing has landed up to {last}; the first day is {earliest}")
    return landed


def request_for(
    ledger: Ledger, recipe: Recipe, landed: Sequence[LandedDay] | None, first: date | None, last: date
) -> LoadRequest:
    """What `audi run` looks at. With no landing folder, a lake must have work of its own."""
    if landed is None:
        if not _has_own_work(ledger, recipe):
            landed_days(_landing(recipe.settings))  # it says what is wrong with the folder
        log.warning("there is no landing folder; only what the lake holds is used")
        return LoadRequest()
    present = {files.key for files in landed}
    refused = [load for load in ledger.loads.values() if load.refusals]
    for load in refused:
        if load.key not in present:
            load.refusals, load.fingerprint, load.stamp = [], None, None
    doubted = _days_that_now_fit(ledger, recipe)
    if refused and ledger.runs[-1].settings_hash != recipe.settings_record()["settings_hash"]:
        doubted |= {load.key for load in refused}  # a corrected field path can find the records that seemed lost
    looked_at = [files for files in landed if files.day <= last or files.key in doubted]
    return LoadRequest(looked_at, {files.key for files in looked_at if first and first <= files.day <= last}, doubted)


def open_run(ledger: Ledger, recipe: Recipe, command: str, request: LoadRequest) -> tuple[Run, list[Intake]]:
    """Enter a new run and its loads in the ledger, before any table changes. Gives the run, and what it takes in."""
    published = ledger.last_publish
    intakes = plan_intake(ledger, request, recipe.settings, ledger.next_run_id)
    if not ledger.held:
        raise AudiError(f"{ledger.lake.place}: holds no day, and none has landed for this run")
    current = Run(
        run_id=ledger.next_run_id,
        as_of=ledger.as_of,
        started_at=datetime.now(UTC),
        due_jobs=_due_jobs(ledger, recipe),
        rebuilt_tables=sorted(outdated_tables(ledger, table_hashes(recipe.settings))),
        command=command,
        row_counts=dict(published.row_counts) if published else {},
        **recipe.settings_record(),
        **recipe.rules_record(),
    )
    if published and current.rebuilt_tables:
        first, *others = (name for name in registry.tables() if name in current.rebuilt_tables)
        named = f"{first} and {len(others)} more" if others else first
        current.rebuild_reasons.append(f"{named}: a revision or a setting changed, or such a rebuild was cut short")
    for earlier in ledger.runs:
        if earlier.outcome == "running":
            earlier.outcome = "interrupted"
    ledger.runs.append(current)
    if current.due_jobs:
        ledger.save_runs()
    ledger.save_loads()
    return current, intakes


def continue_run(ledger: Ledger, recipe: Recipe, job: str) -> Run:
    """The run that an earlier job left open. With none, a later job may open one that has nothing to load."""
    earlier_jobs = list(JOBS[: JOBS.index(job)])
    if not ledger.runs:
        raise AudiError(f"{ledger.lake.place}: no run has begun here; start with the {JOBS[0]} job")
    current = ledger.runs[-1]
    record, restart = recipe.settings_record(), f"start again with the {JOBS[0]} job"
    if current.format_version != FORMAT_VERSION:
        raise AudiError(f"{ledger.lake.place}: the lake has yet to be upgraded; {restart}")
    if current.settings_hash != record["settings_hash"]:
        raise AudiError(f"the settings differ from those of run {current.run_id}; {restart}")
    if current.table_hashes != record["table_hashes"]:
        raise AudiError(f"the tables were revised since run {current.run_id} began; {restart}")
    if current.is_finished:
        command = command_line(recipe.settings, "run", "--job", job, *recipe.flags(current))
        current, _ = open_run(ledger, recipe, command, LoadRequest())
    elif missing := [earlier for earlier in earlier_jobs if earlier not in current.done_jobs]:
        raise AudiError(f"run {current.run_id} has not done the {missing[0]} job, which comes before {job}")
    current.outcome, current.done_jobs = "running", earlier_jobs
    current.failed_job = current.error = current.finished_at = None
    return current


def _landing(settings: Settings) -> Path:
    if settings.landing is None:
        raise AudiError("name the landing folder: --landing DIR, or the setting of that name")
    return settings.landing


def _due_jobs(ledger: Ledger, recipe: Recipe) -> list[str]:
    record, published = recipe.settings_record(), ledger.last_publish
    due = {registry.tables()[name].job for name in outdated_tables(ledger, record["table_hashes"])}
    if ledger.pending:
        due.update(JOBS)
    if any(load.profile is None and load.feed in INVENTORY_FEEDS for load in ledger.held):
        due.add("transformed")  # it screens the days
    if due or published is None or published.settings_hash != record["settings_hash"]:
        due.add(JOBS[-1])  # it runs the checks, and publishes
    return [job for job in JOBS if job in due]


def _has_own_work(ledger: Ledger, recipe: Recipe) -> bool:
    published = ledger.last_publish
    return (
        not published or published.rules_hash != recipe.rules_record()["rules_hash"] or any(_due_jobs(ledger, recipe))
    )


def _days_that_now_fit(ledger: Ledger, recipe: Recipe) -> set[tuple[str, date]]:
    """Raw holds no text of a file that was too large. So a higher limit is the one change that needs the files."""
    published = ledger.last_publish
    if published is None or recipe.settings.max_file_megabytes <= Recipe.of_run(published).settings.max_file_megabytes:
        return set()
    return days_with_too_large_a_file(ledger.lake, published)
