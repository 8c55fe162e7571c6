"""A twelve-day story with one vehicle per question. Runs 1 and 3 publish days 6 and 12; run 2 finds nothing new."""

import shutil

import pytest

import audi
import support
from audi.lake.ledger import Ledger
from payloads import PORT, STOCK, Landing, car, carline, day, order, page, span, vin

FACTORY, AT_PORT, LAST_LEG, ON_LOT = 10, 30, 35, 50


def land_story(folder):
    feeds, always = Landing(folder), span(1, 12)
    feeds.carlines(span(1, 3), carline("2026 Audi A4", Premium=["8WCAAY 0 2026"], Plus=["8WCAAY 0 WPS 2026"]))
    feeds.carlines(span(4, 12), carline("2026 Audi A4", Premium=["8WCAAY 0 2026"], Plus=["8WCAAY 1 WPS 2026"]))
    feeds.product(12, "8WCAAY", 2026, "XPP", name="A4 sedan")
    feeds.dealers(1, {"dealerId": "USA01A01", "name": "=HYPERLINK(1)"}, {"dealerId": "USA01A02", "name": "Audi [b]Two"})

    a4 = {"id": "8WCAAY 0 2026", "year": 2026}
    for number in always:
        cars = [car(vin(1), "01A01", STOCK, msrp=50_000 if number < 9 else 49_000, **a4)]
        cars += [car(vin(2), "01A01", PORT if number < 3 else STOCK, msrp=56_300, **a4)] * (number <= 5)  # sold
        cars += [car(vin(3), "01A01", STOCK, **a4)] * (number <= 2 or number >= 10)  # sold, and back
        cars += [car(vin(5), "01A01", PORT, **a4)]  # the portal ties it to ORDER5 on day 9
        cars += [car(vin(8), "01A01", STOCK, id="ZZZZZZ 0 2026", year=2026)] * (number >= 8)  # of no known model
        feeds.pages(number, page(cars, total=40 if number in (6, 7) else None))

    in_portal = {"code": "8WCAAY", "year": 2026}
    feeds.portal(always, "01A01", order("ORDER1", vin(1), ON_LOT))
    feeds.portal(span(1, 5), "01A01", order("ORDER2", vin(2), ON_LOT, options="XPP", msrp=56_000, **in_portal))
    feeds.portal(span(1, 8), "01A01", order("ORDER4", None, FACTORY), order("ORDER5", None, FACTORY))
    feeds.portal(span(9, 12), "01A01", order("ORDER4", vin(4), AT_PORT), order("ORDER5", vin(5), AT_PORT))
    # One number, three vehicles: a car that left, an order that gained its VIN, and a new order.
    feeds.portal(1, "01A01", order("REUSED", vin(6), ON_LOT))
    feeds.portal(span(5, 7), "01A01", order("REUSED", None, FACTORY))
    feeds.portal(8, "01A01", order("REUSED", vin(7), AT_PORT))
    feeds.portal(span(11, 12), "01A01", order("REUSED", None, FACTORY))
    feeds.portal(12, "01A01", {"commNum": None})
    feeds.portal(-400, "01A04", order("LONGAGO", vin(10), ON_LOT))
    feeds.portal(span(1, 4), "01A02", order("SILENT", vin(9), ON_LOT))
    feeds.portal(span(1, 11), "01A03", *(order(f"CUT{n}", vin(20 + n), ON_LOT) for n in range(6)))
    feeds.portal(12, "01A03", order("CUT0", vin(20), ON_LOT))
    # Two cars vanish on their way: one comes back, and the other, on its last leg, stays away.
    feeds.portal([1, 12], "01A01", order("HIDDEN", vin(11), AT_PORT))
    feeds.portal(-4, "01A01", order("LASTLEG", vin(12), LAST_LEG))
    feeds.portal(always, "01A05", *(order(f"KEPT{n}", vin(30 + n), ON_LOT) for n in range(14)))
    feeds.portal(span(1, 2), "01A05", *(order(f"DROPPED{n}", vin(50 + n), ON_LOT) for n in range(10)))


@pytest.fixture(scope="session")
def story(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("story")
    land_story(folder / "landing")
    lake = audi.open_lake(folder / "lake", landing=folder / "landing", engine=support.ENGINE)
    for number in (6, 6, 12):
        lake.run(day(number))
    return lake


@pytest.fixture
def story_copy(story, tmp_path):
    shutil.copytree(story.settings.lake, tmp_path / "lake")
    return audi.open_lake(tmp_path / "lake", landing=story.settings.landing, engine=support.ENGINE)


@pytest.fixture
def amend(story_copy):
    """Change the rows that the copy's last run published of a table, which spares a test a whole run."""

    def call(name, change):
        lake, table = story_copy.lake, audi.find_table(name)
        lake.replace(table, change(story_copy.read(name)))
        ledger = Ledger(lake)
        ledger.last_publish.versions[table.name] = lake.version(table)
        ledger.save_runs()

    return call
