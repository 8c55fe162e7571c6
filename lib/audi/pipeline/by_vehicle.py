"""Tables that are kept by vehicle: only the weeks that hold a vehicle in need of work are derived, and replaced.

Each such table is partitioned by the week in which a vehicle was last listed, so a car that sold long ago lies in files
that no run writes again. A week needs work when it did in an input, or when a change to another input reaches a vehicle
of it.
"""

from datetime import date

from pyspark.sql import DataFrame

from audi.lake.weeks import Weeks, joined, only, weeks_of
from audi.pipeline import folding
from audi.pipeline.guarding import write_guarded
from audi.pipeline.work import STRAYED, Work
from audi.tables import registry
from audi.tables.declaration import AS_OF, Table


def update(work: Work, table: Table) -> bool:
    if table.folding:
        return folding.update(work, table)
    weeks = _due_weeks(work, table)
    if weeks == []:
        return False
    work.prepare(table)
    inputs = [only(weeks, work.read(name)) if _is_by_vehicle(name) else work.read(name) for name in table.inputs]
    write_guarded(work, table, table(*inputs, **work.context), weeks)
    work.run.derived_weeks[table.name] = weeks
    return True


def _due_weeks(work: Work, table: Table) -> Weeks:
    """Those that its inputs kept by vehicle just derived, and those that a change to its other inputs reaches."""
    if work.is_rebuilt(table):
        return None
    inherited = joined(work.run.derived_weeks.get(name, []) for name in table.inputs)
    if inherited is None:
        return None
    changed = [name for name in work.changed_inputs(table) if not _is_by_vehicle(name)]
    if reason := _why_all(work, table, changed):
        work.say_why_rebuilt(table, reason)
        return None
    return joined([inherited, _reached_weeks(work, table, changed)])


def _why_all(work: Work, table: Table, changed: list[str]) -> str | None:
    """The reason, if there is one, why no stored week can be trusted."""
    last = work.ledger.last_publish
    if work.has_strayed(table):
        return STRAYED
    if AS_OF in changed and last and work.run.as_of < last.as_of:
        return "the as-of day went back"
    return next((f"{name} changed" for name in changed if name not in table.reached_by), None)


def _reached_weeks(work: Work, table: Table, changed: list[str]) -> list[date]:
    """Ask the table which of its stored rows each change reaches, in one query."""
    reached = [
        table.apply(reach, work.read(table.name), *_before_and_after(work, name), **work.context)
        for name in changed
        if (reach := table.reached_by[name])
    ]
    return weeks_of(*reached)


def _before_and_after(work: Work, name: str) -> tuple[DataFrame, DataFrame] | tuple[date, date]:
    last = work.ledger.last_publish
    assert last
    if name == AS_OF:
        return last.as_of, work.run.as_of
    return work.lake.read(registry.tables()[name], last.versions[name]), work.read(name)


def _is_by_vehicle(name: str) -> bool:
    return name != AS_OF and registry.tables()[name].upkeep == "by vehicle"
