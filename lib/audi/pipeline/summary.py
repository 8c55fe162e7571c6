"""What a run has to tell when it ends."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from audi.alerts.moves import Moves
from audi.alerts.runs import last_publish
from audi.alerts.surveying import standing_findings
from audi.alerts.trends import acknowledged, rank
from audi.lake.findings import NEW, ONGOING, Finding
from audi.lake.ledger import Run
from audi.lake.publish import Publish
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
    market: Moves | None = None  # since the publish before; None unless the run published
    findings: list[Finding] = field(default_factory=list)  # open or just cleared, the gravest first
    remembered: dict[str, Any] = field(default_factory=dict)  # the settings that the lake gave, and no flag or file
    amendment: str | None = None  # what a withdrawal took out, or put back

    @property
    def failing(self) -> list[Result]:
        return [result for result in self.checks if result.has_failed]

    @property
    def new_findings(self) -> list[Finding]:
        """The pages and warnings that the publish before did not have, and that nobody has acknowledged."""
        return [finding for finding in self.findings if finding.needs_attention and finding.trend == NEW]

    @property
    def changes(self) -> list[str]:
        """Since the publish before: each setting and rule file that differs, and what was done to days."""
        return (recipe_changes(self.previous, self.run) if self.previous else []) + self.run.day_changes


def summarize(work: Work, previous: Run | None, jobs: Sequence[str], morning: date) -> RunReport:
    run, settings = work.run, work.recipe.settings
    is_unchanged = run.outcome == "unchanged"
    checks = results_of(work.lake, previous.run_id) if previous and is_unchanged else work.results
    changed = {load.key for load in work.ledger.held if load.run_id == run.run_id}
    quarantined = quarantined_files(work.lake, changed) if "transformed" in set(jobs) & set(run.due_jobs) else []
    found = notices(work.ledger, settings) if run.is_finished else []
    loaded = [intake.landed for intake in work.intakes]
    unused = [notice for notice in found if notice.needs_attention]
    findings = _still_open(work, previous) if previous and is_unchanged else work.findings
    if run.is_finished:
        findings = acknowledged([last_publish(work.ledger, morning), *findings], settings.acknowledged, morning)
    faults = sorted((finding for finding in findings if finding.severity), key=lambda f: (rank(f), f.key))
    return RunReport(run, previous, loaded, work.seconds, checks, quarantined, unused, work.moves, faults)


def _still_open(work: Work, previous: Run) -> list[Finding]:
    """A run that publishes nothing has no news, except of files that it refused. Its notices tell of those."""
    standing = standing_findings(Publish(work.ledger, previous), work.recipe.settings)
    return [replace(finding, trend=ONGOING) for finding in standing if finding.is_open]
