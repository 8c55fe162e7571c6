"""The lake as one finished run left it. Versions come from the ledger, so they are never a half-published mix."""

import logging
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from typing import Any, Self

from pyspark.sql import DataFrame

from audi.config.days import past_day
from audi.engine.arrow import frame
from audi.errors import AudiError
from audi.lake.delta import AUDIT_DAYS, ExpiredError, Lake
from audi.lake.ledger import RUNS, Ledger, Run
from audi.lake.recipe import Recipe
from audi.tables.registry import find_table

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Publish:
    ledger: Ledger
    run: Run

    @classmethod
    def find(cls, lake: Lake | Ledger, run: int | None = None, as_of: date | str | None = None) -> Self:
        """The publish of a run, the last one as of a day, or else the latest."""
        if run is not None and as_of is not None:
            raise AudiError("give a run or an as-of day, not both")
        day = None if as_of is None else past_day(as_of)
        ledger = lake if isinstance(lake, Ledger) else ledger_of(lake)
        if ledger.last_publish is None:
            raise AudiError(f"{ledger.lake.place}: no run has published yet; see `audi status`")
        found = _numbered(ledger, run) if run is not None else _dated(ledger, day) if day else ledger.last_publish
        replaced_at = next((later.finished_at for later in ledger.publishes if later.run_id > found.run_id), None)
        if replaced_at and replaced_at < datetime.now(UTC) - timedelta(days=AUDIT_DAYS):
            raise AudiError(
                f"run {found.run_id} is past the {AUDIT_DAYS} days that are kept; {_recompute(found.as_of)}"
            )
        ledger.lake.engine.start()
        return cls(ledger, found)

    def __str__(self) -> str:
        return f"run {self.run.run_id}, as of {self.run.as_of}"

    @property
    def lake(self) -> Lake:
        return self.ledger.lake

    @cached_property
    def recipe(self) -> Recipe:
        """The settings and rules that the run worked with."""
        return Recipe.of_run(self.run)

    @property
    def context(self) -> dict[str, Any]:
        return self.recipe.context(self.run.as_of)

    def read(self, name: str) -> DataFrame:
        table = find_table(name)
        if table.name not in self.run.versions:
            raise AudiError(f"run {self.run.run_id} had no table {table.name}; {_recompute(self.run.as_of)}")
        try:
            return self.lake.read_version(table, self.run.versions[table.name])
        except ExpiredError:
            gone = f"Delta no longer keeps {table.name} as run {self.run.run_id} published it"
            raise AudiError(f"{gone}; {_recompute(self.run.as_of)}") from None

    def read_as_declared(self, name: str) -> DataFrame:
        """In today's columns. A column that the run did not have is null, and a table that it did not have is empty."""
        table = find_table(name)
        if table.name not in self.run.versions:
            return frame(self.lake.spark, table.ddl, [])
        return table.conform(table.with_missing_columns(self.read(table.name)))


def require_lake(lake: Lake) -> None:
    if not lake.exists(RUNS):
        raise AudiError(f"{lake.place}: no lake is here; `audi run` makes one")


def ledger_of(lake: Lake) -> Ledger:
    require_lake(lake)
    return Ledger(lake)


def _numbered(ledger: Ledger, run_id: int) -> Run:
    run = next((run for run in ledger.runs if str(run.run_id) == str(run_id)), None)  # a widget gives text
    if run is None:
        raise AudiError(f"{ledger.lake.place}: has no run {run_id}; the last is run {ledger.runs[-1].run_id}")
    if run.outcome == "published":
        return run
    what_happened = {
        "unchanged": "found nothing new",
        "failed": f"failed in the {run.failed_job} job",
        "interrupted": "was interrupted",
        "running": "has not finished",
    }[run.outcome]
    before = [earlier.run_id for earlier in ledger.publishes if earlier.run_id < run.run_id]
    instead = f"the publish before it is run {before[-1]}" if before else "nothing was published before it"
    raise AudiError(f"run {run_id} {what_happened} and published nothing; {instead}")


def _dated(ledger: Ledger, day: date) -> Run:
    if runs := [run for run in ledger.publishes if run.as_of == day]:
        if len(runs) > 1:
            numbers = ", ".join(str(run.run_id) for run in runs)
            log.info("%s was published by runs %s; this is the last of them", day, numbers)
        return runs[-1]
    near = min(reversed(ledger.publishes), key=lambda run: abs(run.as_of - day))
    nearest = f"The nearest publish is run {near.run_id}, as of {near.as_of}"
    loaded = {load.snapshot_date for load in ledger.held}
    if not min(loaded, default=date.max) <= day <= ledger.publishes[-1].as_of:
        raise AudiError(f"no run published {day}. {nearest}")
    why = "it was backfilled" if day in loaded else "the lake holds no snapshot of it"
    raise AudiError(f"no run published {day}: {why}. {nearest}; {_recompute(day)}")


def _recompute(day: date) -> str:
    return f"`audi show TABLE --as-of {day} --recompute` derives the day from history"
