"""All the findings of one publish."""

from dataclasses import dataclass
from datetime import date

from audi.alerts import dealers, feeds, market
from audi.alerts.declaration import HistoryCheck
from audi.alerts.loads import unused_loads
from audi.alerts.recent import Read, Recent
from audi.alerts.results import findings_in, result_of
from audi.alerts.trends import with_trends
from audi.config.settings import Settings
from audi.lake.findings import Finding, stored_findings
from audi.lake.ledger import Ledger, Run
from audi.lake.publish import Publish
from audi.lake.results import Result, results_of
from audi.tables import registry

HISTORY_CHECKS = {
    check.name: check
    for module in (feeds, dealers, market)
    for check in vars(module).values()
    if isinstance(check, HistoryCheck)
}


@dataclass(frozen=True)
class Survey:
    """What the checks against history found, and their results."""

    findings: list[Finding]
    results: list[Result]

    def beside(self, others: list[Result]) -> list[Finding]:
        """With the findings of the other checks, and how many passed in all."""
        results = others + self.results
        passed = sum(not result.has_failed for result in results)
        sound = Finding("checks", "all others" if passed < len(results) else "all", "passed", count=passed)
        return [*self.findings, *findings_in(others + [result for result in self.results if result.error]), sound]


def survey(read: Read, ledger: Ledger, previous: Run | None, as_of: date, settings: Settings) -> Survey:
    """A check that meets an error is reported, and is no reason to hold back the tables."""
    findings: list[Finding] = []
    results = []
    try:
        recent = Recent.read(read, ledger, as_of, settings)
    except Exception as error:
        return Survey([], [Result.of_error(c.name, c.table_name, error) for c in HISTORY_CHECKS.values()])
    for check in HISTORY_CHECKS.values():
        try:
            findings += (found := check(recent))
            results.append(result_of(check, found))
        except Exception as error:
            results.append(Result.of_error(check.name, check.table_name, error))
    brought = {load.key for load in ledger.loads_since(previous)}
    return Survey([*findings, *feeds.other_feeds(recent, findings), *feeds.quarantine(recent, brought)], results)


def findings_of(publish: Publish) -> list[Finding]:
    """As the publish stored them. Failing that they are found again, and have no trend."""
    run = publish.run
    if stored := stored_findings(publish.lake, run.run_id):
        return stored
    previous = next((earlier for earlier in reversed(publish.ledger.publishes) if earlier.run_id < run.run_id), None)
    found = survey(publish.read_as_declared, publish.ledger, previous, run.as_of, publish.recipe.settings)
    return found.beside([r for r in results_of(publish.lake, run.run_id) if r.check_name not in HISTORY_CHECKS])


def standing_findings(publish: Publish, settings: Settings) -> list[Finding]:
    """Those of the last publish, with the loads as they are now. `settings` gives the place that commands name."""
    stored = findings_of(publish)
    loads = list(unused_loads(publish.ledger, settings, publish.read_as_declared, publish.recipe.settings))
    before = [finding for finding in stored if finding.section == "loads"]
    others = [finding for finding in stored if finding.section != "loads"]
    return others + with_trends(loads, before, publish.run.as_of, is_later_publish=False)


def descriptions() -> dict[str, str]:
    return {name: check.description for name, check in (registry.checks() | HISTORY_CHECKS).items()}
