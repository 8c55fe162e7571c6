"""Brings the tables of one job up to date, side by side where none waits for another."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from typing import Any

from pyspark.sql import DataFrame

from audi.config.feeds import FEED_NAMES, INVENTORY_FEEDS
from audi.engine.arrow import frame
from audi.engine.parallel import Progress, in_parallel
from audi.lake.delta import FORMAT_VERSION, Lake, on_days
from audi.lake.ledger import Ledger, Run
from audi.lake.loads import Load, batches
from audi.lake.recipe import Recipe
from audi.lake.results import Result
from audi.landing.listing import LandedDay
from audi.loading import screening, withdrawing
from audi.loading.intake import Intake, take_in
from audi.loading.surveying import records_table
from audi.pipeline import checking, planning
from audi.pipeline.guarding import passes, write_guarded
from audi.tables import registry
from audi.tables.declaration import JOBS, Table
from audi.tables.hashes import reached_by_rules

SCREEN = "screen"


@dataclass
class Builder:
    ledger: Ledger
    run: Run
    recipe: Recipe
    landed: Sequence[LandedDay] = ()
    intakes: Sequence[Intake] = ()
    accept_row_loss: bool = False
    progress: Progress = lambda name, seconds: None
    results: list[Result] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)
    _written: set[str] = field(default_factory=set)  # under this very lock, so their newest version is this run's

    @property
    def lake(self) -> Lake:
        return self.ledger.lake

    @property
    def versions(self) -> dict[str, int]:
        """Each table as this run wrote it, or else as last published. What anyone else wrote since does not count."""
        last = self.ledger.last_publish
        published = last.versions if last and last.format_version == FORMAT_VERSION else {}  # or a migration wrote
        return {name: version for name, version in (published | self.run.versions).items() if name in registry.tables()}

    def build(self, job: str) -> None:
        self._renew_quiet_tables()
        tables = {name: table for name, table in registry.tables().items() if table.job == job}
        steps: dict[str, Callable[[], None]] = {name: partial(self._build, table) for name, table in tables.items()}
        needs = {name: set(table.inputs) & tables.keys() for name, table in tables.items()}
        if job == "transformed":
            screened = {records_table(feed).name for feed in INVENTORY_FEEDS}
            needs = {name: inputs | {SCREEN} if inputs & screened else inputs for name, inputs in needs.items()}
            steps[SCREEN], needs[SCREEN] = self._screen, screened
        if job == "outputs":
            for name, check in registry.checks().items():
                steps[name] = partial(self._timed, name, partial(self._advise, name))
                needs[name] = set(check.inputs) & tables.keys()
        in_parallel(needs, lambda name: steps[name]())
        if job == "raw":
            self._end_outdated_withdrawals()

    @property
    def _context(self) -> dict[str, Any]:
        return {"as_of": self.run.as_of, "settings": self.recipe.settings, "rules": self.recipe.rules}

    def _timed(self, name: str, step: Callable[[], None]) -> None:
        start = time.perf_counter()
        step()
        self.seconds[name] = time.perf_counter() - start
        self.progress(name, self.seconds[name])

    def _read(self, name: str) -> DataFrame:
        table = registry.tables()[name]
        rows = self.lake.read(table, None if name in self._written else self.versions.get(name))
        return rows if table.inputs else withdrawing.in_use(rows, _of(table, self.ledger.loads.values()))

    def _advise(self, name: str) -> None:
        self.results.append(checking.advise(registry.checks()[name], self._read, self._context))

    def _renew_quiet_tables(self) -> None:
        """A version that is getting old is committed again, so that it outlasts the publish that names it."""
        for name in planning.quiet_tables(self.ledger, self.versions):
            self.lake.renew(registry.tables()[name])
            self._record_version(registry.tables()[name])

    def _record_version(self, table: Table) -> None:
        self.run.versions[table.name] = self.lake.version(table)
        self._written.add(table.name)

    def _due_loads(self, table: Table) -> list[Load]:
        """The days that a table has to derive again."""
        is_whole = table.inputs and table.name in self.run.rebuilt_tables
        return _of(table, self.ledger.loads.values() if is_whole else self.ledger.pending)

    def _build(self, table: Table) -> None:
        is_by_day = table.upkeep in ("days", "carried")
        if table.name in self.run.rebuilt_tables or (self._due_loads(table) if is_by_day else self.ledger.pending):
            self._timed(table.name, partial(self._update, table))
        elif self.ledger.pending:
            self.progress(table.name, 0.0)

    def _update(self, table: Table) -> None:
        if table.name in self.run.rebuilt_tables:
            self.lake.define(table)
        else:
            self.lake.ensure(table)
        if not table.inputs:
            feed = table.name.removeprefix("raw.")
            intakes = [one for one in self.intakes if one.landed.feed == feed]
            take_in(self.lake, feed, intakes, self._due_loads(table), self.recipe.settings)
        elif table.upkeep == "days":
            self._replace_days(table, self._due_loads(table))
        elif table.upkeep == "carried":
            self._carry(table)
        else:
            reusable = self._reusable(table) if table.upkeep == "revised" else {}
            self._publish(table, table(*map(self._read, table.inputs), **self._context, **reusable))
        self._record_version(table)

    def _end_outdated_withdrawals(self) -> None:
        for feed in FEED_NAMES:
            loads = [load for load in self.ledger.pending if load.feed == feed]
            withdrawing.end_outdated_withdrawals(self.lake, feed, loads, [d for d in self.landed if d.feed == feed])
        self._save_loads()

    def _screen(self) -> None:
        """Leave only the days that are believed in each inventory feed's records, before anything else reads them."""
        for table in map(records_table, INVENTORY_FEEDS):
            decoded = self._due_loads(table)
            flipped = screening.screen(_of(table, self.ledger.loads.values()), decoded, self._read(table.name))
            undecoded = [load for load in flipped if load not in decoded]
            for load in flipped:
                if load not in self.ledger.pending:
                    load.mark(self.run.run_id, "was set aside" if load.set_aside else "is no longer set aside")
            if flipped:
                self._save_loads()  # first, so that a kill leaves them pending
            if leaving := [load.snapshot_date for load in decoded + undecoded if load.set_aside]:
                self.lake.replace(table, frame(self.lake.spark, table.ddl, []), on_days(leaving))
            self._replace_days(table, [load for load in undecoded if not load.set_aside])
            if leaving or undecoded:
                self._record_version(table)
        self._save_loads()

    def _save_loads(self) -> None:
        self.ledger.save_loads()
        self.run.as_of = self.ledger.as_of
        if self.ledger.pending:
            self.run.due_jobs = list(JOBS)

    def _reusable(self, table: Table) -> dict[str, Any]:
        base = planning.base_run(self.ledger, table.name, INVENTORY_FEEDS)
        if base is None or base.as_of > self.run.as_of:
            return {}
        return {"earlier": self.lake.read(table, base.versions[table.name]), "since": base.as_of}

    def _replace_days(self, table: Table, loads: list[Load]) -> None:
        for days in batches(loads, self.recipe.settings.batch_megabytes):
            self.lake.replace(table, table(*self._inputs_on(table, days), **self._context), on_days(days))

    def _carry(self, table: Table) -> None:
        """Fold new days into the latest version that no correction has outdated; with none, into nothing."""
        assert table.unsettled
        if not self._due_loads(table):
            return
        base = planning.base_run(self.ledger, table.name, registry.feeds_of(table))
        through, version = (base.as_of, base.versions[table.name]) if base else (None, None)
        later = [load for load in _of(table, self.ledger.in_use) if load.snapshot_date > (through or date.min)]
        for days in batches(later, self.recipe.settings.batch_megabytes) or [[]]:
            where = table.unsettled(through) if through else None
            earlier = self.lake.read(table, version).where(where) if where else None
            self.lake.replace(table, table(*self._inputs_on(table, days), **self._context, earlier=earlier), where)
            through, version = max(days, default=None), None

    def _publish(self, table: Table, rows: DataFrame) -> None:
        if not table.key:
            return self.lake.replace(table, rows)
        before = None if self._may_shrink(table) else self.ledger.last_publish
        self.run.row_counts[table.name] = write_guarded(self.lake, table, rows, before, self.recipe.settings)
        self.results += passes(table)

    def _may_shrink(self, table: Table) -> bool:
        """Only --no-rules takes a lake's rules away, and that names the loss."""
        last = self.ledger.last_publish
        drops_rules = last is not None and last.rules_hash != self.run.rules_hash and not self.recipe.rules
        return self.accept_row_loss or (drops_rules and table.name in reached_by_rules())

    def _inputs_on(self, table: Table, days: list[date]) -> list[DataFrame]:
        return [self._read(name).where(on_days(days)) for name in table.inputs]


def _of(table: Table, loads: Iterable[Load]) -> list[Load]:
    """Those of the feeds that a table derives from."""
    feeds = registry.feeds_of(table)
    return [load for load in loads if load.feed in feeds]
