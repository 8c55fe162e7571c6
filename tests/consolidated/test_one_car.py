"""The car that docs/inventory.md follows. Each table of rows on that page is held against the real one."""

import re

import pytest

from payloads import PORT, STOCK, Feeds, car, day, order, page, span, vin
from support import ROOT

DEALER, VIN = "07B04", vin(42)
PAGE = (ROOT / "docs/inventory.md").read_text()
SHOWN = dict(re.findall(r"^In `([\w.]+)`[^\n]*:\n\n((?:\|.*\n)+)", PAGE, re.MULTILINE))
ITS_ROWS = {
    "transformed.accessaudi_inventory": lambda row: row["order_number"] == "K7Q2" and row["snapshot_date"] in (4, 5),
    "enriched.spells": lambda row: row["vehicle_key"] == VIN,
    "enriched.onegraph_inventory": lambda row: row["vin"] == VIN,
    "enriched.accessaudi_inventory": lambda row: row["vin"] == VIN,
    "ops.looks": lambda row: row["dealer_id"] == DEALER and row["snapshot_date"] > 18,
    "consolidated.inventory": lambda row: row["vin"] == VIN,
}


@pytest.fixture(scope="module")
def tables(spark):
    feeds = Feeds()
    feeds.portal(span(1, 4), DEALER, order("K7Q2", None, 10))
    feeds.portal(span(5, 9), DEALER, order("K7Q2", VIN, 30))
    feeds.portal(span(10, 18), DEALER, order("K7Q2", VIN, 50))
    feeds.portal([*span(1, 18), 21], DEALER, *(order(f"N{n}", vin(n), 50) for n in span(1, 7)))
    feeds.portal(20, DEALER, order("N1", vin(1), 50))
    for number in span(1, 21):
        cars = [car(vin(n), DEALER, STOCK) for n in span(1, 5 if number == 19 else 7)]
        if 6 <= number <= 18:
            cars.append(car(VIN, DEALER, PORT if number < 12 else STOCK, sale=56_300 if number < 16 else 54_900))
        feeds.pages(number, page(cars, total=7 if number == 19 else None))
    return feeds.tables(spark)


def as_shown(column, value):
    if value is None:
        return ""
    return f"{day(value):%b} {day(value).day}" if column.endswith("_date") else str(value)


@pytest.mark.parametrize("name", ITS_ROWS)
def test_the_page_shows_the_rows_of_the_table(tables, name):
    columns, _, *shown = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in SHOWN[name].splitlines())
    rows = filter(ITS_ROWS[name], tables.rows(name))
    assert sorted(shown) == sorted([as_shown(column, row[column]) for column in columns] for row in rows)
    assert SHOWN.keys() == ITS_ROWS.keys()


def test_a_day_earlier_it_is_still_within_its_grace(tables):
    views = ("enriched.onegraph_inventory", "enriched.accessaudi_inventory", "ops.mass_exits")
    earlier = tables.again(*views, "consolidated.models", "consolidated.features", as_of=20)
    assert earlier.one("consolidated.inventory", "listing_state", vin=VIN) == "ACTIVE"
