"""Ways to run the product and to read a lake, the latter through a Delta reader that is not the product's."""

import os
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder

from audi.config.settings import Settings
from audi.lake.locating import lake_of
from audi.pipeline import running
from audi.simulator import Market
from audi.tables import registry

ROOT = Path(__file__).parent.parent
ENVIRONMENT = dict(os.environ)  # before a session adds its own variables
ENGINE = "spark"  # set from --engine


def open_lake(lake):
    """In this process: the test must use the `spark` fixture."""
    return lake_of(Settings(lake=lake, engine=ENGINE))


def run(landing, lake, *, first=None, last=None, rules=None, settings=None, **options):
    """One run in this process: the test must use the `spark` fixture."""
    chosen = Settings(landing=landing, lake=lake, rules=rules, engine=ENGINE, **(settings or {}))
    return running.run(lake_of(chosen), chosen, first=first, last=last, **options)


def audi(*arguments, check=True, **options):
    """The command, in a process of its own."""
    command = [Path(sys.executable).with_name("audi"), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **{"env": ENVIRONMENT} | options)
    assert not (check and done.returncode), done.stderr[-3000:]
    return done


def delta_table(lake, name, version=None):
    return DeltaTable(Path(lake, *name.split(".")), version=version)


def rows_of(lake, name, version=None):
    query = QueryBuilder().register("t", delta_table(lake, name, version)).execute("select * from t")
    return pa.table(query.read_all()).to_pylist()


def contents(lake, names=None):
    """Each table as a bag of rows. Floats are rounded, since the order of a sum is the engine's choice."""

    def text(row):
        return repr({name: round(value, 9) if isinstance(value, float) else value for name, value in row.items()})

    return {name: Counter(map(text, rows_of(lake, name))) for name in names or registry.tables()}


def assert_same_tables(lake, expected, names=None):
    """`expected` is another lake, or what `contents` gave for one."""
    wanted = expected if isinstance(expected, dict) else contents(expected, names)
    for name, rows in contents(lake, names).items():
        extra, missing = list(rows - wanted[name]), list(wanted[name] - rows)
        assert not extra + missing, f"{name}: extra {sorted(extra)[:2]}, missing {sorted(missing)[:2]}"


@dataclass(frozen=True)
class Sample:
    market: Market
    landing: Path
    lake: Path
    published_days: list  # the as-of days of runs 1, 2 and 3; the days before the first were backfilled

    @classmethod
    def build(cls, folder):
        market = Market(dealers=6, days=50, seed=7)
        market.land(folder / "landing")
        days = [market.days[-10], market.days[-2], market.days[-1]]
        for day in days:
            flags = ["--landing", folder / "landing", "--lake", folder / "lake", "--rules", ROOT / "rules"]
            audi("run", *flags, "--date", day, "--engine", "sail")
        return cls(market, folder / "landing", folder / "lake", days)
