import shutil
from datetime import date

import pytest

import audi
import support
from audi import registry
from audi.ops.records import RECORDS
from audi.simulator import Market

RECORD_TABLES = {*RECORDS, "ops.quarantine"}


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
