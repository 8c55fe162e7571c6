"""`audi report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from audi.cli import options
from audi.cli.answers import AsOf, Run
from audi.cli.output import cell, console

Out = Annotated[Path, Option("--out", metavar="FILE", help="The .html file. An earlier report there is replaced.")]


def report(
    lake: options.LakeDir = None,
    catalog: options.Catalog = None,
    out: Out = Path("report.html"),
    as_of: AsOf = None,
    run: Run = None,
    engine: options.Engine = None,
    conf: options.Conf = None,
) -> None:
    """Write the state of the market and of the pipeline as one HTML file that works offline."""
    from audi.lake.locating import lake_of
    from audi.report import write_report

    settings = options.settings_from(conf, lake=lake, catalog=catalog, engine=engine)
    publish = write_report(lake_of(settings), out, run=run, as_of=as_of)
    console().print(f"Wrote {cell(out)}, on {publish}.", soft_wrap=True)
