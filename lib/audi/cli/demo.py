"""`audi demo`: land a simulated market, run it, and show what came out."""

import shlex
import shutil
import sys
from importlib.resources import as_file, files
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from audi.cli import options
from audi.cli.output import console, print_rows, progress_of
from audi.cli.run import print_report
from audi.config.settings import Settings
from audi.errors import AudiError

if TYPE_CHECKING:
    from audi.lake.delta import Lake
    from audi.lake.ledger import Run

MARKER = ".audi-demo"
STRONG_TASTES = {"WQS": 0.4, "PWK": 2.5}  # or so small a market would show no package that sells faster or slower


def demo(
    out: Annotated[Path, Option(metavar="DIR", help="Where to put it. An earlier demo there is replaced.")] = Path(
        "out/demo"
    ),
    dealers: Annotated[int, Option(help="300 is national: about 65,000 sightings a day.")] = 12,
    days: Annotated[int, Option(help="Days of history.")] = 60,
    seed: Annotated[int, Option(help="The same seed gives the same market.")] = 1,
    engine: options.Engine = None,
) -> None:
    """Land a simulated market, run the pipeline on it, and show what came out."""
    from audi.lake.locating import lake_of
    from audi.pipeline import running
    from audi.report import write_report
    from audi.simulator import Market
    from audi.tables import registry
    from audi.tables.declaration import JOBS

    settings = options.settings_from(
        None, landing=out / "landing", rules=out / "rules", lake=out / "lake", engine=engine
    )
    lake, market = lake_of(settings), Market(dealers, days, seed, tastes=STRONG_TASTES)
    _prepare(out, lake)
    console().print(f"Simulating {dealers} dealers over {days} days, in {out / 'landing'}. None of it is real data.")
    market.land(out / "landing")
    for day in market.days[-2:]:  # a backfill, then a daily run, so that there is a past to audit
        with progress_of(registry.steps_in(JOBS)) as progress:
            report = running.run(lake, settings, last=day, progress=progress)
    console().print()
    print_report(report)
    _show_results(lake, settings, out, report.run)
    write_report(lake, out / "report.html", note="Simulated data.")
    console().print(f"\nOpen the report: {out / 'report.html'}", style="bold", soft_wrap=True)


def _prepare(out: Path, lake: "Lake") -> None:
    """Only a folder that an earlier demo made is cleared. Its rules stay, since the user may have edited them."""
    if out.exists() and not (out / MARKER).exists() and (not out.is_dir() or any(out.iterdir())):
        raise AudiError(f"{out}: holds something other than a demo; name an empty or new folder with --out")
    with lake.writing():
        (out / MARKER).touch()
        for folder in (out / "landing", *(out / "lake").iterdir()):
            if folder.is_dir():
                shutil.rmtree(folder)
    if not (out / "rules").exists():
        with as_file(files("audi") / "example_rules") as example:
            shutil.copytree(example, out / "rules")


def _show_results(lake: "Lake", settings: Settings, out: Path, run: "Run") -> None:
    from pyspark.sql import functions as F

    from audi.engine.arrow import records
    from audi.tables.registry import find_table

    sold = lake.read(find_table("market.vehicles")).dropna(subset=["arrival_date", "inferred_sold_date"])
    shown = ("vin", "model_label", "dealer_name", "arrival_date", "inferred_sold_date", "age_days")
    sales = records(sold.orderBy(F.desc("inferred_sold_date"), "vin").select(*shown).limit(5))
    console().print()
    print_rows(sales, "The latest sales, from market.vehicles")

    place = [
        "--lake",
        str(out / "lake"),
        *(["--engine", settings.engine] if settings.engine != Settings().engine else []),
    ]
    suggestions = [
        *(["explain", sale["vin"]] for sale in sales[:1]),
        *([["diff", str(run.run_id - 1), str(run.run_id)]] if run.run_id > 1 else []),
        ["metrics", "--by", "line"],
        ["status", "--date", str(run.as_of)],  # or the simulated days would be old ones
        ["rules", "--rules", str(out / "rules")],
    ]
    console().print("\nTry next", style="bold")
    for words in suggestions:
        console().print("  " + shlex.join([_program(), *words, *place]), soft_wrap=True)


def _program() -> str:
    """`make demo` runs the command from a virtual environment that is not on PATH."""
    return "audi" if shutil.which("audi") else sys.argv[0]
