"""`audi status` and `audi maintain`: looking after a lake."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Option

from audi.cli import options
from audi.cli.findings import LINES_SHOWN, print_findings
from audi.cli.output import cell, console, print_json, print_rows, progress_of
from audi.errors import AudiError

if TYPE_CHECKING:
    from audi.lake.findings import Finding

Check = Annotated[bool, Option("--check", help="Exit with an error if anything needs a person.")]
Morning = Annotated[str | None, Option("--date", metavar="DAY", help="Take this day for today, as in a replay.")]
PAGES_NAMED = 5


def status(
    lake: options.LakeDir = None,
    catalog: options.Catalog = None,
    check: Check = False,
    date: Morning = None,
    engine: options.Engine = None,
    conf: options.Conf = None,
    as_json: options.Json = False,
) -> None:
    """Show the last publish, what needs a person or a look, and how to resume a run that failed."""
    from audi.alerts.runs import RESUME
    from audi.audit import status as looking
    from audi.lake.locating import lake_of

    settings = options.settings_from(conf, lake=lake, catalog=catalog, engine=engine)
    findings = looking.status(lake_of(settings), settings, date)
    told = [finding for finding in findings if finding.item != RESUME]
    if as_json:
        print_json({"is_ok": all(f.is_ok for f in findings), "findings": [f.as_row() for f in findings]})
    else:
        _print_status(told)
        for finding in (finding for finding in findings if finding.item == RESUME):
            console().print(f"Resume with: {cell(finding.detail)}", style="bold", soft_wrap=True)
    if check and (pages := [finding for finding in told if not finding.is_ok]):
        # A scheduler's mail may show nothing but this.
        lines = [cell(finding) for finding in pages[:PAGES_NAMED]]
        more = [f"and {len(pages) - PAGES_NAMED} more"] if pages[PAGES_NAMED:] else []
        raise AudiError("\n  ".join(["a person is needed; docs/runbook.md has a line for each check", *lines, *more]))


def _print_status(findings: list["Finding"]) -> None:
    out, shown = console(), ("item", "state", "day", "count", "detail")
    if sound := [finding for finding in findings if not finding.severity]:
        print_rows([{name: getattr(finding, name) for name in shown} for finding in sound])
        out.print()
    standing = [finding for finding in findings if finding.is_open and not finding.acknowledged]
    for title, severity in {"Needs a person": "page", "Warnings": "warning", "Notes": "note"}.items():
        print_findings(title, [finding for finding in standing if finding.severity == severity])
    print_findings("Acknowledged", [finding for finding in findings if finding.acknowledged])
    print_findings("Cleared", [finding for finding in findings if finding.severity and not finding.is_open])
    if all(finding.is_ok for finding in findings):
        out.print("Nothing needs a person.", style="bold")
    # Each command gets a line of its own, so that it can be copied.
    for finding in sorted((f for f in findings if f.remedy), key=lambda f: f.is_ok)[:LINES_SHOWN]:
        out.print(cell(f"{finding.item} of {finding.day}, {finding.state}. {finding.remedy}"), soft_wrap=True)


def maintain(
    lake: options.LakeDir = None,
    catalog: options.Catalog = None,
    tables: Annotated[list[str] | None, Option("--table", metavar="NAME", help="Only this table. Repeatable.")] = None,
    engine: options.Engine = None,
    conf: options.Conf = None,
    as_json: options.Json = False,
) -> None:
    """Compact scattered tables, and delete the files that no audit can still need."""
    from audi.lake import maintenance
    from audi.lake.delta import AUDIT_DAYS
    from audi.lake.locating import lake_of

    settings = options.settings_from(conf, lake=lake, catalog=catalog, engine=engine)
    with progress_of(len(maintenance.tables_named(tables or []))) as progress:
        done = maintenance.maintain(lake_of(settings), tables or [], progress)
    if as_json:
        return print_json({"retention_days": AUDIT_DAYS, "tables": list(map(asdict, done))})
    if compacted := [asdict(table) for table in done if table.files_after != table.files_before]:
        print_rows(compacted)
    console().print(
        f"Tables vacuumed: {len(done)}. Compacted: {len(compacted)}. "
        f"The publishes of the last {AUDIT_DAYS} days can still be read."
    )
