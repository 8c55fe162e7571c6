"""Histories as of day 30, from the feeds' own documents."""

from itertools import groupby, pairwise
from operator import itemgetter
from random import Random

import pytest

from payloads import AT_SEA, INLAND, PORT, STOCK, Feeds, car, hashed, order, span, vin

HISTORY, INVENTORY, A, B = "market.vehicle_history", "consolidated.inventory", "0000A", "0000B"
TRACKED = ("status_code", "dealer_id", "advertised_price")
feeds = Feeds()


@pytest.fixture(scope="module")
def tables(spark):
    return feeds.tables(spark, empty=["consolidated.models", "consolidated.features"])


def history(tables, serial, columns):
    return tables.values(HISTORY, f"from_date {columns}", inventory_id=hashed("vin", vin(serial)))


feeds.stock(span(1, 4), car(vin(1), A, STOCK, sale=50_000))
feeds.stock(span(5, 9), car(vin(1), A, STOCK, sale=50_000, paint="2Y2Y"))
feeds.stock(span(10, 14), car(vin(1), A, STOCK, sale=48_500))
feeds.stock(span(15, 16), car(vin(1), A, STOCK))
feeds.stock(span(17, 30), car(vin(1), A, STOCK, sale=48_000))


def test_a_markdown_is_measured_from_the_last_price_shown(tables):
    assert history(tables, 1, "to_date change advertised_price price_change") == [
        (1, 9, "first", 50_000, None),
        (10, 14, "price", 48_500, -1500),
        (15, 16, "price", None, None),
        (17, None, "price", 48_000, -500),
    ]


feeds.stock(span(1, 9), car(vin(2), A, STOCK))
feeds.stock(span(10, 11), car(vin(2), B, INLAND))
feeds.stock(span(12, 19), car(vin(2), B, STOCK))
feeds.stock(span(20, 30), car(vin(2), A, STOCK))


def test_a_trade_restarts_the_days_at_the_dealer(tables):
    assert history(tables, 2, "change dealer_id previous_dealer_id dealer_since_date") == [
        (1, "first", A, None, 1),
        (10, "status,dealer", B, A, 10),
        (12, "status", B, None, 10),
        (20, "dealer", A, B, 20),
    ]


feeds.portal(span(1, 4), A, order("LAG", None, 10))
feeds.portal([5, 7], A, order("LAG", vin(3), 20))
feeds.portal([9, 11], A, order("LAG", vin(3), 30))
feeds.portal(range(13, 31, 2), A, order("LAG", vin(3), 50))
feeds.stock(span(8, 11), car(vin(3), A, AT_SEA))
feeds.stock(span(12, 15), car(vin(3), A, PORT))
feeds.stock(span(16, 30), car(vin(3), A, STOCK))


def test_a_lagging_feed_never_shows_and_the_order_is_part_of_the_history(tables):
    assert history(tables, 3, "status_code") == [
        (1, "FACTORY"),
        (5, "IN_TRANSIT_FROM_FACTORY"),
        (9, "PORT"),
        (13, "DEALER_STOCK"),
    ]


feeds.portal(span(1, 10), A, order("SILENT", vin(4), 30))
feeds.stock(span(1, 11), car(vin(4), A, PORT))
feeds.stock(span(12, 30), car(vin(4), A, STOCK))


def test_the_other_feed_takes_over_on_the_day_that_a_view_goes_stale(tables):
    assert history(tables, 4, "status_code") == [(1, "PORT"), (14, "DEALER_STOCK")]


feeds.portal([*span(1, 9), *span(11, 30)], A, order("HOME", vin(5), 50))
feeds.portal(10, B, order("STRAY", vin(5), 35))


def test_a_stray_order_number_does_not_keep_the_vehicle(tables):
    assert history(tables, 5, "dealer_id") == [(1, A)]


HOME, SISTER, FAILED = "0000H", "0000G", "0000F"  # the lowest id wins the day's sighting
feeds.stock(
    span(1, 30), *(car(vin(serial), dealer, STOCK) for serial, dealer in ((50, A), (51, B), (52, HOME), (53, SISTER)))
)
feeds.stock(span(1, 9), car(vin(6), HOME, STOCK, sale=50_000))
feeds.stock(span(10, 20), car(vin(6), HOME, STOCK, sale=49_000))
feeds.stock(span(3, 30), car(vin(6), SISTER, STOCK, sale=51_400))


def test_a_car_that_a_sister_store_also_lists_stays_until_its_own_dealer_drops_it(tables):
    assert history(tables, 6, "dealer_id price_change previous_dealer_id") == [
        (1, HOME, None, None),
        (10, HOME, -1000, None),
        (21, SISTER, 2400, HOME),
    ]


feeds.stock([*span(1, 4), *span(10, 12), *span(16, 30)], car(vin(54), FAILED, STOCK))
feeds.stock([*span(1, 4), *span(10, 12)], car(vin(7), FAILED, STOCK, sale=50_000))
feeds.stock(span(1, 30), car(vin(7), HOME, STOCK, sale=51_400))


def test_a_dealer_that_nobody_looked_at_has_not_traded(tables):
    assert history(tables, 7, "dealer_id advertised_price") == [(1, FAILED, 50_000), (16, HOME, 51_400)]


feeds.portal(span(1, 30), HOME, order("SHARED", vin(8), 50))
feeds.stock(span(5, 30), car(vin(8), HOME, STOCK), car(vin(8), SISTER, STOCK))


def test_the_portals_dealer_keeps_a_car_that_two_begin_to_advertise_together(tables):
    assert history(tables, 8, "dealer_id end_date") == [(1, HOME, None)]


# Vehicles whose feeds say anything at all, on any days.
random = Random(7)
for serial in span(100, 180):
    dealers = ["0000X"] if serial % 2 else ["0000X", "0000X", "0000Y"]
    for number in random.sample(span(1, 30), random.randint(1, 12)):
        dealer, price = random.choice([*dealers, None]), random.choice([None, 50_000, 49_000])
        feeds.stock(number, car(vin(serial), dealer, random.choice([PORT, STOCK, None]), sale=price))
    for number in random.sample(span(1, 30), random.randint(0, 12)):
        stated = order(f"N{serial}", random.choice([vin(serial), vin(serial), None]), random.choice([10, 30, 50, None]))
        feeds.portal(number, random.choice(dealers), stated)


def test_any_history_is_unbroken_changes_on_each_row_and_ends_as_the_inventory_does(tables):
    vehicles = {row["inventory_id"]: row for row in tables.rows(INVENTORY)}
    rows, tracked = sorted(tables.rows(HISTORY), key=itemgetter("inventory_id", "from_date")), itemgetter(*TRACKED)
    histories = {key: list(alike) for key, alike in groupby(rows, itemgetter("inventory_id"))}
    assert histories.keys() == vehicles.keys()
    at_one_dealer = {hashed("vin", vin(serial)) for serial in span(100, 180) if serial % 2}
    for key, changes in histories.items():
        assert changes[-1]["status_code"] == vehicles[key]["status_code"]
        if key in at_one_dealer:
            assert tracked(changes[-1]) == tracked(vehicles[key])
        assert changes[-1]["from_date"] <= vehicles[key]["last_seen_date"]
        for earlier, later in pairwise(changes):
            assert earlier["from_date"] <= earlier["to_date"] == later["from_date"] - 1 == earlier["end_date"] - 1
            assert tracked(earlier) != tracked(later)
