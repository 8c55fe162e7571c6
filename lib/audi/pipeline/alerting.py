"""The last steps before a publish: the checks, what they found, and what happened in the market."""

from collections import defaultdict
from collections.abc import Callable, Collection
from functools import cache, partial

from audi.alerts.loads import unused_loads
from audi.alerts.moves import moves
from audi.alerts.surveying import Survey, survey
from audi.alerts.trends import acknowledged, with_trends
from audi.config.days import today
from audi.lake.findings import save_findings, stored_findings
from audi.pipeline import checking
from audi.pipeline.work import Work
from audi.tables import registry
from audi.tables.declaration import Check

Steps = dict[str, tuple[Callable[[], None], set[str]]]  # by name: what to do, and the steps that must come first


def steps(work: Work, building: Collection[str]) -> Steps:
    """Checks that wait for the same of the tables that this job is `building` share a query."""
    read, groups = cache(work.read), defaultdict(list)
    for check in registry.checks().values():
        groups[frozenset(check.inputs).intersection(building)].append(check)

    def advise(checks: list[Check]) -> None:
        work.results.extend(checking.advise(checks, read, work.context))

    def count_moves() -> None:
        work.moves = moves(read, work.ledger, work.run)

    def record() -> None:
        _record(work, survey(read, work.ledger, work.ledger.last_publish, work.run.as_of, work.recipe.settings))

    found: Steps = {
        f"checks from {checks[0].name}": (partial(advise, checks), set(inputs)) for inputs, checks in groups.items()
    }
    return found | {"moves": (count_moves, set()), "findings": (record, {*building, *found})}


def _record(work: Work, found: Survey) -> None:
    last, settings = work.ledger.last_publish, work.recipe.settings
    before = {last.run_id: stored_findings(work.lake, last.run_id)} if last else {}
    now = [*found.beside(work.results), *unused_loads(work.ledger, settings, work.read)]
    compared = with_trends(now, before[last.run_id] if last else [], work.run.as_of)
    work.findings = acknowledged(compared, settings.acknowledged, today())
    work.results.extend(found.results)
    save_findings(work.lake, before | {work.run.run_id: work.findings})
