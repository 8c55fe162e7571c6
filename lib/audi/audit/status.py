"""How the lake is doing: its runs, and what its last publish found."""

from datetime import date
from pathlib import Path

from pyspark.sql import DataFrame

from audi.alerts import loads, runs
from audi.alerts.surveying import descriptions, standing_findings
from audi.alerts.trends import acknowledged, idle_acknowledgements, rank
from audi.config.days import past_day, today
from audi.config.settings import Settings
from audi.engine.arrow import frame
from audi.lake.delta import Lake
from audi.lake.findings import FIELDS, Finding
from audi.lake.ledger import Ledger
from audi.lake.publish import Publish, ledger_of

DDL = ", ".join(f"`{field.name}` {field.type}" for field in FIELDS)
SECTIONS = ("runs", "loads", "feeds", "dealers", "checks", "quarantine", "settings")


def status(lake: Lake, settings: Settings | None = None, morning: date | str | None = None) -> list[Finding]:
    """`settings` gives the acknowledgements, and the engine that commands name. `morning` stands in for today."""
    place = {"lake": lake.place} if isinstance(lake.place, Path) else {"catalog": lake.place}
    settings, day = settings or Settings.model_validate(place), past_day(morning) if morning else today()
    ledger, has_writer = _ledger_and_writer(lake)
    findings = [runs.last_publish(ledger, day), *runs.last_run(ledger, has_writer)]
    if ledger.last_publish:
        publish = Publish(ledger, ledger.last_publish)  # its findings are stored, so no engine need start
        findings += sorted(standing_findings(publish, settings), key=rank)
    else:
        findings += loads.unused_loads(ledger, settings)
    findings += idle_acknowledgements(findings, settings.acknowledged, day, check_names())
    return sorted(acknowledged(findings, settings.acknowledged, day), key=lambda f: SECTIONS.index(f.section))


def check_names() -> set[str]:
    """Every name that a finding can carry."""
    of_runs = {runs.OLD_PUBLISH, runs.UNFINISHED_RUN, "unique_key", "row_loss"}
    return {*descriptions(), *of_runs, *loads.CHECKS, "absent_feeds", "quarantine", "acknowledged"}


def as_frame(lake: Lake, findings: list[Finding]) -> DataFrame:
    return frame(lake.spark, DDL, [finding.as_row() for finding in findings])


def _ledger_and_writer(lake: Lake) -> tuple[Ledger, bool]:
    ledger = ledger_of(lake)
    if not ledger.runs or ledger.runs[-1].outcome != "running":
        return ledger, False
    has_writer = lake.has_writer()
    return ledger if has_writer else Ledger(lake), has_writer  # it may have ended well in between
