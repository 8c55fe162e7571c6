"""What the quarantine says of the days that were loaded."""

from collections.abc import Collection
from datetime import date
from typing import Any

from pyspark.sql import functions as F

from audi.engine.arrow import records
from audi.lake.delta import Lake, on_days
from audi.lake.ledger import Run
from audi.landing.reading import LARGE_FILE
from audi.ops.records import quarantine
from audi.tables.declaration import DAY


def quarantined_files(lake: Lake, loaded: Collection[tuple[str, date]]) -> list[dict[str, Any]]:
    """Of some feeds' days: each file with rejects, how many, and one reason."""
    rejects = lake.read(quarantine).where(on_days(sorted({day for _, day in loaded})))
    files = rejects.groupBy("feed", DAY, "file").agg(F.count("*").alias("records"), F.min("reason").alias("reason"))
    rows = [row for row in records(files) if (row.pop("feed"), row.pop(DAY)) in loaded]
    return sorted(rows, key=lambda row: row["file"])


def days_with_too_large_a_file(lake: Lake, publish: Run) -> set[tuple[str, date]]:
    rejects = lake.read(quarantine, publish.versions[quarantine.name]).where(F.col("reason").startswith(LARGE_FILE))
    return {(row["feed"], row[DAY]) for row in records(rejects.select("feed", DAY))}
