"""`audi explain`, `show` and `diff`: questions about what was published."""

from collections.abc import Iterable
from dataclasses import asdict
from itertools import groupby
from operator import attrgetter
from typing import Annotated, Any

from typer import Argument, Option

from audi.cli import options
from audi.cli.answers import AsOf, Delivery, Limit, NoNames, Out, Overwrite, Run, head_of, print_what_fits
from audi.cli.output import cell, console, print_json, print_rows

Where = Annotated[str | None, Option("--where", metavar="SQL", help="Only the rows that meet a condition.")]

TITLES = {
    "summary": "Summary",
    "timeline": "Timeline",
    "fields": "Fields, and the source that gave each",
    "trim": "Trim",
    "dates": "Dates",
    "looks": "Looks after the last sighting",
    "line": "Trims of the line",
    "figures": "Figures",
    "coverage": "What each feed saw of the dealer",
    "packages": "Packages",
    "models": "Models that have it, and its feature_id on each",
    "vehicles": "Vehicles",
    "gaps": "Gap in the candidates, and its mend",
    "files": "Source files",
    "settings": "Settings of the run",
}


def explain(
    key: Annotated[str, Argument(help="A VIN, an order number, a dealer, an option code, or any id.")],
    lake: options.LakeDir = None,
    catalog: options.Catalog = None,
    as_of: AsOf = None,
    run: Run = None,
    engine: options.Engine = None,
    conf: options.Conf = None,
    as_json: options.Json = False,
) -> None:
    """Show why a vehicle, model, dealer or feature was published as it was."""
    from audi.audit import explain as explaining
    from audi.lake.locating import lake_of

    settings = options.settings_from(conf, lake=lake, catalog=catalog, engine=engine)
    found = explaining.explain(lake_of(settings), key, run=run, as_of=as_of)
    if as_json:
        return print_json(head_of(found.publish) | {"facts": found.records()})
    if len(found.subjects) > 1:
        console().print(f"{cell(key)} names {len(found.subjects)} vehicles.\n")
    for subject, facts in found.subjects.items():
        console().print(f"{cell(subject)} in {found.publish}", style="bold underline")
        for section, alike in groupby(facts, attrgetter("section")):
            print_filled((asdict(fact) | {"section": None} for fact in alike), f"\n{TITLES[section]}")
        console().print()


def show(
    table: Annotated[str, Argument(help="Such as consolidated.inventory, or just inventory.")],
    lake: options.LakeDir = None,
    catalog: options.Catalog = None,
    as_of: AsOf = None,
    run: Run = None,
    recompute: Annotated[bool, Option("--recompute", help="Derive the --as-of day from history instead.")] = False,
    where: Where = None,
    columns: Annotated[str | None, Option("--columns", metavar="A,B", help="Only these columns.")] = None,
    limit: Limit = 20,
    out: Out = None,
    overwrite: Overwrite = False,
    no_names: NoNames = False,
    engine: options.Engine = None,
    conf: options.Conf = None,
    as_json: options.Json = False,
) -> None:
    """Print or export a table as it was published."""
    from audi.audit import reading
    from audi.lake.locating import lake_of

    delivery = Delivery(out, overwrite, limit, as_json)
    settings = options.settings_from(conf, lake=lake, catalog=catalog, engine=engine)
    found = reading.read(lake_of(settings), table, as_of=as_of, run=run, recompute=recompute)
    head = {"table": found.table.name, "run_id": found.run_id, "as_of": found.as_of, "is_recomputed": recompute}
    rows = found.narrowed(where, columns.replace(",", " ").split() if columns else [])
    names_from = None if columns or no_names else found.publish
    delivery.give(rows, str(found), head, names_from, print_rows if columns else print_what_fits)


def diff(
    before: Annotated[str | None, Argument(help="A run or an as-of day. Default: the last publish but one.")] = None,
    after: Annotated[str | None, Argument(help="Another. Default: the last publish.")] = None,
    lake: options.LakeDir = None,
    catalog: options.Catalog = None,
    table: Annotated[str | None, Option("--table", metavar="NAME", help="One table. Default: all published.")] = None,
    limit: Annotated[int, Option("--limit", metavar="N", min=0, max=10_000, help="Examples of each change.")] = 3,
    out: Out = None,
    overwrite: Overwrite = False,
    engine: options.Engine = None,
    conf: options.Conf = None,
    as_json: options.Json = False,
) -> None:
    """Show what moved between two publishes, by key and column."""
    from audi.audit import export
    from audi.audit.diff import Diff
    from audi.audit.diff_summary import summarize
    from audi.lake.locating import lake_of

    if out:
        export.check_target(out, overwrite)
    settings = options.settings_from(conf, lake=lake, catalog=catalog, engine=engine)
    found = Diff.between(lake_of(settings), before, after)
    rows, causes = found.rows(table), found.causes()
    if out:
        export.export(rows.orderBy("table_name", "key", "change", "column_name"), out, overwrite=overwrite)
    kinds = summarize(rows, limit)
    if as_json:
        return print_json(
            {"before": head_of(found.before), "after": head_of(found.after), "causes": causes, "changes": kinds}
        )
    console().print(f"From {found.before}, to {found.after}", style="bold")
    for cause in causes:
        console().print(f"In between, {cause}.")
    for name, alike in groupby(kinds, lambda kind: kind["table_name"]):
        print_filled(map(_kind_of_change, alike), f"\n{name}")
    if not kinds:
        console().print("Nothing moved.")
    if out:
        console().print(f"\nEvery change is in {out}", soft_wrap=True)


def print_filled(rows: Iterable[dict[str, Any]], title: str) -> None:
    """A table without the columns that no row fills."""
    listed = list(rows)
    filled = [name for name in listed[0] if any(row[name] not in (None, []) for row in listed)]
    print_rows([{name: row[name] for name in filled} for row in listed], title)


def _kind_of_change(kind: dict[str, Any]) -> dict[str, Any]:
    what = " ".join(filter(None, [kind["column_name"], kind["states"], kind["note"] and f"({kind['note']})"]))
    examples = [example["vehicle"] or example["name"] or example["key"] for example in kind["examples"]]
    return {"change": kind["change"], "column": what or None, "rows": kind["count"], "such as": examples}
