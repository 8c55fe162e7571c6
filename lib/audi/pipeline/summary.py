"""What a run has to tell when it ends."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pyspark.sql import functions as F

from audi.engine.arrow import records
from audi.lake.delta import on_days
from audi.lake.ledger import Run
from audi.lake.recipe import recipe_changes
from audi.lake.results import Result, results_of
from audi.landing.listing import LandedDay
from audi.loading.notices import Notice, notices
from audi.ops.records import quarantine
from audi.pipeline.building import Builder
from audi.tables.declaration import DAY


@dataclass(frozen=True)
class RunReport:
    run: Run
    previous: Run | None  # the publish before it
    loaded: list[LandedDay]
    seconds: dict[str, float]
    checks: list[Result]
    quarantined: list[dict[str, Any]]  # of the days loaded: each file with rejects, how many, and one reason
    notices: list[Notice]  # what has landed, is not in use, and needs attention
    remembered: dict[str, Any] = field(default_factory=dict)  # the settings that the lake gave, and no flag or file
    amendment: str | None = None  # what a withdrawal took out, or put back

    @property
    def failing(self) -> list[Result]:
        return [result for result in self.checks if result.has_failed]

    @property
    def changes(self) -> list[str]:
        """Since the publish before: each setting and rule file that differs, and what was done to days."""
        return (recipe_changes(self.previous, self.run) if self.previous else []) + self.run.day_changes


def summarize(builder: Builder, previous: Run | None, jobs: Sequence[str]) -> RunReport:
    run = builder.run
    is_unchanged = run.outcome == "unchanged"
    checks = results_of(builder.lake, previous.run_id) if previous and is_unchanged else builder.results
    quarantined = _quarantined(builder) if "transformed" in set(jobs) & set(run.due_jobs) else []
    found = notices(builder.ledger, builder.recipe.settings) if run.is_finished else []
    loaded = [intake.landed for intake in builder.intakes]
    return RunReport(
        run, previous, loaded, builder.seconds, checks, quarantined, [n for n in found if n.needs_attention]
    )


def _quarantined(builder: Builder) -> list[dict[str, Any]]:
    loaded = {load.key for load in builder.ledger.held if load.run_id == builder.run.run_id}
    rejects = builder.lake.read(quarantine).where(on_days(sorted({day for _, day in loaded})))
    files = rejects.groupBy("feed", DAY, "file").agg(F.count("*").alias("records"), F.min("reason").alias("reason"))
    rows = [row for row in records(files) if (row.pop("feed"), row.pop(DAY)) in loaded]
    return sorted(rows, key=lambda row: row["file"])
