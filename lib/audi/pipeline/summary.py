"""What a run has to tell when it ends."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from audi.lake.ledger import Run
from audi.lake.recipe import recipe_changes
from audi.lake.results import Result, results_of
from audi.landing.listing import LandedDay
from audi.loading.notices import Notice, notices
from audi.loading.rejects import quarantined_files
from audi.pipeline.work import Work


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


def summarize(work: Work, previous: Run | None, jobs: Sequence[str]) -> RunReport:
    run = work.run
    is_unchanged = run.outcome == "unchanged"
    checks = results_of(work.lake, previous.run_id) if previous and is_unchanged else work.results
    changed = {load.key for load in work.ledger.held if load.run_id == run.run_id}
    quarantined = quarantined_files(work.lake, changed) if "transformed" in set(jobs) & set(run.due_jobs) else []
    found = notices(work.ledger, work.recipe.settings) if run.is_finished else []
    loaded = [intake.landed for intake in work.intakes]
    return RunReport(run, previous, loaded, work.seconds, checks, quarantined, [n for n in found if n.needs_attention])
