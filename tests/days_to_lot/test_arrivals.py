"""Estimates as of day 40, where every Q5 watched took 10 days at sea and 5 at port."""

import json
import subprocess
import sys

import pytest

from audi.days_to_lot.journey import Journeys, Stays
from audi.engine.arrow import frame
from audi.tables.registry import find_table
from payloads import Tables, day, span
from support import ROOT, rows_of

SEA, PORT, LOT = "IN_TRANSIT_FROM_FACTORY", "PORT", "DEALER_STOCK"
DATES = "earliest_arrival_date estimated_arrival_date latest_arrival_date"
inventory, spells = [], []


def vehicle(name, *legs, line="Q5", dealer="OLD", state="ACTIVE", arrived=None):
    """A leg is (status, first day, last day), from OneGraph unless a source follows."""
    last_seen = max(leg[2] for leg in legs)
    dates = {"last_seen_date": day(last_seen), "arrival_date": arrived and day(arrived)}
    dates["inferred_sold_date"] = day(last_seen + 1) if state == "SOLD" else None
    inventory.append({"inventory_id": name, "vin": name, "model_code": line, "listing_state": state} | dates)
    for status, first, last, *source in legs:
        stated = {"vehicle_key": name, "dealer_id": dealer, "vehicle_order_status": status}
        seen = {"first_seen_date": day(first), "last_seen_date": day(last)}
        spells.append(stated | seen | {"source": source[0] if source else "onegraph"})


for number in range(200):
    vehicle(f"watched{number}", (SEA, 5, 14), (PORT, 15, 19), (LOT, 20, 40), arrived=20)


@pytest.fixture(scope="module")
def estimate(spark):
    looked = [("OLD", n) for n in span(1, 40)] + [("NEW", 40)] + [("BACK", n) for n in (*span(1, 9), 40)]
    looks = [
        {"source": source, "dealer_id": dealer, "snapshot_date": day(n), "is_look": True}
        for dealer, n in looked
        for source in ("onegraph", "accessaudi")
    ]
    rows = {"consolidated.inventory": inventory, "enriched.spells": spells, "ops.looks": looks}
    tables = Tables(spark, {name: frame(spark, find_table(name).ddl, rows[name]) for name in rows}, day(40))
    return lambda name, columns: tables.values("days_to_lot.arrivals", columns, inventory_id=name)


vehicle("at sea", (SEA, 36, 40))
vehicle("rare", (SEA, 36, 40), line="S8")
vehicle("no model", (SEA, 36, 40), line=None)


def test_the_estimate_is_the_entry_plus_the_legs_ahead(estimate):
    columns = f"{DATES} status_code entered_date basis"
    assert estimate("at sea", columns) == [(51, 51, 51, SEA, 36, "its model line")]


def test_a_line_with_no_history_learns_from_all_models(estimate):
    for name in ("rare", "no model"):
        assert estimate(name, "estimated_arrival_date basis observations") == [(51, "all models", 200)]


vehicle("new dealer", (PORT, 40, 40), dealer="NEW")
vehicle("after a silence", (PORT, 40, 40), dealer="BACK")
vehicle("newly listed", (PORT, 40, 40))


def test_a_status_found_when_coverage_opens_was_entered_at_an_unknown_time(estimate):
    assert estimate("newly listed", DATES) == [(45, 45, 45)]
    assert estimate("new dealer", DATES) == estimate("after a silence", DATES) == [(41, 43, 45)]


vehicle("lagging", (PORT, 38, 40, "accessaudi"), (SEA, 39, 40))


def test_a_lagging_feed_does_not_send_a_vehicle_back(estimate):
    assert estimate("lagging", "status_code estimated_arrival_date") == [(PORT, 43)]


vehicle("unseen lately", (PORT, 30, 31))
vehicle("untracked", (PORT, 3, 4), state="UNTRACKED")


def test_only_an_active_vehicle_is_held_to_the_future(estimate):
    assert estimate("unseen lately", DATES) == [(41, 41, 41)]
    assert estimate("untracked", "estimated_arrival_date") == [8]


vehicle("handed over", (PORT, 20, 21, "accessaudi"), (LOT, 23, 40))
vehicle("found later", (PORT, 20, 21, "accessaudi"), (LOT, 25, 40))
vehicle("sold unseen", (PORT, 20, 22), state="SOLD")


def test_no_estimate_follows_the_first_sign_of_arrival(estimate):
    assert estimate("handed over", DATES) == estimate("sold unseen", DATES) == [(23, 23, 23)]
    assert estimate("found later", "estimated_arrival_date") == [25]


vehicle("traded", (LOT, 1, 38), (PORT, 39, 40))
vehicle("ordered", ("FACTORY", 30, 40, "accessaudi"))
vehicle("silent", (None, 30, 40))
vehicle("cancelled", (SEA, 10, 12), state="CANCELLED")
vehicle("delisted", ("IN_TRANSIT_TO_DEALER", 10, 12), state="DELISTED")


def test_a_missing_estimate_says_why(estimate):
    columns = "estimated_arrival_date basis observations"
    assert estimate("traded", columns) == [(None, "too little history", 0)]  # no sale has been seen
    assert estimate("ordered", columns) == [(None, "too little history", 0)]
    assert estimate("silent", columns) == [(None, "no status stated", 0)]


vehicle("appeared", (LOT, 30, 40))


def test_a_vehicle_that_appears_on_a_watched_lot_has_just_arrived(estimate):
    assert estimate("appeared", f"{DATES} basis entered_date") == [(27, 30, 30, "appeared on the lot", None)]


def test_a_vehicle_that_was_there_when_watching_began_is_as_old_as_stays_allow():
    """Every watched stay lasts 51 days. One that stood 20 more was 0 to 30 days old, each as likely."""
    journeys = Journeys([Stays("Q5", LOT, True, 51, LOT, 10_000)])
    assert journeys.days_before("Q5", 20) == (3, 15, 27)


def test_arrived_cancelled_and_delisted_vehicles_have_no_row(estimate):
    assert estimate("watched0", "basis") == estimate("cancelled", "basis") == estimate("delisted", "basis") == []


def test_a_simulated_lake_has_one_row_per_undated_vehicle_and_none_due_in_the_past(sample):
    vehicles = {row["inventory_id"]: row for row in rows_of(sample.lake, "consolidated.inventory")}
    left_out = ("CANCELLED", "DELISTED")
    undated = [key for key, row in vehicles.items() if not row["arrival_date"] and row["listing_state"] not in left_out]
    estimates = rows_of(sample.lake, "days_to_lot.arrivals")
    assert sorted(row["inventory_id"] for row in estimates) == sorted(undated)
    coming = [
        row
        for row in estimates
        if row["entered_date"]
        and (vehicle := vehicles[row["inventory_id"]])["listing_state"] == "ACTIVE"
        and LOT not in (vehicle["onegraph_status_code"], vehicle["accessaudi_status_code"])
    ]
    assert len(coming) > 100
    assert all(row["estimated_arrival_date"] for row in estimates if row["basis"] != "no status stated")
    for row in coming:
        earliest, estimated, latest = (row[name] for name in DATES.split())
        assert sample.market.days[-1] < earliest <= estimated <= latest


@pytest.mark.system
def test_the_backtest_beats_the_plain_median_and_its_interval_holds():
    command = [sys.executable, ROOT / "benchmarks/backtest.py", "--seeds", "5", "--ages", "30", "60", "--json"]
    scores = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert [row["MAE"] < row["plain MAE"] and 75 <= row["% covered"] <= 85 for row in scores["arrivals"]] == [True] * 2
    young, older = scores["sales"]
    assert min(young["% precision"], older["% precision"]) > 99
    assert young["% recall"] > 95  # the sales that the rules still hold back weigh more in a young lake
    assert older["% recall"] > 97
    assert all(
        70 <= row[f"{basis}: % covered"] <= 95
        for row in scores["past arrivals"]
        for basis in ("at the start", "appeared")
    )
    assert max(abs(scores[figure][1]["% error"]) for figure in ("days on lot", "supply")) < 10
    effects = scores["option effects"][1]
    assert effects["found"] > 2 * (effects["falsely found"] + effects["reversed"])
