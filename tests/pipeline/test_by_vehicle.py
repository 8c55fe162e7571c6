"""Five mornings on a lake of ten weeks, with the portal a day late. Each old week holds one reason to go back to it.

Weeks begin on days 2, 9, 16 and so on.
"""

from dataclasses import dataclass
from pathlib import Path

import pytest

import support
from audi.audit.diff import Diff
from audi.engine.arrow import records
from audi.lake.ledger import Ledger
from audi.tables import registry
from audi.tables.declaration import WEEK
from payloads import INLAND, STOCK, Landing, car, carline, day, hashed, order, page, span, vin
from support import assert_same_tables, delta_table, rows_of

pytestmark = pytest.mark.many_runs

SETTINGS = {"window_days": 70}
INVENTORY, SPELLS = "consolidated.inventory", "enriched.spells"
BY_VEHICLE = [name for name, table in registry.tables().items() if table.upkeep == "by vehicle"]
A, DARK, SILENT, DROPPING = "0000A", "0000B", "0000C", "0000D"
FACTORY, ON_LOT, SETTLED = 10, 50, 9

CARS = [  # the days on which OneGraph lists each
    *((span(1, 75), car(vin(100 + n), A, STOCK)) for n in range(20)),
    (span(1, 2), car(vin(1), A, STOCK)),  # leaves the window on day 72
    (span(1, 10), car(vin(2), A, STOCK)),  # is settled
    ([*span(1, 17), 73], car(vin(3), A, STOCK)),  # comes back
    *((span(1, 24), car(vin(200 + n), DARK, STOCK)) for n in range(5)),  # their dealer is looked at again on day 73
    ([73], car(vin(210), DARK, STOCK)),
    (span(1, 31), car(vin(4), A, STOCK, id="GUBAAY 0 WPS 2026")),  # its trim is published on day 74
    (span(1, 38), car(vin(5), A, STOCK, id="8WCAAY 0 2026", options="9VS")),  # so is its catalog
    *((span(1, 44), car(vin(300 + n), SILENT, STOCK)) for n in range(5)),  # their last word lapses on day 75
    *((span(1, 75), car(vin(400 + n), DROPPING, STOCK)) for n in range(15)),
    *((span(1, 57), car(vin(420 + n), DROPPING, STOCK)) for n in range(9)),  # a mass exit, until a tenth comes back
    ([*span(1, 57), 71], car(vin(429), DROPPING, STOCK)),
    (span(1, 60), car(vin(6), A, INLAND)),  # is DELISTED until day 75
]
ORDERS = [
    *((span(1, 75), order(f"N{n}", vin(100 + n), ON_LOT)) for n in range(20)),
    (span(1, 10), order("SOLD", vin(2), ON_LOT)),
    (span(71, 75), order("SOLD", None, FACTORY)),  # the number of a settled car is used again
    (span(1, 17), order("CANCELLED", None, FACTORY)),
    (span(71, 75), order("CANCELLED", None, FACTORY)),  # and that of an order, which is thereby no vehicle any more
    (span(1, 58), order("LATER", vin(420), ON_LOT)),  # so this car of the mass exit lies in the next week
]


def land(landing, today, first):
    for number in span(first, today):
        landing.pages(number, page([listed for days, listed in CARS if number in days]))
        landing.portal(number - 1, A, *(listed for days, listed in ORDERS if number - 1 in days))
    if first == 1:
        landing.dealers(1, {"dealerId": A})
        landing.carlines(1, carline("2026 A4", premium=["8WCAAY 0 2026"]))
    if today == 74:
        landing.carlines(74, carline("2026 Q5", premium=["GUBAAY 0 2026"], plus=["GUBAAY 0 WPS 2026"]))
        landing.catalog(74, "8WCAAY0_2026", "9VS")


def files_of_week(lake, name, number):
    return {uri for uri in delta_table(lake, name).file_uris() if str(day(number)) in uri}


@dataclass(frozen=True)
class Mornings:
    folder: Path
    reports: dict  # by day
    settled_files: dict  # by table, as the backfill left them

    def weeks(self, number, name):
        return [(week - day(0)).days for week in self.reports[number].run.derived_weeks[name]]


@pytest.fixture(scope="module")
def mornings(spark, tmp_path_factory):
    folder, reports = tmp_path_factory.mktemp("mornings"), {}
    landing, lake = Landing(folder / "landing"), folder / "lake"
    land(landing, 70, first=1)
    support.run(landing.folder, lake, settings=SETTINGS)
    settled_files = {name: files_of_week(lake, name, SETTLED) for name in BY_VEHICLE}
    for number in span(71, 75):
        land(landing, number, first=number)
        reports[number] = support.run(landing.folder, lake)
    return Mornings(folder, reports, settled_files)


def test_the_tables_are_those_of_a_fresh_load(mornings):
    support.run(mornings.folder / "landing", mornings.folder / "fresh", settings=SETTINGS)
    assert_same_tables(mornings.folder / "lake", mornings.folder / "fresh")

    vehicles = {row["vin"]: row for row in rows_of(mornings.folder / "lake", INVENTORY)}
    states = {serial: vehicles[vin(serial)]["listing_state"] for serial in (3, 200, 300, 420, 6)}
    assert states == {3: "ACTIVE", 200: "SOLD", 300: "UNTRACKED", 420: "SOLD", 6: "SOLD"}
    assert vin(1) not in vehicles
    assert vehicles[vin(4)]["trim_code"] == "WPS"
    assert vehicles[vin(5)]["feature_ids"] == [hashed("feature", vehicles[vin(5)]["model_id"], "9VS", "")]


def test_each_morning_derives_only_the_weeks_that_something_reached(mornings):
    assert {number: mornings.weeks(number, INVENTORY) for number in mornings.reports} == {
        71: [51, 58, 65],  # the mass exit ends
        72: [2, 16, 65, 72],  # the window, and the reused number
        73: [16, 23, 65, 72],  # a car and a dealer come back
        74: [30, 37, 65, 72],  # a trim, a feature, and the grace of the car that came back for a day
        75: [44, 58, 72],  # two thresholds
    }
    assert mornings.weeks(75, SPELLS) == [72]
    assert [report.run.rebuild_reasons for report in mornings.reports.values()] == [[]] * 5


def test_a_settled_vehicles_files_stay_as_they_are(mornings):
    for name, files in mornings.settled_files.items():
        assert files_of_week(mornings.folder / "lake", name, SETTLED) == files != set(), name


@pytest.mark.parametrize("runs", [(1, 3), (6, 5)])
def test_diff_misses_nothing_in_the_weeks_that_it_passes_over(mornings, monkeypatch, runs):
    def changes():
        lake = support.open_lake(mornings.folder / "lake")
        return sorted(map(str, records(Diff.between(lake, *runs).rows(INVENTORY))))

    found = changes()
    monkeypatch.setattr(Ledger, "weeks_derived", lambda *_: None)
    assert found == changes() != []


def test_the_merge_names_its_weeks(mornings):
    merge = next(delta_table(mornings.folder / "lake", INVENTORY).history())
    condition = merge["operationParameters"]
    assert merge["operation"] == "MERGE"
    assert WEEK in str(condition), condition


def test_a_table_whose_inputs_did_not_change_is_skipped_and_still_passes_its_checks(mornings):
    report = mornings.reports[75]
    assert {"consolidated.dealers", "consolidated.models"} & report.seconds.keys() == {"consolidated.models"}
    assert "unique_key" in {result.check_name for result in report.checks if "dealers" in result.table_name}


def test_the_ledger_has_each_feeds_watermark_and_each_tables_rows(mornings):
    run = max(rows_of(mornings.folder / "lake", "ops.runs"), key=lambda run: run["run_id"])
    watermarks = dict(run["watermarks"])
    assert (watermarks["onegraph_inventory"], watermarks["accessaudi_inventory"]) == (day(75), day(74))
    for name, count in run["row_counts"]:
        assert count == len(rows_of(mornings.folder / "lake", name)), name


def test_what_a_stranger_wrote_in_a_settled_week_is_undone_and_the_run_says_why(market, copy, backfilled):
    lake = support.open_lake(copy / "lake")
    for table in map(registry.find_table, (SPELLS, "consolidated.dealers")):
        lake.replace(table, lake.read(table).limit(1))
    report = support.run(copy / "landing", copy / "lake", first=market.days[-1])
    assert_same_tables(copy / "lake", backfilled)
    assert [reason.partition(":")[0] for reason in report.run.rebuild_reasons] == [SPELLS]


def test_a_row_outside_the_weeks_to_replace_is_refused(copy, backfilled):
    lake, table = support.open_lake(copy / "lake"), registry.find_table("enriched.stays")
    with pytest.raises(Exception, match="a row lies outside"):
        lake.replace(table, lake.read(table), [day(2)])
    assert_same_tables(copy / "lake", backfilled, [table.name])
