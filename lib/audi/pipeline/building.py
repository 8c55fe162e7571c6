"""Brings the tables of one job up to date, side by side where none waits for another."""

import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from graphlib import TopologicalSorter
from typing import Any

from pyspark.sql import DataFrame

from audi import registry
from audi.delta import Lake, on_days
from audi.feeds import INVENTORY_FEEDS
from audi.landing import LandedDay
from audi.ops.ledger import Ledger, Load, Run
from audi.pipeline import checking, planning
from audi.pipeline.recipe import Recipe
from audi.raw.payloads import listing
from audi.table import Table

THREADS = 4  # planning and committing leave cores idle, so a few tables share them

Progress = Callable[[str, float], None]  # the name of what was just done, and the seconds it took


@dataclass
class Builder:
    lake: Lake
    ledger: Ledger
    run: Run
    recipe: Recipe
    to_read: list[LandedDay]
    accept_row_loss: bool
    progress: Progress
    results: list[checking.Result] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)

    def build(self, job: str) -> None:
        tables = {name: table for name, table in registry.tables().items() if table.job == job}
        if not self.ledger.loads_since(self.ledger.last_publish):
            tables = {name: table for name, table in tables.items() if name in self.run.rebuilt_tables}
        steps = {name: partial(self._update, table) for name, table in tables.items()}
        needs = {name: set(table.inputs) & tables.keys() for name, table in tables.items()}
        if job == "outputs":
            for name, check in registry.checks().items():
                steps[name] = partial(self._advise, name)
                needs[name] = set(check.inputs) & tables.keys()
        in_parallel(needs, lambda name: self._timed(name, steps[name]))

    @property
    def _context(self) -> dict[str, Any]:
        return {"as_of": self.run.as_of, "settings": self.recipe.settings, "rules": self.recipe.rules}

    def _timed(self, name: str, step: Callable[[], None]) -> None:
        start = time.perf_counter()
        step()
        self.seconds[name] = time.perf_counter() - start
        self.progress(name, self.seconds[name])

    def _read(self, name: str) -> DataFrame:
        return self.lake.read(registry.tables()[name])

    def _advise(self, name: str) -> None:
        self.results.append(checking.advise(registry.checks()[name], self._read, self._context))

    def _update(self, table: Table) -> None:
        is_rebuilt = table.name in self.run.rebuilt_tables
        if is_rebuilt:
            self.lake.define(table)
        else:
            self.lake.ensure(table)
        since = None if is_rebuilt and table.inputs else self.ledger.last_publish
        feeds = registry.feeds_of(table)
        pending = [load for load in self.ledger.loads_since(since) if load.feed in feeds]
        if table.upkeep == "days":
            self._replace_days(table, pending)
        elif table.upkeep == "carried":
            self._carry(table, pending)
        else:
            reusable = self._reusable(table) if table.upkeep == "revised" else {}
            self._publish(table, table(*map(self._read, table.inputs), **self._context, **reusable))

    def _reusable(self, table: Table) -> dict[str, Any]:
        base = planning.base_run(self.ledger, table.name, INVENTORY_FEEDS)
        if base is None or base.as_of > self.run.as_of:
            return {}
        return {"earlier": self.lake.read(table, base.versions[table.name]), "since": base.as_of}

    def _replace_days(self, table: Table, pending: list[Load]) -> None:
        files = {landed.day: landed for landed in self.to_read if table.name == f"raw.{landed.feed}"}
        if not table.inputs:  # a day whose files are gone keeps what the lake holds
            pending = [load for load in pending if load.is_withdrawn or load.snapshot_date in files]
        for days in planning.batches(pending, self.recipe.settings.batch_megabytes):
            inputs = self._inputs_on(table, days) or [listing(self.lake.spark, [files[d] for d in days if d in files])]
            self.lake.replace(table, table(*inputs, **self._context), on_days(days))

    def _carry(self, table: Table, pending: list[Load]) -> None:
        """Fold new days into the latest version that no correction has outdated; with none, into nothing."""
        assert table.unsettled
        if not pending:
            return
        feeds = registry.feeds_of(table)
        base = planning.base_run(self.ledger, table.name, feeds)
        through, version = (base.as_of, base.versions[table.name]) if base else (None, None)
        later = [load for load in self.ledger.held if load.feed in feeds and load.snapshot_date > (through or date.min)]
        for days in planning.batches(later, self.recipe.settings.batch_megabytes) or [[]]:
            where = table.unsettled(through) if through else None
            earlier = self.lake.read(table, version).where(where) if where else None
            self.lake.replace(table, table(*self._inputs_on(table, days), **self._context, earlier=earlier), where)
            through, version = max(days, default=None), None

    def _publish(self, table: Table, rows: DataFrame) -> None:
        if not table.key:
            return self.lake.replace(table, rows)
        guarded = checking.with_key_guard(table, rows)
        try:
            if table.upkeep == "merged":
                self._merge(table, rows, guarded)
            else:
                self.lake.replace(table, guarded)
                self.run.row_counts[table.name] = self.lake.read(table).count()
        except Exception as error:
            if checking.BAD_KEY in str(error):
                raise checking.bad_keys(table, rows) from None
            raise
        self.results.append(checking.Result("unique_key", table.name, True))

    def _merge(self, table: Table, rows: DataFrame, guarded: DataFrame) -> None:
        count = guarded.count()
        if (last := self.ledger.last_publish) and table.name in last.versions and not self.accept_row_loss:
            published = self.lake.read(table, last.versions[table.name])
            counts = (last.row_counts[table.name], count)
            checking.refuse_collapse(table, rows, published, counts, self.recipe.settings.max_row_loss)
        self.results.append(checking.Result("row_loss", table.name, True))
        self.lake.merge(table, rows)
        self.run.row_counts[table.name] = count

    def _inputs_on(self, table: Table, days: list[date]) -> list[DataFrame]:
        return [self._read(name).where(on_days(days)) for name in table.inputs]


def in_parallel(needs: Mapping[str, Iterable[str]], work: Callable[[str], None]) -> None:
    """Do each name's work after that of the names it needs. After a failure, nothing more starts."""
    order = TopologicalSorter(needs)
    order.prepare()
    pool = ThreadPoolExecutor(THREADS)
    running: dict[Future[None], str] = {}
    try:
        while order.is_active():
            running |= {pool.submit(work, name): name for name in order.get_ready()}
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                future.result()
                order.done(running.pop(future))
    finally:
        pool.shutdown(cancel_futures=True)
