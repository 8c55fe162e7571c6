"""How a table or a check is declared. Run order, DDL, the dictionary and diff keys all derive from this."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any, Literal

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.tables.columns import SHARED, Field

Transform = Callable[..., DataFrame]
Upkeep = Literal[
    "by day",  # a day's rows follow from that day's inputs alone, and loading the day replaces them
    "whole",  # derived afresh whenever an input has changed
    "by vehicle",  # a vehicle's rows follow from its own inputs, and only the weeks that need work are derived
]
# Given a table's `stored` rows and an input `before` and `after` it changed: the stored rows that may now be wrong.
Reach = Callable[..., DataFrame]
Severity = Literal[
    "page",  # a person is needed today
    "warning",  # worth a look, and no data is being lost meanwhile
    "note",  # everyday
]

PAGE: Severity = "page"
WARNING: Severity = "warning"
NOTE: Severity = "note"
SEVERITIES = (PAGE, WARNING, NOTE)
JOBS = ("raw", "transformed", "models", "enriched", "consolidated", "outputs")
DAY = "snapshot_date"
WEEK = "last_listed_week"  # all the rows of a vehicle have the same, in every table that is kept by vehicle
AS_OF = "as_of"  # stands for the as-of day where an input is named


@dataclass(frozen=True)
class Folding:
    """How the rows that a transform makes of each day become a record by vehicle, so that no run reads a day twice."""

    track: Callable[[], Column]  # the rows with one value of this are merged together
    is_open: Callable[..., Column]  # given a day: whether new rows of its track, from that day on, can change a row
    merge: Transform  # a track's open rows and its new ones, to fewer. It must give what merging all at once would
    with_week: Transform  # adds WEEK to the rows of whole vehicles
    vehicle_id: str  # a new row with a value in this column brings that vehicle into the row's week


@dataclass(frozen=True, eq=False)
class Table:
    """A pure function from DataFrames to a DataFrame, and what is known about its result. See `table`."""

    name: str
    description: str
    transform: Transform
    fields: tuple[Field, ...]
    inputs: tuple[str, ...] = ()
    key: tuple[str, ...] = ()
    job: str = ""
    upkeep: Upkeep = "whole"
    partition_by: str | None = None
    sorted_by: tuple[str, ...] = ()
    is_merged: bool = False
    is_costly: bool = False
    folding: Folding | None = None
    reached_by: Mapping[str, Reach | None] = field(default_factory=dict)
    revision: int = 1
    settings: tuple[str, ...] = ()

    @property
    def columns(self) -> list[str]:
        return [f.name for f in self.fields]

    @property
    def ddl(self) -> str:
        return ", ".join(f"`{f.name}` {f.type}" for f in self.fields)

    @property
    def is_derived_in_batches(self) -> bool:
        """It follows from every day there ever was, a few days at a time."""
        return bool(self.inputs) and (self.upkeep == "by day" or self.folding is not None)

    def conform(self, rows: DataFrame) -> DataFrame:
        return rows.select([F.col(f.name).cast(f.type).alias(f.name) for f in self.fields])

    def with_missing_columns(self, stored: DataFrame) -> DataFrame:
        """Rows of an earlier revision, with null in each column that was added since."""
        present = stored.columns
        return stored.select(
            "*", *(F.lit(None).cast(f.type).alias(f.name) for f in self.fields if f.name not in present)
        )

    def __call__(self, *inputs: DataFrame, **context: Any) -> DataFrame:
        """The table's rows. `context` may hold `as_of`, `settings` and `rules`, for the transforms that take them."""
        rows = self.apply(self.transform, *inputs, **context)
        if self.folding:
            rows = self.folding.with_week(self.apply(self.folding.merge, rows, **context))
        return self.conform(rows)

    def apply[Result](self, function: Callable[..., Result], *arguments: Any, **context: Any) -> Result:
        """Call one of the table's functions, which sees only the settings that the table names."""
        declared = SimpleNamespace(**self.declared_settings(context.get("settings") or Settings()))
        return apply(function, arguments, context | {"settings": declared})

    def takes(self, name: str) -> bool:
        """Whether the transform asks for this part of the context."""
        return name in inspect.signature(self.transform).parameters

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
    severity: Severity = WARNING
    subject: tuple[str, ...] = ()

    def __call__(self, *inputs: DataFrame, **context: Any) -> DataFrame:
        return apply(self.transform, inputs, context)


def apply[Result](transform: Callable[..., Result], inputs: Sequence[Any], context: dict[str, Any]) -> Result:
    """Call a function with its inputs, and with those parts of the context that it has parameters for."""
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
    upkeep: Upkeep = "whole",
    partition_by: str | None = None,
    sorted_by: str = "",
    is_merged: bool = False,
    is_costly: bool = False,
    folding: Folding | None = None,
    reached_by: Mapping[str, Reach | None] | None = None,
) -> Callable[[Transform], Table]:
    """Declare the table `<schema>.<function name>`. Its `key`, if any, must be unique and never null.

    Raise `revision` whenever the same inputs would give other rows or columns: stored lakes then rebuild the table.
    `settings` names those that the transform reads, such as "window_days feeds.pss_dealers".
    `sorted_by` names the columns by which its files take least room.
    `is_merged` has it written by MERGE. `is_costly` has the rows to merge set aside, and not derived twice.

    A table that is kept by vehicle is partitioned by a last column, WEEK, which its rows pass on. A change to an input
    that is not kept by vehicle, or to AS_OF, reaches all its vehicles. `reached_by` narrows that: to those that a
    function gives, or with None to none beyond those that its other inputs reach.
    """

    def declare(transform: Transform) -> Table:
        return Table(
            name=f"{schema}.{transform.__name__}",
            description=inspect.getdoc(transform) or "",
            transform=transform,
            inputs=tuple(inputs),
            fields=fields([*columns, WEEK] if upkeep == "by vehicle" else columns),
            key=tuple(key.split()),
            job=job or (schema if schema in JOBS else "outputs"),
            upkeep=upkeep,
            partition_by=WEEK if upkeep == "by vehicle" else partition_by,
            sorted_by=tuple(sorted_by.split()),
            is_merged=is_merged,
            is_costly=is_costly,
            folding=folding,
            reached_by=reached_by or {},
            revision=revision,
            settings=tuple(settings.split()),
        )

    return declare


def log_table(name: str, description: str, columns: Sequence[str | Field]) -> Table:
    """Declare a table that the pipeline writes about itself, which no job derives."""
    return Table(name, description, lambda rows: rows, fields(columns))


def check(*inputs: str, severity: Severity = WARNING, subject: str = "") -> Callable[[Transform], Check]:
    """A check that fails is one finding. If `subject` names some of its columns, each of its rows is one.

    Such a row may state its own `severity`, in a column of that name.
    """
    return lambda find: Check(find.__name__, inspect.getdoc(find) or "", find, inputs, severity, tuple(subject.split()))
