"""One process holds one engine. The suite runs on Spark, then its engine tests run again with `--engine sail`."""

import shutil
import sys
from datetime import date

import pytest
from hypothesis import HealthCheck, settings

import audi
import support
from audi import cli
from audi.engine.session import get_session
from audi.ops.records import RECORDS
from audi.pipeline import alerting
from audi.simulator import Market
from audi.tables import registry

# A whole run takes Spark over a minute, so `make test` leaves these to Sail, and `make test-system` has them on Spark.
WHOLE_RUN_FIXTURES = {"loaded", "sample", "story", "every_table"}
RECORD_TABLES = {*RECORDS, "ops.quarantine"}

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--engine", choices=["spark", "sail"], default="spark")


def pytest_configure(config):
    support.ENGINE = config.getoption("engine")


@pytest.hookimpl(tryfirst=True)  # before -m reads the markers
def pytest_collection_modifyitems(config, items):
    if never := [item.nodeid for item in items if not engines_of(item)]:
        raise pytest.UsageError(f"these would run on neither engine: {', '.join(never)}")
    for item in items:
        if support.ENGINE == "spark" and "spark" in item.fixturenames and WHOLE_RUN_FIXTURES & set(item.fixturenames):
            item.add_marker("system")
    config.hook.pytest_deselected(items=[item for item in items if support.ENGINE not in engines_of(item)])
    items[:] = [item for item in items if support.ENGINE in engines_of(item)]


def engines_of(item):
    """A test that needs no engine runs once: in Spark's turn, or in Sail's if that spares building the sample twice."""
    if item.get_closest_marker("many_runs") or item.path.is_relative_to(support.ROOT / "tests/upgrade"):
        engines = {"sail"}
    elif "spark" in item.fixturenames:
        engines = {"spark", "sail"}
    else:
        engines = {"sail"} if "sample" in item.fixturenames and not item.get_closest_marker("system") else {"spark"}
    return engines - {"sail"} if item.get_closest_marker("spark_only") else engines


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A test that finds nothing to test fails."""
    report = yield
    if report.skipped:
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def spark():
    return get_session(support.ENGINE, is_small=True)


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """A small simulated market, its landing folder, and a lake of three runs. Copy the lake to change it."""
    return support.Sample.build(tmp_path_factory.mktemp("sample"))


@pytest.fixture
def command(spark, monkeypatch, capsys):
    """The command line on a lake, in this process. It returns what was printed."""

    def call(lake, *words):
        place = ["--lake", lake.settings.lake, "--engine", support.ENGINE]
        monkeypatch.setattr(sys, "argv", ["audi", *map(str, [*words, *place])])
        monkeypatch.setattr(cli.app, "registered_callback", None)  # it would take logging from the other tests
        cli.app(standalone_mode=False)
        return capsys.readouterr().out

    return call


@pytest.fixture
def lake(spark, tmp_path):
    """A lake that is yet to be made, and its landing folder."""
    return audi.open_lake(tmp_path / "lake", landing=tmp_path / "landing", engine=support.ENGINE)


@pytest.fixture
def records_only(monkeypatch):
    """Runs build only what says which records the lake holds, in a fifth of the time."""
    kept = {name: table for name, table in registry.tables().items() if table.job == "raw" or name in RECORD_TABLES}
    monkeypatch.setattr(registry, "tables", lambda: kept)
    monkeypatch.setattr(registry, "checks", dict)
    monkeypatch.setattr(alerting, "steps", lambda *_: {})


@pytest.fixture(scope="session")
def market():
    return Market(dealers=4, days=12, seed=11, last_day=date(2026, 10, 5))  # across the end of a month


@pytest.fixture(scope="session")
def loaded(spark, market, tmp_path_factory):
    """The market's landing folder, and a lake that took it in one backfill."""
    folder = tmp_path_factory.mktemp("backfill") / "un dossier à part"
    market.land(folder / "landing")
    support.run(folder / "landing", folder / "lake", rules=support.ROOT / "rules")
    return folder


@pytest.fixture(scope="session")
def backfilled(loaded):
    return support.contents(loaded / "lake")


@pytest.fixture
def copy(loaded, tmp_path):
    """A landing folder and lake to change. Their file times are new, as after a download."""
    return shutil.copytree(loaded, tmp_path / "copy", copy_function=shutil.copyfile)
