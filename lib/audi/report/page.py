"""Gathers the figures, fills the template and writes the file."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from audi.api import Lakehouse
from audi.engine.parallel import THREADS
from audi.errors import AudiError
from audi.lake.delta import Lake
from audi.lake.publish import Publish
from audi.landing.atomic import drafting
from audi.market.metrics import AGED_DAYS
from audi.market.survival import ARRIVAL_DAYS
from audi.market.watching import SALES_DAYS, sales_window
from audi.report import charts, health, market, trends
from audi.report.names import Names

SIGNATURE = b'<meta name="generator" content="audi report">'
UNKNOWN = "\N{EN DASH}"
SECTIONS: list[Callable[[Publish, Names], Any]] = [
    market.total,
    market.carlines,
    market.dealers,
    market.funnel,
    market.flow,
    market.days_on_lot,
    market.ages,
    market.oldest,
    market.expected,
    trends.stock,
    trends.month_ago,
    trends.effects,
    health.feeds,
    health.coverage_map,
    health.mass_exits,
    health.checks,
    health.candidates,
]


def write_report(
    lake: Lakehouse | Lake, out: Path, *, run: int | None = None, as_of: date | str | None = None, note: str = ""
) -> Publish:
    """Report on the latest publish, or on that of a run or a day. `note` is shown under the title."""
    out = out.expanduser()
    try:
        _check_target(out)
    except OSError as error:
        raise AudiError(f"{out}: cannot be read: {error.strerror}") from None
    publish = Publish.find(lake.lake if isinstance(lake, Lakehouse) else lake, run, as_of)
    page = render(publish, note)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with drafting(out) as draft:
            draft.write_text(page, encoding="utf-8")
    except OSError as error:
        raise AudiError(f"{out}: cannot be written: {error.strerror}") from None
    return publish


def render(publish: Publish, note: str = "") -> str:
    names, settings = Names.of(publish), publish.recipe.settings
    with ThreadPoolExecutor(THREADS) as pool:
        figures = {section.__name__: pool.submit(section, publish, names) for section in SECTIONS}
    return (
        _environment()
        .get_template("page.html")
        .render(
            {name: figure.result() for name, figure in figures.items()},
            run=publish.run,
            note=note,
            charts=charts,
            settings=settings,
            sales_window=sales_window(publish.run.as_of, settings),
            SALES_DAYS=SALES_DAYS,
            AGED_DAYS=AGED_DAYS,
            ARRIVAL_DAYS=ARRIVAL_DAYS,
            MONTH_DAYS=trends.MONTH_DAYS,
            DUE_DAYS=market.DUE_DAYS,
        )
    )


def _check_target(out: Path) -> None:
    if out.is_dir() or out.suffix.lower() not in (".html", ".htm"):
        raise AudiError(f"{out}: name an .html file")
    if out.exists() and out.stat().st_size:
        with out.open("rb") as file:
            if SIGNATURE not in file.read(1000):
                raise AudiError(f"{out}: exists and is not an earlier report; name another file, or remove it")


def _environment() -> Environment:
    def formatted(pattern: str) -> Callable[[Any], str]:
        return lambda value: UNKNOWN if value is None else pattern.format(value)

    environment = Environment(
        loader=PackageLoader("audi.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "whole": formatted("{:,.0f}"),
        "tenths": formatted("{:,.1f}"),
        "hundredths": formatted("{:.2f}"),
        "percent": formatted("{:.0%}"),
        "fine_percent": formatted("{:.1%}"),
        "dollars": formatted("${:,.0f}"),
        "day": formatted("{0:%b} {0.day}, {0.year}"),
    }
    return environment
