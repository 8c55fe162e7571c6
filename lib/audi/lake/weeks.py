"""The weeks of a table that is kept by vehicle."""

from collections.abc import Iterable
from datetime import date

from pyspark.sql import DataFrame

from audi.domain.rows import stacked
from audi.engine.arrow import records
from audi.lake.delta import in_weeks
from audi.tables.declaration import WEEK

Weeks = list[date] | None  # their Mondays in order; None stands for all


def joined(groups: Iterable[Weeks]) -> Weeks:
    found: set[date] = set()
    for weeks in groups:
        if weeks is None:
            return None
        found.update(weeks)
    return sorted(found)


def only(weeks: Weeks, rows: DataFrame) -> DataFrame:
    return rows if weeks is None else rows.where(in_weeks(weeks))


def weeks_of(*frames: DataFrame) -> list[date]:
    """Those that have a row in any of the frames."""
    if not frames:
        return []
    return sorted(row[WEEK] for row in records(stacked(rows.select(WEEK) for rows in frames).distinct()))
