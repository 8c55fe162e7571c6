"""Brings the tables of one job up to date, side by side where none waits for another."""

import time
from collections.abc import Callable
from functools import partial

from audi.engine.parallel import in_parallel
from audi.loading.screening import screened_tables
from audi.pipeline import alerting, by_day, by_vehicle, guarding, planning, whole
from audi.pipeline.work import Work
from audi.tables import registry
from audi.tables.declaration import JOBS, Table

SCREEN = "screen"

# Each brings one table up to date, and says whether there was anything to do.
UPDATES = {"by day": by_day.update, "whole": whole.update, "by vehicle": by_vehicle.update}


def build(work: Work, job: str) -> None:
    """Update each table after its inputs. The last job also runs the advisory checks."""
    _renew_quiet_tables(work)
    tables = {name: table for name, table in registry.tables().items() if table.job == job}
    steps: dict[str, Callable[[], None]] = {name: partial(_update, work, table) for name, table in tables.items()}
    needs = {name: set(table.inputs) & tables.keys() for name, table in tables.items()}
    for name, (step, inputs) in (alerting.steps(work, tables) if job == JOBS[-1] else {}).items():
        steps[name], needs[name] = partial(_timed, work, name, step), inputs

    # Days that are not believed must leave the sightings before anything reads them.
    if screened := {table.name for table in screened_tables()} & tables.keys():
        needs = {name: inputs | {SCREEN} if inputs & screened else inputs for name, inputs in needs.items()}
        steps[SCREEN], needs[SCREEN] = partial(by_day.screen, work), screened

    in_parallel(needs, lambda name: steps[name]())
    if job == JOBS[0]:
        by_day.end_outdated_withdrawals(work)


def _update(work: Work, table: Table) -> None:
    start = time.perf_counter()
    if UPDATES[table.upkeep](work, table):
        work.record_version(table)
        _report(work, table.name, start)
    elif work.ledger.pending:
        work.progress(table.name, 0.0)
    work.results.extend(guarding.passes(table))


def _timed(work: Work, name: str, step: Callable[[], None]) -> None:
    start = time.perf_counter()
    step()
    _report(work, name, start)


def _report(work: Work, name: str, start: float) -> None:
    work.seconds[name] = time.perf_counter() - start
    work.progress(name, work.seconds[name])


def _renew_quiet_tables(work: Work) -> None:
    """A version that is getting old is committed again, so that it outlasts the publish that names it."""
    for name in planning.quiet_tables(work.ledger, work.versions):
        work.lake.renew(registry.tables()[name])
        work.record_version(registry.tables()[name])
