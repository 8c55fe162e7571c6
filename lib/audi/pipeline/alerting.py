"""The last steps before a publish: the checks, what they found, and what happened in the market."""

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
    """The checks take two queries: one at once, and one for those that read a table that this job is `building`."""
    read, checks = cache(work.read), registry.checks().values()
    late = [check for check in checks if not set(check.inputs).isdisjoint(building)]
    awaited = {name for check in late for name in check.inputs if name in building}

    def advise(checks: list[Check]) -> None:
        work.results.extend(checking.advise(checks, read, work.context) if checks else [])

    def count_moves() -> None:
        work.moves = moves(read, work.ledger, work.run)

    def record() -> None:
        _record(work, survey(read, work.ledger, work.ledger.last_publish, work.run.as_of, work.recipe.settings))

    return {
        "checks": (partial(advise, [check for check in checks if check not in late]), set()),
        "late checks": (partial(advise, late), awaited),
        "moves": (count_moves, set()),
        "findings": (record, {*building, "checks", "late checks"}),
    }


def _record(work: Work, found: Survey) -> None:
    last, settings = work.ledger.last_publish, work.recipe.settings
    before = {last.run_id: stored_findings(work.lake, last.run_id)} if last else {}
    now = [*found.beside(work.results), *unused_loads(work.ledger, settings, work.read)]
    compared = with_trends(now, before[last.run_id] if last else [], work.run.as_of)
    work.findings = acknowledged(compared, settings.acknowledged, today())
    work.results.extend(found.results)
    save_findings(work.lake, before | {work.run.run_id: work.findings})
