"""The lake's memory of its runs and of what each loaded. No transaction spans tables, so this says what is whole."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import Any

import msgspec

from audi.config.feeds import as_of_day
from audi.errors import AudiError
from audi.lake.delta import FORMAT_VERSION, Lake
from audi.lake.loads import LOADS, Load
from audi.lake.weeks import Weeks, joined
from audi.tables.columns import Field
from audi.tables.declaration import Table, log_table

RUNS = log_table(
    "ops.runs",
    "One row per run, whether it was one process or separate jobs.",
    [
        "run_id",
        Field("outcome", "string", "running, failed, interrupted, published, or unchanged when nothing was new."),
        Field("as_of", "date", "The latest day that the lake held of an inventory feed; with none, of any feed."),
        Field("started_at", "timestamp", "When the first job began."),
        Field("finished_at", "timestamp", "When the run published or failed."),
        Field("due_jobs", "array<string>", "The jobs that had work."),
        Field("done_jobs", "array<string>", "The jobs that are known to have ended well."),
        Field("failed_job", "string", "The job that failed."),
        Field("error", "string", "Why it failed."),
        Field("command", "string", "The command that runs it again."),
        Field("product_version", "string", "The version of audi-lakehouse."),
        Field("format_version", "int", "The version of the layout of the lake."),
        Field("settings_hash", "string", "Hash of the settings that decide values."),
        Field("rules_hash", "string", "Hash of the synthetic-candidate rules."),
        Field("settings", "string", "The settings that decide values, as JSON."),
        Field("rules", "string", "The rules, as JSON."),
        Field("versions", "map<string, bigint>", "The Delta version of each table, as the run left it."),
        Field("table_hashes", "map<string, string>", "For each table, a hash of its revision, settings and inputs."),
        Field("rebuilt_tables", "array<string>", "The tables that a changed revision, setting or rule reached."),
        Field("row_counts", "map<string, bigint>", "The rows of each published table."),
        Field("overrides", "string", "The settings that were not at their default, as JSON. Later runs keep them."),
        Field("day_changes", "array<string>", "The days that it corrected, withdrew, set aside or loaded late."),
        Field("watermarks", "map<string, date>", "For each feed, the latest day that was in use."),
        Field(
            "derived_weeks",
            "map<string, array<date>>",
            "For each table kept by vehicle that the run worked on: the weeks that it derived, or null for all.",
        ),
        Field("rebuild_reasons", "array<string>", "Why it derived more than new days call for."),
    ],
)


@dataclass
class Run:
    run_id: int
    as_of: date
    started_at: datetime
    due_jobs: list[str]
    command: str
    product_version: str
    settings_hash: str
    rules_hash: str
    settings: str
    rules: str
    outcome: str = "running"
    finished_at: datetime | None = None
    done_jobs: list[str] = field(default_factory=list)
    failed_job: str | None = None
    error: str | None = None
    format_version: int = FORMAT_VERSION
    versions: dict[str, int] = field(default_factory=dict)
    table_hashes: dict[str, str] = field(default_factory=dict)
    rebuilt_tables: list[str] = field(default_factory=list)
    row_counts: dict[str, int] = field(default_factory=dict)
    overrides: str | None = None  # None before format 3
    day_changes: list[str] = field(default_factory=list)
    watermarks: dict[str, date] = field(default_factory=dict)
    derived_weeks: dict[str, Weeks] = field(default_factory=dict)
    rebuild_reasons: list[str] = field(default_factory=list)

    @property
    def is_finished(self) -> bool:
        return self.outcome in ("published", "unchanged")


class Ledger:
    """Both tables are small, so they are held here and written whole."""

    def __init__(self, lake: Lake) -> None:
        self.lake = lake
        self._stored: dict[str, list[dict[str, Any]]] = {}  # each table's rows as last read or saved
        rows = self._read(RUNS)
        if any(row["format_version"] > FORMAT_VERSION for row in rows):
            raise AudiError(f"{lake.place}: a later version of audi-lakehouse wrote this lake; upgrade to open it")
        known = ({name: row[name] for name in RUNS.columns if row.get(name) is not None} for row in rows)
        self.runs = sorted((Run(**row) for row in known), key=lambda run: run.run_id)

    @cached_property
    def loads(self) -> dict[tuple[str, date], Load]:
        rows = self._read(LOADS)
        return {(row["feed"], row["snapshot_date"]): Load.of_row(row) for row in rows}

    @property
    def publishes(self) -> list[Run]:
        return [run for run in self.runs if run.outcome == "published"]

    @property
    def last_publish(self) -> Run | None:
        return next(reversed(self.publishes), None)

    @property
    def held(self) -> list[Load]:
        return [load for load in self.loads.values() if not load.is_withdrawn]

    @property
    def in_use(self) -> list[Load]:
        return [load for load in self.held if not load.set_aside]

    @property
    def pending(self) -> list[Load]:
        return self.loads_since(self.last_publish)

    @property
    def as_of(self) -> date:
        return as_of_day(load.key for load in self.in_use or self.held)

    @property
    def watermarks(self) -> dict[str, date]:
        return {load.feed: load.snapshot_date for load in sorted(self.in_use, key=lambda load: load.key)}

    @property
    def next_run_id(self) -> int:
        return self.runs[-1].run_id + 1 if self.runs else 1

    def loads_since(self, run: Run | None) -> list[Load]:
        """The days that changed after a run."""
        return [load for load in self.loads.values() if run is None or load.run_id > run.run_id]

    def weeks_derived(self, table: Table, after: Run, up_to: Run) -> Weeks:
        """Those in which a table that is kept by vehicle may differ between two publishes."""
        if after.format_version < 4:  # it had no weeks
            return None
        between = (run for run in self.publishes if after.run_id < run.run_id <= up_to.run_id)
        return joined(run.derived_weeks.get(table.name, []) for run in between)

    def save_runs(self) -> None:
        self._save(RUNS, self.runs)

    def save_loads(self) -> None:
        self._save(LOADS, self.loads.values())

    def _read(self, table: Table) -> list[dict[str, Any]]:
        self._stored[table.name] = self.lake.rows(table)
        return _as_rows(self._stored[table.name])  # a run changes its lists in place

    def _save(self, table: Table, rows: Iterable[Run | Load]) -> None:
        """Refused if another writer has saved the table since it was read here."""
        saved = _as_rows(list(rows))
        if saved == self._stored[table.name]:
            return
        self.lake.ensure(table)
        if not self.lake.swap(table, self._stored[table.name], saved):
            raise AudiError(
                f"{self.lake.place}: another process wrote {table.name} meanwhile; run again when it has ended"
            )
        self._stored[table.name] = saved


def _as_rows(entries: list[Any]) -> list[dict[str, Any]]:
    """A deep copy, with dataclasses as dicts. `dataclasses.asdict` would cost an old lake a second in each run."""
    rows: list[dict[str, Any]] = msgspec.to_builtins(entries, builtin_types=(date, datetime))
    return rows
