"""What the steps of an open run share: its record in the ledger, and each table as the run should see it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from pyspark.sql import DataFrame

from audi.alerts.moves import Moves
from audi.engine.parallel import Progress
from audi.lake.delta import FORMAT_VERSION, Lake
from audi.lake.findings import Finding
from audi.lake.ledger import Ledger, Run
from audi.lake.loads import Load
from audi.lake.recipe import Recipe
from audi.lake.results import Result
from audi.landing.listing import LandedDay
from audi.loading import withdrawing
from audi.loading.intake import Intake
from audi.tables import registry
from audi.tables.declaration import AS_OF, Table

STRAYED = "a run that failed, or another program, wrote to it after the last publish"


@dataclass
class Work:
    ledger: Ledger
    run: Run
    recipe: Recipe
    landed: Sequence[LandedDay] = ()
    intakes: Sequence[Intake] = ()
    accept_row_loss: bool = False
    progress: Progress = lambda name, seconds: None
    results: list[Result] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    moves: Moves | None = None
    seconds: dict[str, float] = field(default_factory=dict)
    _written: set[str] = field(default_factory=set)  # under this very lock, so their newest version is this run's

    @property
    def lake(self) -> Lake:
        return self.ledger.lake

    @property
    def context(self) -> dict[str, Any]:
        return self.recipe.context(self.run.as_of)

    @property
    def versions(self) -> dict[str, int]:
        """Each table as this run wrote it, or else as last published. What anyone else wrote since does not count."""
        last = self.ledger.last_publish
        published = last.versions if last and last.format_version == FORMAT_VERSION else {}  # or a migration wrote
        return {name: version for name, version in (published | self.run.versions).items() if name in registry.tables()}

    def read(self, name: str) -> DataFrame:
        """A table at that version. Withdrawn rows stay in raw, and go no further than here."""
        table = registry.tables()[name]
        rows = self.lake.read(table, None if name in self._written else self.versions.get(name))
        return rows if table.inputs else withdrawing.in_use(rows, loads_of(table, self.ledger.loads.values()))

    def record_version(self, table: Table) -> None:
        """Call it after writing a table."""
        self.run.versions[table.name] = self.lake.version(table)
        self._written.add(table.name)

    def is_rebuilt(self, table: Table) -> bool:
        """The table is new, or a changed revision, setting or rule reaches it. None of its stored rows can stay."""
        return table.name in self.run.rebuilt_tables

    def changed_inputs(self, table: Table) -> list[str]:
        """Those that differ from the last publish. The as-of day counts as an input of a transform that takes it."""
        last, versions = self.ledger.last_publish, self.versions
        assert last, "with no publish, every table is rebuilt"
        tables = [name for name in table.inputs if versions.get(name) != last.versions.get(name)]
        return tables + [AS_OF] * (table.takes(AS_OF) and self.run.as_of != last.as_of)

    def has_strayed(self, table: Table) -> bool:
        """Since the last publish, a run that failed or another program has written to the table."""
        last = self.ledger.last_publish
        return last is not None and self.lake.was_written_since(table, last.versions[table.name])

    def say_why_rebuilt(self, table: Table, reason: str) -> None:
        if (said := f"{table.name}: {reason}") not in self.run.rebuild_reasons:
            self.run.rebuild_reasons.append(said)

    def prepare(self, table: Table) -> None:
        """Before writing a table: have it exist, with the declared columns."""
        if self.is_rebuilt(table):
            self.lake.define(table)
        else:
            self.lake.ensure(table)


def loads_of(table: Table, loads: Iterable[Load]) -> list[Load]:
    """Those of the feeds that a table derives from."""
    feeds = registry.feeds_of(table)
    return [load for load in loads if load.feed in feeds]
