"""`audi fetch` and `audi import`: the commands that write the landing folder."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from audi import sources
from audi.cli.options import Conf, Landing, Set, settings_from

Replace = Annotated[
    bool | None,
    Option(
        "--replace/--merge",
        help="Drop, or keep, the landed rows that an export lacks on its days. Default: keep, but stop if unclear.",
    ),
]


def fetch(
    feeds: Annotated[list[str] | None, Argument(metavar="[FEED]...", help="By default, all six.")] = None,
    landing: Landing = None,
    first: Annotated[str | None, Option("--from", metavar="DAY", help="Land portal history from this day.")] = None,
    last: Annotated[str | None, Option("--to", metavar="DAY", help="Land portal history up to this day.")] = None,
    strict: Annotated[bool, Option("--strict", help="Fail if even one dealer, catalog id or field does.")] = False,
    conf: Conf = None,
    assignments: Set = None,
) -> None:
    """Fetch the feeds into the landing folder. A rerun fetches only what is missing."""
    report = sources.fetch(settings_from(conf, assignments, landing=landing), feeds or (), first=first, last=last)
    _show(report)
    report.raise_for_failures(strict=strict)


def import_exports(
    exports: Annotated[Path, Argument(metavar="EXPORT_DIR", help="JSON, CSV or Parquet, named after their tables.")],
    landing: Landing = None,
    replace: Replace = None,
    conf: Conf = None,
    assignments: Set = None,
) -> None:
    """File BigQuery exports of the portal's tables into the landing folder."""
    from audi.sources import exports as importer

    report = importer.import_exports(settings_from(conf, assignments, landing=landing), exports, replace=replace)
    _show(report)
    report.raise_for_failures(strict=True)


def _show(report: sources.Report) -> None:
    for line in report.summary():
        echo(line)
    for line in report.warnings:
        echo(f"warning: {line}", err=True)
    for line in report.gaps():
        echo(f"missing: {line}", err=True)
    if report.gaps():
        echo("`audi doctor` looks for the right paths. With those, a rerun today fills the gaps.", err=True)
    for line in report.problems():
        echo(f"failed: {line}", err=True)
