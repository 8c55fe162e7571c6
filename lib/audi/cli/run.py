"""`audi run` and its single jobs. Spark is imported late, so that --help is quick."""

from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Option

from audi.cli import options
from audi.cli.findings import print_findings
from audi.cli.output import cell, console, print_json, print_rows, progress_of
from audi.errors import AudiError, nearest

if TYPE_CHECKING:
    from audi.pipeline.summary import RunReport

LINES_SHOWN = 10

Date = Annotated[str | None, Option("--date", metavar="DAY", help="Load up to this day. Default: today (UTC).")]
From = Annotated[str | None, Option("--from", metavar="DAY", help="Also reload every landed day from this one on.")]
To = Annotated[str | None, Option("--to", metavar="DAY", help="With --from: the last day to load.")]
Strict = Annotated[bool, Option("--strict", help="Publish, then exit with an error if any check failed.")]
AcceptRowLoss = Annotated[bool, Option("--accept-row-loss", help="Let tables shrink by more than max_row_loss.")]
NoRules = Annotated[bool, Option("--no-rules", help="Drop the rules that the lake remembers.")]
DefaultSettings = Annotated[bool, Option("--default-settings", help="Forget the settings that the lake remembers.")]
Verbose = Annotated[bool, Option("--verbose", help="Also print each table's rows and time, and each rejected file.")]
Job = Annotated[str | None, Option("--job", metavar="NAME", help="Do one job of the run only, as a workflow does.")]


def run(
    landing: options.Landing = None,
    lake: options.LakeDir = None,
    catalog: options.Catalog = None,
    rules: options.Rules = None,
    no_rules: NoRules = False,
    date: Date = None,
    first: From = None,
    last: To = None,
    job: Job = None,
    strict: Strict = False,
    accept_row_loss: AcceptRowLoss = False,
    engine: options.Engine = None,
    conf: options.Conf = None,
    assignments: options.Set = None,
    default_settings: DefaultSettings = False,
    verbose: Verbose = False,
    as_json: options.Json = False,
) -> None:
    """Load each landed day that is new or changed, and publish the tables."""
    from audi.lake.locating import lake_of
    from audi.pipeline import running
    from audi.tables import registry
    from audi.tables.declaration import JOBS

    if (first is None) != (last is None) or (first and date):
        raise AudiError("give --date, or both --from and --to")
    if rules and no_rules:
        raise AudiError("give --rules or --no-rules, not both")
    if job and job not in JOBS:
        raise AudiError(f"no job is named {job}; {nearest(job, JOBS)}")
    settings = options.settings_from(
        conf, assignments, landing=landing, lake=lake, catalog=catalog, rules=rules, engine=engine
    )
    jobs = [job] if job else JOBS
    with progress_of(registry.steps_in(jobs), verbose) as progress:
        report = running.run(
            lake_of(settings),
            settings,
            first=first,
            last=last if date is None else date,
            jobs=jobs,
            no_rules=no_rules,
            default_settings=default_settings,
            accept_row_loss=accept_row_loss,
            progress=progress,
        )
    print_report(report, as_json, verbose)
    if strict and report.failing:
        raise AudiError(f"--strict: checks failed: {', '.join(result.check_name for result in report.failing)}")
    if strict and report.notices:
        raise AudiError(f"--strict: {report.notices[0]}")


def print_report(report: "RunReport", as_json: bool = False, verbose: bool = False) -> None:
    from audi.lake.recipe import assignment

    run, out = report.run, console()
    before = report.previous.row_counts if report.previous else {}
    tables = [
        {"table": name, "rows": rows, "change": rows - before.get(name, 0), "seconds": round(report.seconds[name], 1)}
        for name, rows in sorted(run.row_counts.items())
        if name in report.seconds
    ]
    loaded = Counter(files.feed for files in report.loaded)
    failing = {result.check_name: result.offending_rows for result in report.failing if not result.error}
    errors = {result.check_name: result.error for result in report.failing if result.error}
    if as_json:
        head = {"run_id": run.run_id, "outcome": run.outcome, "as_of": run.as_of}
        details = {"loaded_days": loaded, "quarantined": report.quarantined, "tables": tables}
        news = {"amendment": report.amendment, "changes": report.changes, "remembered": report.remembered}
        faults = {"failing_checks": failing, "check_errors": errors, "notices": list(map(asdict, report.notices))}
        alerts = {"market": report.market and asdict(report.market), "findings": [f.as_row() for f in report.findings]}
        return print_json(head | details | news | faults | {"rebuild_reasons": run.rebuild_reasons} | alerts)
    if report.amendment:
        out.print(cell(report.amendment), soft_wrap=True)
    if report.remembered:
        values = " ".join(assignment(name, value) for name, value in report.remembered.items())
        out.print(cell(f"Settings remembered by the lake: {values}"), soft_wrap=True)
    for change in report.changes:
        out.print(cell(f"Changed: {change}"), soft_wrap=True)
    for reason in run.rebuild_reasons:
        out.print(cell(f"Rebuilt {reason}"), soft_wrap=True)
    if loaded:
        out.print("Days loaded: " + ", ".join(f"{feed} {days}" for feed, days in loaded.items()))
    if verbose:
        for row in report.quarantined:
            out.print(cell(f"Quarantined: {row['file']} ({row['records']}): {row['reason']}"), soft_wrap=True)
        if tables:
            print_rows([row | {"change": f"{row['change']:+}"} for row in tables])
        if failing:
            out.print("Advisory checks failing: " + ", ".join(f"{name} ({n})" for name, n in sorted(failing.items())))
    elif rejected := sum(row["records"] for row in report.quarantined):
        out.print(f"Records quarantined: {rejected:,}; --verbose names their files")
    for notice in report.notices[:LINES_SHOWN]:
        out.print(cell(f"Not in use: {notice}"), style="yellow", soft_wrap=True)
    if (more := len(report.notices) - LINES_SHOWN) > 0:
        out.print(f"Not in use: {more} more; --json lists them all")
    ending = {"published": "published", "unchanged": "found nothing new"}.get(run.outcome)
    out.print(f"Run {run.run_id} {ending or f'did the {run.done_jobs[-1]} job'}, as of {run.as_of}.", style="bold")
    if run.is_finished:
        _print_news(report)


def _print_news(report: "RunReport") -> None:
    out, new = console(), report.new_findings
    if moves := report.market:
        since = f"Since run {report.previous.run_id}, as of {report.previous.as_of}" if report.previous else "So far"
        out.print(f"{since}: arrivals {moves.arrivals:,}, sales {moves.sales:,}, sales reversed {moves.reversals:,}.")
    print_findings("Newly needs attention", new)
    if not new and not report.notices:
        out.print("Nothing new needs attention.")
    if earlier := [finding for finding in report.findings if finding.needs_attention and finding not in new]:
        pages = sum(not finding.is_ok for finding in earlier)
        out.print(f"Still open: pages {pages}, warnings {len(earlier) - pages}. `audi status` lists them.")
