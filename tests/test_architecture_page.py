"""The table, the table by vehicle and the check that docs/architecture.md shows work as they are printed."""

import re

import pytest
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

import support
from audi.tables import registry
from audi.tables.columns import Field
from audi.tables.declaration import check, table
from support import rows_of


@pytest.mark.many_runs
def test_the_next_run_fills_the_examples(copy, monkeypatch):
    names = {"DataFrame": DataFrame, "F": F, "Field": Field, "check": check, "table": table}
    for code in re.findall(r"```python\n(.*?)```", (support.ROOT / "docs/architecture.md").read_text(), re.DOTALL):
        exec(code, names)
    for name in ("dealer_sales", "dear_vehicles"):
        monkeypatch.setitem(registry.tables(), f"market.{name}", names[name])
    monkeypatch.setitem(registry.checks(), "unpriced_vehicles", names["unpriced_vehicles"])

    report = support.run(copy / "landing", copy / "lake")

    vehicles = rows_of(copy / "lake", "consolidated.inventory")
    dear = {row["inventory_id"] for row in vehicles if (row["msrp"] or 0) > 100_000}
    assert {row["inventory_id"] for row in rows_of(copy / "lake", "market.dear_vehicles")} == dear != set()
    sold = sum(row["listing_state"] == "SOLD" for row in vehicles if row["dealer_id"])
    assert sum(row["sold"] for row in rows_of(copy / "lake", "market.dealer_sales")) == sold > 0
    assert [result.error for result in report.checks if result.check_name == "unpriced_vehicles"] == [None]
