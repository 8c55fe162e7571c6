"""`audi sql` and `audi metrics`: an analyst's questions."""

import sys
from typing import Annotated

from typer import Argument, Option

from audi.cli import options
from audi.cli.answers import AsOf, Delivery, Limit, NoNames, Out, Overwrite, Row, Run, head_of
from audi.cli.output import console, print_rows

By = Annotated[
    list[str] | None,
    Option(
        "--by",
        metavar="A,B",
        help="Any of model, line, year, trim, package, option, color, interior, dealer, state and age.",
    ),
]
Where = Annotated[str | None, Option("--where", metavar="SQL", help="A condition on the columns of market.vehicles.")]
Near = Annotated[str | None, Option("--near", metavar="PLACE", help="A dealer's id, or LATITUDE,LONGITUDE.")]
Miles = Annotated[float | None, Option("--miles", metavar="N", help="How far from --near. Default: 50.")]

COUNTS = ("on_lot", "in_transit", "on_order", "sales")


def sql(
    query: Annotated[
        str, Argument(help="One SELECT, such as 'SELECT * FROM market.vehicles'. - reads standard input.")
    ],
    lake: options.LakeDir = None,
    catalog: options.Catalog = None,
    as_of: AsOf = None,
    run: Run = None,
    limit: Limit = 1000,
    out: Out = None,
    overwrite: Overwrite = False,
    no_names: NoNames = False,
    engine: options.Engine = None,
    conf: options.Conf = None,
    as_json: options.Json = False,
) -> None:
    """Run a query on the tables of one publish. It cannot write."""
    from audi.audit import sql as querying
    from audi.audit.reading import blaming
    from audi.lake.locating import lake_of
    from audi.lake.publish import Publish

    delivery = Delivery(out, overwrite, limit, as_json)
    text = sys.stdin.read(querying.MAX_LENGTH + 1) if query == "-" else query
    publish = Publish.find(lake_of(options.settings_from(conf, lake=lake, catalog=catalog, engine=engine)), run, as_of)
    rows = querying.query(publish, text)
    with blaming("the query"):
        delivery.give(rows, f"In {publish}", head_of(publish), None if no_names else publish)


def metrics(
    by: By = None,
    where: Where = None,
    near: Near = None,
    miles: Miles = None,
    lake: options.LakeDir = None,
    catalog: options.Catalog = None,
    as_of: AsOf = None,
    run: Run = None,
    limit: Limit = 1000,
    out: Out = None,
    overwrite: Overwrite = False,
    engine: options.Engine = None,
    conf: options.Conf = None,
    as_json: options.Json = False,
) -> None:
    """Show stock, sales, supply and days on lot, for the whole market or by group."""
    from audi.audit.grouping import grouped_metrics
    from audi.lake.locating import lake_of
    from audi.lake.publish import Publish

    delivery = Delivery(out, overwrite, limit, as_json)
    publish = Publish.find(lake_of(options.settings_from(conf, lake=lake, catalog=catalog, engine=engine)), run, as_of)
    rows = grouped_metrics(publish, by or (), where, near, miles)
    delivery.give(rows, f"In {publish}", head_of(publish), None, _print_metrics)


def _print_metrics(rows: list[Row]) -> None:
    names = list(rows[0])
    groups = [name for name in names[: names.index(COUNTS[0])] if name != "model_id"]
    print_rows(
        [
            {name: row[name] for name in (*groups, *COUNTS)}
            | {name: _with_interval(row, name) for name in ("days_supply", "median_days_on_lot")}
            | {"mean_discount": row["mean_discount"] and round(row["mean_discount"])}
            for row in rows
        ]
    )
    console().print("In brackets, the 95% interval. --json and --out give every figure.")


def _with_interval(row: Row, name: str) -> str | None:
    value, low, high = (row[column] for column in (name, f"{name}_low", f"{name}_high"))
    if value is None:
        return None if low is None else f"at least {low:.0f}"
    return f"{value:.0f}" if low is None else f"{value:.0f} ({low:.0f} to {high:.0f})"
