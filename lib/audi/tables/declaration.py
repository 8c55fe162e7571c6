"""How a table or a check is declared. Run order, DDL, the dictionary and diff keys all derive from this."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from types import SimpleNamespace
from typing import Any, Literal

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.tables.columns import SHARED, Field

Transform = Callable[..., DataFrame]
Upkeep = Literal[
    "days",  # a day's rows depend on that day's inputs alone, and loading the day replaces them
    "carried",  # new days are folded into the `earlier` rows
    "state",  # rebuilt whole, as of the latest day
    "merged",  # the same, written by MERGE
    "revised",  # the same, but it may reuse `earlier` rows that no sighting `since` their day has touched
]

JOBS = ("raw", "transformed", "models", "enriched", "consolidated", "outputs")
DAY = "snapshot_date"


@dataclass(frozen=True, eq=False)
class Table:
    """A pure function from DataFrames to a DataFrame, and what is known about its result."""

    name: str
    description: str
    transform: Transform
    inputs: tuple[str, ...]
    fields: tuple[Field, ...]
    key: tuple[str, ...]
    job: str
    upkeep: Upkeep
    partition_by: str | None
    # For a carried table: a SQL condition for the rows that days after the given one can still change.
    unsettled: Callable[[date], str] | None
    revision: int = 1
    settings: tuple[str, ...] = ()

    @property
    def columns(self) -> list[str]:
        return [field.name for field in self.fields]

    @property
    def ddl(self) -> str:
        return ", ".join(f"`{field.name}` {field.type}" for field in self.fields)

    def conform(self, rows: DataFrame) -> DataFrame:
        return rows.select([F.col(field.name).cast(field.type).alias(field.name) for field in self.fields])

    def with_missing_columns(self, stored: DataFrame) -> DataFrame:
        """Rows of an earlier revision, with null in each column that was added since."""
        held = stored.columns
        return stored.select("*", *(F.lit(None).cast(f.type).alias(f.name) for f in self.fields if f.name not in held))

    def __call__(self, *inputs: DataFrame, **context: Any) -> DataFrame:
        """The table's rows. `context` may hold `as_of`, `settings` and `rules`, for the transforms that take them."""
        declared = SimpleNamespace(**self.declared_settings(context.get("settings") or Settings()))
        return self.conform(apply(self.transform, inputs, context | {"settings": declared}))

    def declared_settings(self, settings: Settings) -> dict[str, Any]:
        """The only settings that the transform is shown, so that no other can change its rows unnoticed."""
        values = {name: getattr(settings, name) for name in self.settings if "." not in name}
        feeds = [name.removeprefix("feeds.") for name in self.settings if "." in name]
        return values | ({"feeds": {feed: settings.feeds[feed] for feed in feeds}} if feeds else {})


@dataclass(frozen=True, eq=False)
class Check:
    """An advisory check: a function that returns its offending rows."""

    name: str
    description: str
    transform: Transform
    inputs: tuple[str, ...]

    def __call__(self, *inputs: DataFrame, **context: Any) -> DataFrame:
        return apply(self.transform, inputs, context)


def apply(transform: Transform, inputs: Sequence[DataFrame], context: dict[str, Any]) -> DataFrame:
    wanted = inspect.signature(transform).parameters
    offered = {"settings": Settings(), "rules": ()} | context
    return transform(*inputs, **{name: value for name, value in offered.items() if name in wanted})


def fields(columns: Sequence[str | Field]) -> tuple[Field, ...]:
    """A string names shared columns, separated by spaces."""
    return tuple(f for c in columns for f in ([c] if isinstance(c, Field) else [SHARED[name] for name in c.split()]))


def table(
    schema: str,
    *,
    inputs: Sequence[str],
    columns: Sequence[str | Field],
    revision: int = 1,
    settings: str = "",
    key: str = "",
    job: str | None = None,
    upkeep: Upkeep = "state",
    partition_by: str | None = None,
    unsettled: Callable[[date], str] | None = None,
) -> Callable[[Transform], Table]:
    """Declare the table `<schema>.<function name>`. Its `key`, if any, must be unique and never null.

    Raise `revision` whenever the same inputs would give other rows or columns: stored lakes then rebuild the table.
    `settings` names those that the transform reads, such as "window_days feeds.pss_dealers".
    """

    def declare(transform: Transform) -> Table:
        return Table(
            name=f"{schema}.{transform.__name__}",
            description=inspect.getdoc(transform) or "",
            transform=transform,
            inputs=tuple(inputs),
            fields=fields(columns),
            key=tuple(key.split()),
            job=job or (schema if schema in JOBS else "outputs"),
            upkeep=upkeep,
            partition_by=partition_by,
            unsettled=unsettled,
            revision=revision,
            settings=tuple(settings.split()),
        )

    return declare


def log_table(name: str, description: str, columns: Sequence[str | Field]) -> Table:
    """Declare a table that the pipeline writes about itself, which no job derives."""
    return Table(name, description, lambda rows: rows, (), fields(columns), (), "", "state", None, None)


def check(*inputs: str) -> Callable[[Transform], Check]:
    return lambda transform: Check(transform.__name__, inspect.getdoc(transform) or "", transform, inputs)
