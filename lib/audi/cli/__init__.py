"""The `audi` command."""

import gc
import sys
from contextlib import nullcontext
from importlib.metadata import version
from typing import Annotated

import typer

from audi.cli import amend, analysis, audit, demo, doctor, fetch, jars, report, rules, run, upkeep
from audi.cli.output import only_json, show_notices
from audi.engine.failures import naming_causes
from audi.errors import AudiError

app = typer.Typer(
    help="Turn Audi's US feeds into Delta tables.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they can print local variables, and so secrets
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print("audi", version("audi-lakehouse"))
        raise typer.Exit


@app.callback()
def _before_any_command(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    show_notices()


app.command()(demo.demo)
app.command()(run.run)
app.command()(amend.withdraw)
app.command()(amend.accept)
app.command()(upkeep.status)
app.command()(audit.explain)
app.command()(audit.show)
app.command()(audit.diff)
app.command(context_settings={"ignore_unknown_options": True})(analysis.sql)  # a query may open with a -- comment
app.command()(analysis.metrics)
app.command()(report.report)
app.command()(upkeep.maintain)
app.command()(rules.rules)
app.command()(doctor.doctor)
app.command()(fetch.fetch)
app.command("import")(fetch.import_exports)
app.command()(jars.jars)


def main() -> None:
    gc.freeze()  # or each collection would walk all that was imported
    try:
        with only_json() if "--json" in sys.argv else nullcontext(), naming_causes():
            app()
    except AudiError as error:
        sys.exit(f"error: {error}")
