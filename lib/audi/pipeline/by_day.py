"""Tables that are kept by day: each day that changed since the last publish is derived again, and replaced."""

from datetime import date

from pyspark.sql import DataFrame

from audi.config.feeds import FEED_NAMES
from audi.engine.arrow import frame
from audi.lake.delta import on_days
from audi.lake.loads import Load, batches
from audi.loading import screening, withdrawing
from audi.loading.intake import take_in
from audi.pipeline.work import Work, loads_of
from audi.tables import registry
from audi.tables.declaration import JOBS, Table


def update(work: Work, table: Table) -> bool:
    loads = _due_loads(work, table)
    if not loads and not work.is_rebuilt(table):
        return False
    work.prepare(table)
    if table.inputs:
        _replace_days(work, table, loads)
    else:
        take_in(work.lake, table, work.intakes, loads, work.recipe.settings)
    return True


def screen(work: Work) -> None:
    """Judge the days of each inventory feed, and leave only those that are believed in its sightings."""
    for table in screening.screened_tables():
        decoded = _due_loads(work, table)
        flipped = screening.screen(loads_of(table, work.ledger.loads.values()), decoded, work.read(table.name))
        undecoded = [load for load in flipped if load not in decoded]
        for load in flipped:
            if load not in work.ledger.pending:
                load.mark(work.run.run_id, "was set aside" if load.set_aside else "is no longer set aside")
        if flipped:
            _save_loads(work)  # first, so that a kill leaves them pending
        if leaving := [load.snapshot_date for load in decoded + undecoded if load.set_aside]:
            work.lake.replace(table, frame(work.lake.spark, table.ddl, []), leaving)
        _replace_days(work, table, [load for load in undecoded if not load.set_aside])
        if leaving or undecoded:
            work.record_version(table)
    _save_loads(work)


def end_outdated_withdrawals(work: Work) -> None:
    """After raw was written: a withdrawal ends when the file that it named is replaced."""
    for feed in FEED_NAMES:
        loads = [load for load in work.ledger.pending if load.feed == feed]
        withdrawing.end_outdated_withdrawals(work.lake, feed, loads, [day for day in work.landed if day.feed == feed])
    _save_loads(work)


def _due_loads(work: Work, table: Table) -> list[Load]:
    """A raw table is never rebuilt: it is the record of what landed."""
    takes_every_day = table.inputs and work.is_rebuilt(table)
    return loads_of(table, work.ledger.loads.values() if takes_every_day else work.ledger.pending)


def _replace_days(work: Work, table: Table, loads: list[Load]) -> None:
    for days in batches(loads, work.recipe.settings.batch_megabytes):
        inputs = [_rows_on(work, name, days) for name in table.inputs]
        work.lake.replace(table, table(*inputs, **work.context), days)


def _rows_on(work: Work, name: str, days: list[date]) -> DataFrame:
    rows = work.read(name).where(on_days(days))
    return rows if registry.tables()[name].inputs else work.lake.engine.in_long_tasks(rows)


def _save_loads(work: Work) -> None:
    """A day that came or went can move the as-of day, and gives every job work."""
    work.ledger.save_loads()
    work.run.as_of = work.ledger.as_of
    if work.ledger.pending:
        work.run.due_jobs = list(JOBS)
