"""The troubles that Sail goes through one by one, in three whole runs on real Spark."""

import gzip
import shutil

import pytest

import audi
import support
from audi.engine.arrow import records
from audi.lake.delta import Lake
from audi.simulator import Market
from audi.tables import registry
from support import assert_same_tables, rows_of

pytestmark = [pytest.mark.spark_only, pytest.mark.system]

INVENTORY = "consolidated.inventory"
OTHER_PATH = "feeds.onegraph_inventory.fields.cars.commission_number=stockCar.vin"


def zip_anew(path):
    path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes()), compresslevel=0))


def by_id(rows):
    return sorted(rows, key=lambda row: row["inventory_id"])


def test_a_crash_a_reparse_and_a_withdrawal_give_a_fresh_load_and_leave_the_first_publish(spark, tmp_path, monkeypatch):
    market, landing, folder = Market(dealers=2, days=5, seed=5), tmp_path / "landing", tmp_path / "un lac à part"
    market.land(landing)
    on_sail = ["run", "--landing", landing, "--engine", "sail"]
    support.audi(*on_sail, "--lake", folder, "--date", market.days[-2])
    first_publish = by_id(rows_of(folder, INVENTORY))

    paths = {"onegraph_inventory": {"fields": {"cars": {"commission_number": "stockCar.vin"}}}}
    lake = audi.open_lake(folder, landing=landing, feeds=paths)
    with monkeypatch.context() as patch:
        patch.setattr(Lake, "merge", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            lake.run()
    zip_anew(next((landing / "onegraph_inventory" / str(market.days[0])).iterdir()))
    (emptied := max((landing / "onegraph_inventory" / str(market.days[2])).iterdir())).rename(tmp_path / "aside")
    emptied.touch()
    assert [(notice.day, notice.state) for notice in lake.run().notices] == [(market.days[2], "held back")]
    (tmp_path / "aside").replace(emptied)
    lake.withdraw("onegraph_inventory", market.days[1])

    shutil.rmtree(landing / "onegraph_inventory" / str(market.days[1]))
    support.audi(*on_sail, "--lake", tmp_path / "fresh", "--set", OTHER_PATH)
    assert_same_tables(folder, tmp_path / "fresh", registry.tables().keys() - {"raw.onegraph_inventory"})
    assert {row["snapshot_date"] for row in rows_of(folder, "raw.onegraph_inventory")} == set(market.days)

    assert by_id(records(lake.read(INVENTORY, run=1))) == first_publish != by_id(rows_of(folder, INVENTORY))
    vin = next(row["vin"] for row in first_publish if row["commission_number"])
    assert records(lake.diff(1, 4, table=INVENTORY).where(f"column_name = 'commission_number' AND after = '{vin}'"))
    assert records(lake.explain(vin).where(f"item = 'commission_number' AND value = '{vin}'"))
