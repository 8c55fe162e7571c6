"""Hostile random sightings: spells must not depend on how days were folded in, nor views on there being spells."""

from collections import Counter, defaultdict
from datetime import timedelta
from itertools import chain, pairwise
from random import Random

import pytest

from audi.engine.arrow import frame, records
from audi.enriched.spells import spells
from audi.lake.delta import on_days
from audi.pipeline.folding import fold
from audi.tables.declaration import WEEK
from payloads import Feeds, car, day, order, vin

DAYS = [28, 29, 31, 32, 36, 62, 66, 67, 97, 98, 99]  # over month ends, with gaps on both sides of LOOKBACK
LOOKBACK = 30
CLUSTERS = 200
PORTAL_STATUSES = {10: "FACTORY", 30: "PORT", 50: "DEALER_STOCK", None: None}
TEXTS = {"Port Stock": "PORT", "Dealer Stock": "DEALER_STOCK", "Center Stock": "CENTER_STOCK", None: None}
RANKS = {None: 0, "CENTER_STOCK": 0, "FACTORY": 1, "PORT": 2, "DEALER_STOCK": 3}
REMEMBERED = ["vin", "order_number", "dealer_id", "vehicle_order_status", "exterior_color", "option_codes"]


def random_sightings(random, source):
    """Clusters that each share three VINs and two order numbers. A listing mostly stays as it was, as real ones do."""
    is_portal = source == "accessaudi"
    for cluster in range(CLUSTERS):
        choices = {
            "vin": [vin(3 * cluster + n) for n in (1, 2, 3)] + [None] * 3 * is_portal,
            "order_number": [f"A{cluster}", f"A{cluster}", f"B{cluster}", None] if is_portal else [None],
            "dealer_id": ["AAAAA", "BBBBB"] + [None] * (not is_portal),
            "status": list(PORTAL_STATUSES if is_portal else TEXTS),
            "exterior_color": ["0E0E", "2Y2Y", None],
            "options": ["", "9VS", "9VS PCV"],
            "advertised_price": [None] if is_portal else [41_000, 42_000, None],
        }
        listing, restlessness = {}, random.choice([0.05, 0.15, 0.6])
        for number in DAYS:
            places = set()
            for _ in range(random.choice([0, 1, 1, 1, 2, 4])):
                changed = [name for name in choices if name not in listing or random.random() < restlessness]
                listing = listing | {name: random.choice(choices[name]) for name in changed}
                sighting = listing | {
                    "day": number,
                    "hour": random.choice([10, 11, 12]) if is_portal else 0,
                    "vehicle_order_status": (PORTAL_STATUSES if is_portal else TEXTS)[listing["status"]],
                    "option_codes": listing["options"].split() or None,
                }
                if key_as_stated(sighting) and place(sighting) not in places:  # the rules leave a full tie open
                    places.add(place(sighting))
                    yield sighting


def key_as_stated(sighting):
    return sighting["vin"] or sighting["order_number"]


def place(sighting):
    """The latest sighting has the highest place."""

    def lower_wins(text):
        return [-ord(letter) for letter in text or "~"]

    rank = RANKS[sighting["vehicle_order_status"]]
    texts = (*lower_wins(sighting["dealer_id"]), 0, *lower_wins(sighting["order_number"]))
    return sighting["day"], sighting["hour"], rank, texts, sighting["vin"] is not None


def vehicles_by_the_rules(sightings):
    kept = {(sighting["day"], key_as_stated(sighting)): sighting for sighting in sorted(sightings, key=place)}
    in_order, latest = [], {}
    for sighting in sorted(kept.values(), key=place):
        number, before = sighting["order_number"], latest.get(sighting["order_number"])
        goes_on = before and sighting["day"] - before["day"] <= LOOKBACK
        latest[number] = sighting | {"order": number and (before["order"] if goes_on else (number, sighting["day"]))}
        in_order.append(latest[number])
    vehicles = defaultdict(list)
    for at, sighting in enumerate(in_order):

        def vins(others, order=sighting["order"]):
            return (other["vin"] for other in others if other["order"] == order and other["vin"])

        key = sighting["vin"] or next(vins(in_order[at:]), None)
        if not key and sighting["vehicle_order_status"] != "FACTORY":
            key = next(vins(reversed(in_order[:at])), None)
        if not key and sighting["order"] == latest[sighting["order_number"]]["order"]:
            key = f"#{sighting['order_number']}"
        if key:
            vehicles[key].append(sighting)
    return vehicles, {s["order"]: s["vin"] for s in in_order if s["order"] and s["vin"]}


def views_by_the_rules(sightings):
    vehicles, last_vins = vehicles_by_the_rules(sightings)
    views = {}
    for key, seen in vehicles.items():
        view = {name: next((s[name] for s in reversed(seen) if s[name]), None) for name in REMEMBERED}
        stock = min((s["day"] for s in seen if s["vehicle_order_status"] == "DEALER_STOCK"), default=None)
        was_watched = stock and any(s["day"] < stock and s["vehicle_order_status"] for s in seen)
        views[key] = view | {
            "advertised_price": seen[-1]["advertised_price"],
            "first_seen_date": seen[0]["day"],
            "last_seen_date": seen[-1]["day"],
            "first_stock_date": stock,
            "arrival_date": stock if was_watched else None,
        }
        if view["order_number"]:
            order = next(s["order"] for s in reversed(seen) if s["order"])
            views[key] |= {"order_start_date": order[1], "order_last_vin": last_vins.get(order)}
    return views


@pytest.fixture(scope="module")
def sightings():
    return {source: list(random_sightings(Random(source), source)) for source in ("onegraph", "accessaudi")}


@pytest.fixture(scope="module")
def tables(spark, sightings):
    feeds = Feeds()
    for s in sightings["onegraph"]:
        more = {"options": s["options"], "paint": s["exterior_color"], "sale": s["advertised_price"]}
        feeds.stock(s["day"], car(s["vin"], s["dealer_id"], s["status"], **more))
    for s in sightings["accessaudi"]:
        blob = order(s["order_number"], s["vin"], s["status"], options=s["options"], paint=s["exterior_color"])
        feeds.portal(s["day"], s["dealer_id"], blob, at=f"{s['hour']}:00")
    return feeds.tables(spark, empty=["ops.looks", "consolidated.models"])


@pytest.mark.parametrize("source", ["onegraph", "accessaudi"])
def test_views_equal_a_plain_reading_of_the_rules(tables, sightings, source):
    expected = views_by_the_rules(sightings[source])
    views = {row["vehicle_key"]: row for row in tables.rows(f"enriched.{source}_inventory")}
    assert views.keys() == expected.keys()
    for key, view in expected.items():
        assert {name: views[key][name] for name in view} == view, key


@pytest.mark.parametrize(
    "ends", [pytest.param(DAYS, marks=pytest.mark.many_runs), [29, 66, 99]], ids=["day by day", "in three"]
)
def test_folding_days_in_gives_the_spells_of_one_pass(spark, tables, ends):
    """As a run does it, with the portal a step behind: only some weeks are read, and replaced."""
    stored = []
    spans = [[day(number) for number in DAYS if after < number <= last] for after, last in pairwise([0, *ends])]
    for of_feeds in zip([*spans, []], [[], *spans], strict=True):
        new = [tables.frames[name].where(on_days(days)) for name, days in zip(spells.inputs, of_feeds, strict=True)]
        weeks, rows = fold(spells, frame(spark, spells.ddl, stored), new, [*chain(*of_feeds)], also=[])
        stored, folded = [spell for spell in stored if spell[WEEK] not in weeks], records(rows)
        assert {spell[WEEK] for spell in folded} <= set(weeks)
        stored += folded
    at_once = records(tables.frames["enriched.spells"])
    assert Counter(map(repr, stored)) == Counter(map(repr, at_once))
    assert any(spell["vehicle_key"] is None for spell in at_once)
    assert any(spell["first_seen_date"] < spell["last_seen_date"] for spell in at_once)


def test_a_week_begins_on_monday_and_holds_the_whole_vehicle(tables):
    weeks = defaultdict(set)
    for spell in records(tables.frames["enriched.spells"]):
        assert spell[WEEK].weekday() == 0
        assert spell["last_seen_date"] < spell[WEEK] + timedelta(7)
        weeks[spell["vehicle_key"]].add(spell[WEEK])
    assert {len(found) for key, found in weeks.items() if key} == {1}
