"""`audi status` and `audi maintain`: looking after a lake."""

from dataclasses import asdict
from itertools import groupby
from operator import attrgetter
from typing import Annotated

from typer import Option

from audi.cli import options
from audi.cli.audit import print_filled
from audi.cli.output import cell, console, print_json, print_rows, progress_of

TITLES = {
    "runs": "Runs",
    "loads": "Loads",
    "checks": "Checks",
    "feeds": "Feeds",
    "dealers": "Dark dealers",
    "quarantine": "Quarantine",
}
ROWS_SHOWN = 20
UNSHOWN = ("section", "is_ok", "remedy")


def status(
    lake: options.LakeDir = None,
    catalog: options.Catalog = None,
    engine: options.Engine = None,
    conf: options.Conf = None,
    as_json: options.Json = False,
) -> None:
    """Show the last publish, what failed and how to resume it, and which feeds and dealers are dark."""
    from audi.audit import status as looking
    from audi.lake.locating import lake_of

    settings = options.settings_from(conf, lake=lake, catalog=catalog, engine=engine)
    findings = looking.status(lake_of(settings), settings)
    if as_json:
        return print_json({"is_ok": all(f.is_ok for f in findings), "findings": list(map(asdict, findings))})
    out = console()
    for section, alike in groupby((f for f in findings if f.item != looking.RESUME), attrgetter("section")):
        rows = [{"": None if f.is_ok else "!"} | asdict(f) | dict.fromkeys(UNSHOWN) for f in alike]
        print_filled(rows[:ROWS_SHOWN], TITLES[section])
        out.print(f"and {len(rows) - ROWS_SHOWN} more; --json lists them all\n" if rows[ROWS_SHOWN:] else "")
    # Each command gets a line of its own, so that it can be copied.
    for finding in sorted((f for f in findings if f.remedy), key=attrgetter("is_ok"))[:ROWS_SHOWN]:
        out.print(cell(f"{finding.item} of {finding.day}, {finding.state}. {finding.remedy}"), soft_wrap=True)
    for finding in findings:
        if finding.item == looking.RESUME:
            out.print(f"Resume with: {cell(finding.detail)}", style="bold", soft_wrap=True)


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
