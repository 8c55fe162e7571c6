"""A run: open it in the ledger, do its jobs, and publish by writing the ledger last."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime

from audi.config.days import past_day, today
from audi.config.settings import Settings
from audi.engine.parallel import Progress
from audi.errors import AudiError
from audi.lake.delta import Lake
from audi.lake.ledger import RUNS, Ledger
from audi.lake.loads import day_changes
from audi.lake.migrations import migrate
from audi.lake.recipe import Recipe, command_line
from audi.lake.results import ERROR_LENGTH, save_results
from audi.loading.notices import future_days
from audi.loading.preflight import try_rules
from audi.pipeline import building, checking
from audi.pipeline.opening import continue_run, find_landed, open_run, request_for
from audi.pipeline.summary import RunReport, summarize
from audi.pipeline.work import Work
from audi.synthetic.authoring import read_rules
from audi.tables import registry
from audi.tables.declaration import JOBS
from audi.tables.hashes import reached_by_rules


def run(
    lake: Lake,
    settings: Settings,
    *,
    first: date | str | None = None,
    last: date | str | None = None,
    jobs: Sequence[str] = JOBS,
    no_rules: bool = False,
    default_settings: bool = False,
    accept_row_loss: bool = False,
    progress: Progress = lambda name, seconds: None,
) -> RunReport:
    """Load what is new or changed up to `last`, reload from `first` on, and publish. `jobs` does only a part."""
    first, last = past_day(first) if first else None, past_day(last) if last else today()
    if first and first > last:
        raise AudiError(f"--from {first} is after --to {last}")
    rules = () if no_rules else read_rules(settings.rules) if settings.rules else None
    opens, is_new_lake = jobs[0] == JOBS[0], not lake.exists(RUNS)
    if is_new_lake and not opens:
        raise AudiError(f"{lake.place}: no run has begun here; start with the {JOBS[0]} job")
    landed = find_landed(settings, last, is_new_lake=is_new_lake) if opens else None
    with lake.writing():
        lake.engine.start()
        ledger = Ledger(lake)
        earlier = (ledger.last_publish if opens else None) or next(reversed(ledger.runs), None)
        remembered = Recipe.following(earlier, settings, default_settings=default_settings)
        if remembered.rules and rules == () and not no_rules:
            raise AudiError(f"{settings.rules}: holds no rule file, and the lake has rules; --no-rules drops them")
        recipe = remembered.with_rules(rules)
        try_rules(ledger, recipe, [files for files in landed or [] if files.day <= last])
        if opens:
            migrate(ledger, recipe.settings)
            days = ["--from", first, "--to", last] if first else ["--date", last]
            command = command_line(settings, "run", *days, *recipe.flags(earlier))
            request = request_for(ledger, recipe, landed, first, last)
            current, intakes = open_run(ledger, recipe, command, request)
            work = Work(ledger, current, recipe, request.landed, intakes, accept_row_loss, progress)
        else:
            current = continue_run(ledger, recipe, jobs[0])
            work = Work(ledger, current, recipe, accept_row_loss=accept_row_loss, progress=progress)
        report = execute(work, jobs, last)
    given = Recipe.following(None, settings).overrides
    return replace(
        report,
        remembered={name: value for name, value in recipe.overrides.items() if name not in given},
        notices=future_days(landed or []) + report.notices,
    )


def execute(work: Work, jobs: Sequence[str] = JOBS, morning: date | None = None) -> RunReport:
    """Do some jobs of an open run. The last one publishes. `morning` is the day that the run was asked for."""
    ledger, current, previous = work.ledger, work.run, work.ledger.last_publish
    for job in jobs:
        if job == JOBS[-1]:
            _take_rules(work)
        try:
            if job in current.due_jobs:
                building.build(work, job)
        except Exception as error:
            _record_failure(work, job, error)
            raise
        current.done_jobs.append(job)
    save_results(ledger.lake, current.run_id, work.results)
    if JOBS[-1] in jobs:
        if current.due_jobs:
            known, tables = work.versions, registry.tables().items()
            current.versions = {name: known[name] if name in known else ledger.lake.version(t) for name, t in tables}
            current.watermarks = ledger.watermarks
            current.day_changes = day_changes(ledger.pending, previous.as_of if previous else date.min)
        current.finished_at = datetime.now(UTC)
        current.outcome = "published" if current.due_jobs else "unchanged"
    ledger.save_runs()
    return summarize(work, previous, jobs, morning or today())


def _take_rules(work: Work) -> None:
    """Only the last job reads the rules, so new rules alone are work for it alone."""
    current, published = work.run, work.ledger.last_publish
    vars(current).update(work.recipe.rules_record())
    if published and published.rules_hash != current.rules_hash:
        current.due_jobs = current.due_jobs or [JOBS[-1]]
        current.rebuilt_tables = sorted({*current.rebuilt_tables, *reached_by_rules()})
        work.ledger.save_runs()


def _record_failure(work: Work, job: str, error: Exception) -> None:
    current = work.run
    current.outcome, current.failed_job, current.finished_at = "failed", job, datetime.now(UTC)
    current.error = str(error).strip()[:ERROR_LENGTH] or type(error).__name__
    blocked = [error.result] if isinstance(error, checking.BlockedError) else []
    with suppress(Exception):  # if the engine itself is gone, its error is the one to show
        work.ledger.save_runs()
        save_results(work.lake, current.run_id, work.results + blocked)
