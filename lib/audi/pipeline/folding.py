"""Folds new days into a record by vehicle, such as the spells.

Days can only be added at the end of their feed. So the work starts from the *base*: the latest publish that lacks every
changed day. On an ordinary morning that is the last publish, even if one feed runs a day behind the other.
"""

from datetime import date, timedelta
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.domain.rows import stacked
from audi.lake.delta import on_days
from audi.lake.ledger import Run
from audi.lake.loads import Load, batches
from audi.lake.weeks import Weeks, joined, only, weeks_of
from audi.pipeline import planning
from audi.pipeline.guarding import write_guarded
from audi.pipeline.work import STRAYED, Work, loads_of
from audi.tables import registry
from audi.tables.declaration import WEEK, Table


def update(work: Work, table: Table) -> bool:
    """Go back to the base where later runs have changed it, and fold in each feed's days after its watermark there."""
    base = None if work.is_rebuilt(table) else planning.base_publish(work.ledger, table)
    watermarks = base.watermarks if base else {}
    later = [load for load in loads_of(table, work.ledger.in_use) if planning.is_after(load, watermarks)]
    undone = _weeks_to_undo(work, table, base)
    if undone == [] and not later:
        return False

    work.prepare(table)
    stored = work.lake.read(table, base.versions[table.name]) if base else None
    derived: list[Weeks] = []
    for days in batches(later, work.recipe.settings.batch_megabytes) or [[]]:
        inputs = [_days_of(work, name, later, days) for name in table.inputs]
        if stored is None:
            weeks, rows = None, table(*inputs, **work.context)
        else:
            weeks, rows = fold(table, stored, inputs, days, undone, **work.context)
        write_guarded(work, table, rows, weeks)
        derived.append(weeks)
        stored, undone = work.lake.read(table), []
    work.run.derived_weeks[table.name] = joined(derived)
    return True


def fold(
    table: Table, stored: DataFrame, inputs: list[DataFrame], days: list[date], also: Weeks, **context: Any
) -> tuple[Weeks, DataFrame]:
    """The weeks that the inputs of some later days change, with those that are `also` wanted, and their new rows."""
    folding = table.folding
    assert folding
    new = table.apply(table.transform, *inputs, **context)
    sighted = F.broadcast(new.select(folding.track().alias("track"), F.lit(True).alias("is_sighted")).distinct())
    is_open = table.apply(folding.is_open, min(days, default=date.max), **context)
    marked = stored.withColumn("track", F.when(is_open, folding.track())).join(sighted, "track", "left")
    is_reopened = F.col("is_sighted").isNotNull()

    named = stored.join(F.broadcast(new.select(folding.vehicle_id)), folding.vehicle_id, "left_semi")
    mondays = [day - timedelta(day.weekday()) for day in days]
    weeks = None if also is None else joined([also, mondays, weeks_of(named, marked.where(is_reopened))])

    reopened = only(weeks, marked).where(is_reopened).select(new.columns)
    merged = table.apply(folding.merge, reopened.unionByName(new), **context)
    columns = [name for name in table.columns if name != WEEK]
    rows = stacked(part.select(columns) for part in (merged, only(weeks, marked).where(~is_reopened)))
    return weeks, table.conform(folding.with_week(rows))


def _weeks_to_undo(work: Work, table: Table, base: Run | None) -> Weeks:
    """Those in which the table may no longer be as the base left it."""
    last = work.ledger.last_publish
    if work.is_rebuilt(table) or last is None:
        return None
    if base is not last:
        changes = ", ".join(planning.changes_behind(work.ledger, table, last)) or f"run {last.run_id} is too old"
        start = f"from run {base.run_id} on" if base else "from the first day on"
        work.say_why_rebuilt(table, f"{changes}, so days are folded again {start}")
    if base is None:
        return None
    if work.has_strayed(table):
        work.say_why_rebuilt(table, STRAYED)
        return None
    return work.ledger.weeks_derived(table, base, last)


def _days_of(work: Work, name: str, loads: list[Load], days: list[date]) -> DataFrame:
    """An input's rows on those of the `days` that its own feed has among the `loads`."""
    own = {load.snapshot_date for load in loads_of(registry.tables()[name], loads)}
    return work.read(name).where(on_days(sorted(own.intersection(days))))
