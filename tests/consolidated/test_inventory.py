"""Vehicles as of day 40. Each case has VINs of its own. Both feeds look at the dealer LOT every day."""

import pytest

from payloads import AT_SEA, INLAND, PORT, STOCK, Feeds, car, carline, hashed, order, page, span, vin

INVENTORY, LOT = "consolidated.inventory", "22C10"
INPUTS = [
    "enriched.onegraph_inventory",
    "enriched.accessaudi_inventory",
    "ops.mass_exits",
    "consolidated.models",
    "consolidated.features",
]
SALE = "listing_state inferred_sold_date"
ARRIVALS = "onegraph_arrival_date accessaudi_arrival_date arrival_date"
STATUSES = "onegraph_status_code accessaudi_status_code status_code"
BASE, PLUS = "LADDER 0 2026", "LADDER 0 WPS 2026"

feeds = Feeds()
feeds.dealers(1, {"dealerId": LOT})
feeds.carlines(1, carline("2026 A5", Base=[BASE], Plus=[PLUS], Prestige=["LADDER 0 WPT 2026"]))
feeds.carlines(1, carline("2026 A6", Base=["DOUBLE 0 WPS 2026"], Plus=["DOUBLE 1 WPS 2026"]))
feeds.catalog(1, "LADDER0_2026", "9VS", "PCV", "PCX", "9VS_in_PCV", "9VS_in_PCX", "4ZD_in_PCV", "6NQ_in_PZZ")
feeds.stock(span(1, 40), *(car(vin(n), LOT, STOCK, id=BASE) for n in span(900, 929)))
feeds.portal(span(1, 40), LOT, *(order(f"Z{n}", vin(n), 50, code="LADDER") for n in span(900, 929)))


@pytest.fixture(scope="module")
def tables(spark):
    return feeds.tables(spark)


@pytest.fixture(scope="module")
def retuned(tables):
    settings = {"window_days": 21, "sold_grace_days": 3, "stale_after_days": 4, "snapshot_lookback_days": 10}
    settings |= {"transit_grace_days": 13}
    return tables.again(*INPUTS, source_priority=["accessaudi", "onegraph"], **settings)


def vehicle(tables, serial, columns):
    return tables.one(INVENTORY, columns, vin=vin(serial))


def ordered(tables, number, columns):
    return tables.values(INVENTORY, f"vin {columns}", order_number=number)


# Which sightings are one vehicle

feeds.portal(span(1, 4), LOT, order("GAIN", None, 10, paint="0E0E"))
feeds.portal(span(5, 8), LOT, order("GAIN", vin(1), 20))
feeds.portal(span(9, 10), LOT, order("GAIN", None, 50))


def test_an_order_that_gains_its_vin_keeps_its_history_even_if_the_vin_drops_out_again(tables):
    columns = "inventory_id exterior_color accessaudi_first_seen_date arrival_date last_seen_date"
    assert ordered(tables, "GAIN", columns) == [(vin(1), hashed("vin", vin(1)), "0E0E", 1, 9, 10)]


feeds.portal(span(1, 5), LOT, order("REUSED", vin(2), 50), order("TWICE", vin(3), 50))
feeds.portal(span(20, 25), LOT, order("REUSED", None, 15), order("TWICE", None, 15))
feeds.portal(span(26, 30), LOT, order("TWICE", vin(4), 50))


def test_a_reused_order_number_is_a_new_vehicle(tables):
    assert ordered(tables, "REUSED", "inventory_id accessaudi_first_seen_date listing_state") == [
        (None, hashed("order_number", "REUSED"), 20, "CANCELLED"),
        (vin(2), hashed("vin", vin(2)), 1, "SOLD"),
    ]
    spans = ordered(tables, "TWICE", "accessaudi_first_seen_date last_seen_date listing_state")
    assert spans == [(vin(3), 1, 5, "SOLD"), (vin(4), 20, 30, "SOLD")]


feeds.portal(span(1, 5), LOT, order("SWAP", vin(5), 20))
feeds.portal(span(6, 9), LOT, order("SWAP", vin(6), 50))


def test_a_vin_replaced_before_the_lot_is_cancelled_and_one_that_just_leaves_is_sold(tables):
    assert ordered(tables, "SWAP", SALE) == [(vin(5), "CANCELLED", None), (vin(6), "SOLD", 10)]


feeds.portal(span(1, 3), LOT, order("LAPSED", None, 10, paint="0E0E"), order("PAUSED", None, 10, paint="0E0E"))
feeds.portal(33, LOT, order("PAUSED", vin(7), 20))
feeds.portal(34, LOT, order("LAPSED", vin(8), 20))
feeds.portal([1, 2, 33, 34], LOT, order("AGAIN", None, 10))
feeds.portal(2, LOT, order("OLDVIN", vin(9), 30))
feeds.portal(33, LOT, order("OLDVIN", vin(17), 30))


def test_a_number_that_returns_after_the_lookback_is_another_order(tables):
    columns = "accessaudi_first_seen_date exterior_color"
    assert ordered(tables, "PAUSED", columns) == [(vin(7), 1, "0E0E")]
    assert ordered(tables, "LAPSED", columns) == [(vin(8), 34, None)]
    assert ordered(tables, "AGAIN", columns) == [(None, 33, None)]


def test_the_vin_of_a_later_order_replaces_none(tables):
    assert ordered(tables, "OLDVIN", "listing_state") == [(vin(9), "DELISTED"), (vin(17), "DELISTED")]


# Fields

feeds.stock(1, car(vin(10), LOT, PORT, id=PLUS, options="9VS", msrp=50000, sale=49000, paint="0E0E"))
feeds.stock(2, car(vin(10), msrp=51000))


def test_a_view_remembers_every_field_but_the_advertised_price(tables):
    columns = "dealer_id status_code trim_code option_codes exterior_color msrp advertised_price"
    assert vehicle(tables, 10, columns) == (LOT, "PORT", "WPS", ["9VS"], "0E0E", 51000, None)


feeds.stock(7, car(vin(11), LOT, INLAND, paint="AAAA", commissionNumber="700"))
feeds.stock(6, car(vin(12), LOT, INLAND, paint="AAAA", commissionNumber="700"))
feeds.portal(10, LOT, *(order(f"F{n}", vin(n), 30, paint="BBBB", msrp=40_000) for n in (11, 12)))
feeds.portal(6, LOT, order("F13", vin(13), 30, paint="BBBB"))
feeds.portal(5, LOT, order("F14", vin(14), 30, paint="BBBB"))
feeds.stock(10, car(vin(13), LOT, STOCK, paint="AAAA"), car(vin(14), LOT, STOCK, paint="AAAA"))


def test_fields_come_from_fresh_views_first_and_then_by_priority(tables):
    columns = "exterior_color msrp order_number commission_number"
    assert vehicle(tables, 11, columns) == ("AAAA", 40_000, "F11", "700")
    assert vehicle(tables, 12, columns) == ("BBBB", 40_000, "F12", "700")


def test_the_status_is_the_portals_unless_that_is_stale(tables):
    assert vehicle(tables, 11, STATUSES) == ("IN_TRANSIT_TO_DEALER", "PORT", "PORT")
    assert vehicle(tables, 12, STATUSES) == (None, "PORT", "PORT")
    assert vehicle(tables, 13, STATUSES) == ("DEALER_STOCK", None, "DEALER_STOCK")


feeds.portal(26, LOT, order("F15", vin(15), 30, paint="BBBB"))
feeds.portal(25, LOT, order("F16", vin(16), 30, paint="BBBB"))
feeds.stock(30, car(vin(15), LOT, STOCK, paint="AAAA"), car(vin(16), LOT, STOCK, paint="AAAA"))


def test_priority_and_staleness_are_settings(retuned):
    assert vehicle(retuned, 15, "exterior_color status_code") == ("BBBB", "PORT")
    assert vehicle(retuned, 16, "exterior_color status_code") == ("AAAA", "DEALER_STOCK")


feeds.stock(1, car(vin(20), LOT, id=PLUS, options="WPT"), car(vin(21), LOT, id=BASE, options="XPR"))
feeds.stock(1, car(vin(22), LOT, id=BASE), car(vin(23), LOT, options="WPS"), car(vin(24), LOT, options="WPS"))
feeds.portal(1, LOT, order("T22", vin(22), options="XPP"), order("T23", vin(23), code="LADDER"))


def test_the_trim_is_the_first_token_stated_resolved_on_the_merged_line(tables):
    assert [vehicle(tables, n, "trim_code") for n in span(20, 24)] == ["WPS", "WPT", "WPS", "WPS", None]
    ids = (hashed("model", 2026, "LADDER", "WPS"), hashed("base_model", "LADDER", "WPS"))
    assert vehicle(tables, 23, "model_id base_model_id") == ids
    assert vehicle(tables, 24, "model_id base_model_id feature_ids") == (None, None, [])


feeds.stock(1, car(vin(25), LOT, id=BASE, options="9VS PCV ZZZ"), car(vin(26), LOT, id=BASE, options="4ZD 6NQ PZZ"))


def test_a_code_gives_its_own_row_and_a_package_its_contents(tables):
    model_id = hashed("model", 2026, "LADDER", "")
    rows = [("9VS", ""), ("PCV", ""), ("9VS", "PCV"), ("4ZD", "PCV")]
    expected = sorted(hashed("feature", model_id, *row) for row in rows)
    assert vehicle(tables, 25, "feature_ids") == expected
    assert vehicle(tables, 26, "feature_ids") == []  # it lacks PCV, and PZZ has no row of its own


# Arrival

feeds.stock(span(1, 5), car(vin(30), LOT, INLAND))
feeds.stock(span(6, 20), car(vin(30), LOT, STOCK))
feeds.portal(span(1, 4), LOT, order("A30", vin(30), 35))
feeds.portal(span(5, 18), LOT, order("A30", vin(30), 50))


def test_arrival_is_the_earlier_of_the_feeds_and_the_sale_follows_the_later_sighting(tables):
    assert vehicle(tables, 30, f"{ARRIVALS} {SALE} days_on_lot") == (6, 5, 5, "SOLD", 21, 16)


feeds.stock([1, 3], car(vin(31), LOT, STOCK))
feeds.stock(2, car(vin(31), LOT, INLAND))
feeds.stock(1, car(vin(32), LOT, None))
feeds.stock(2, car(vin(32), LOT, STOCK))


def test_a_feed_that_opens_on_the_lot_saw_no_arrival(tables):
    assert vehicle(tables, 31, "arrival_date days_on_lot") == vehicle(tables, 32, "arrival_date days_on_lot")
    assert vehicle(tables, 31, "arrival_date days_on_lot listing_state") == (None, None, "SOLD")


feeds.stock(span(1, 9), car(vin(33), LOT, STOCK), car(vin(34), LOT, STOCK))
feeds.portal(4, LOT, order("A33", vin(33), 35))
feeds.portal(5, LOT, order("A34", vin(34), 35))
feeds.portal(6, LOT, order("A33", vin(33), 50), order("A34", vin(34), 50))


def test_a_feed_that_met_the_car_well_after_the_lot_watched_a_dealer_trade(tables):
    assert vehicle(tables, 33, ARRIVALS) == (None, 6, 6)
    assert vehicle(tables, 34, ARRIVALS) == (None, 6, None)


# Sales

feeds.stock(38, car(vin(40), LOT, STOCK, id=BASE))
feeds.stock(37, car(vin(41), LOT, STOCK, id=BASE))
feeds.stock([1, 2, 40], car(vin(42), LOT, STOCK, id=BASE))


def test_a_car_is_sold_once_the_grace_days_are_over_unless_it_is_back(tables, retuned):
    assert [vehicle(tables, n, SALE) for n in (40, 41, 42)] == [("ACTIVE", None), ("SOLD", 38), ("ACTIVE", None)]
    assert vehicle(retuned, 41, SALE) == ("ACTIVE", None)


feeds.stock(
    20, car(vin(80), LOT, AT_SEA), car(vin(81), LOT, PORT), car(vin(82), LOT, "Center Stock"), car(vin(83), LOT)
)
feeds.portal(20, LOT, order("D84", vin(84), 10))
feeds.stock(19, car(vin(85), LOT, STOCK))
feeds.stock(20, car(vin(85), LOT, PORT))


def test_a_car_that_vanishes_on_its_way_is_delisted_with_no_sold_dates(tables):
    assert {vehicle(tables, n, f"{SALE} latest_sold_date") for n in (80, 81, 84)} == {("DELISTED", None, None)}


def test_a_car_that_was_on_a_lot_or_is_not_known_to_be_on_its_way_is_sold(tables):
    assert {vehicle(tables, n, SALE) for n in (82, 83, 85)} == {("SOLD", 21)}


feeds.stock(26, car(vin(86), LOT, INLAND))
feeds.stock(25, car(vin(87), LOT, INLAND))
feeds.portal(26, LOT, order("D88", vin(88), 20, orderType="SOLD - Customer Order"))
feeds.portal(25, LOT, order("D89", vin(89), 20, orderType="Sold order"), order("D90", vin(90), 20, orderType="Unsold"))


def test_on_its_last_leg_or_with_a_buyer_it_is_sold_once_it_has_stayed_away(tables, retuned):
    states = [vehicle(tables, n, "listing_state") for n in span(86, 90)]
    assert states == ["DELISTED", "SOLD", "DELISTED", "SOLD", "DELISTED"]
    assert vehicle(tables, 87, f"{SALE} latest_sold_date days_on_lot") == ("SOLD", 26, 26, None)
    assert vehicle(retuned, 86, SALE) == ("SOLD", 27)


feeds.stock(span(1, 5), car(vin(91), LOT, AT_SEA, commissionNumber="910"))
feeds.stock(span(6, 9), car(vin(92), LOT, AT_SEA, commissionNumber="910"))


def test_a_vin_that_onegraph_replaces_at_sea_is_no_sale(tables):
    assert vehicle(tables, 91, SALE) == ("DELISTED", None)


feeds.portal([10, 17, 18], "PAUSE", order("W93", vin(93), 50, code="LADDER"))
feeds.portal(10, "PAUSE", *(order(f"W{n}", vin(n), 50) for n in (94, 95, 96)))
feeds.stock(10, car(vin(95), LOT, STOCK))
feeds.stock(9, car(vin(96), LOT, STOCK))


def test_a_sale_lies_before_the_first_look_that_missed_it_by_a_feed_that_saw_it_last(tables):
    windows = [vehicle(tables, n, "inferred_sold_date latest_sold_date") for n in (94, 95, 96)]
    assert windows == [(11, 17), (11, 11), (11, 17)]


feeds.portal(10, "GONE1", order("S43", vin(43), 50, code="LADDER"))
feeds.portal(9, "GONE2", order("S44", vin(44), 50))
feeds.portal(30, "GONE3", order("S45", vin(45), 50, code="LADDER"))
feeds.portal(29, "GONE4", order("S46", vin(46), 50, code="LADDER"))


def test_where_a_feed_stops_looking_a_car_is_active_for_the_lookback_and_then_untracked(tables, retuned):
    assert [vehicle(tables, n, SALE) for n in (43, 44)] == [("ACTIVE", None), ("UNTRACKED", None)]
    assert [vehicle(retuned, n, SALE) for n in (45, 46)] == [("ACTIVE", None), ("UNTRACKED", None)]


feeds.portal(20, "GONE5", order("S47", vin(47), 50), order("S48", vin(48), 50))
feeds.stock(23, car(vin(47), LOT, STOCK, id=BASE))
feeds.stock(24, car(vin(48), LOT, STOCK, id=BASE))
feeds.portal(5, "GONE6", order("S49", vin(49), 50))
feeds.stock(4, car(vin(49), LOT, STOCK))


def test_a_silent_feed_holds_off_a_sale_only_while_its_view_is_fresh(tables):
    assert [vehicle(tables, n, SALE) for n in (47, 48)] == [("ACTIVE", None), ("SOLD", 25)]


def test_only_the_feed_that_saw_a_car_last_can_see_it_leave(tables):
    assert vehicle(tables, 49, SALE) == ("UNTRACKED", None)


feeds.stock(5, car(vin(50), "SMALL", STOCK), car(vin(51), None, STOCK))
feeds.stock(5, *(car(vin(n), "LARGE", STOCK) for n in span(52, 56)))


def test_a_small_dealer_can_sell_out_but_a_large_one_that_vanishes_is_an_outage(tables):
    assert [vehicle(tables, n, SALE) for n in (50, 51, 52)] == [("SOLD", 6), ("SOLD", 6), ("UNTRACKED", None)]


for number in (5, 6):
    listed = [car(vin(n), "TWICE", STOCK) for n in (100, 100, *span(101, 110 - number))]
    feeds.pages(number, page(listed), page([car(vin(n), "ZSTOR", STOCK) for n in span(110, 121 - number)]))
feeds.pages(6, page([car(vin(n), "ASTOR", STOCK) for n in span(110, 115)]))


def test_a_car_listed_twice_holds_up_no_other_cars_sale(tables):
    assert vehicle(tables, 105, SALE) == ("SOLD", 6)


def test_nor_does_a_sister_store_that_takes_over_the_sightings_of_the_other_cars(tables):
    assert vehicle(tables, 116, f"{SALE} latest_sold_date") == ("SOLD", 6, 6)
    assert vehicle(tables, 115, "dealer_id") == "ASTOR"


feeds.stock(1, car(vin(60), LOT, PORT))
feeds.stock([2, 20], car(vin(60), LOT, STOCK))
feeds.stock(19, car(vin(61), LOT, STOCK))


def test_the_window_chooses_vehicles_and_truncates_no_date(retuned):
    assert vehicle(retuned, 60, "onegraph_first_seen_date arrival_date days_on_lot") == (1, 2, 19)
    assert retuned.rows(INVENTORY, vin=vin(61)) == []


# Checks. Every vehicle that one does not name passes it.

feeds.stock(40, car(vin(70), LOT, STOCK), car(vin(71), LOT, "Center Stock", id="STRAYX 0 2026"))
feeds.stock(40, car(vin(72), None, "Recalled", id=BASE), car(vin(73), LOT, STOCK, id="DOUBLE 0 WPS 2026"))
feeds.stock(40, *(car(vin(n), LOT, STOCK, id=PLUS) for n in span(74, 77)))
feeds.portal(40, LOT, order("C74", vin(74), year=2027), order("C75", vin(75), code="DOUBLE"))
feeds.portal(40, LOT, order("C76", vin(76), options="WPT"), order("C77", vin(77), 60, inventoryStatusGroup="Demo"))


@pytest.mark.parametrize(
    ("check", "column", "serials"),
    [
        ("vehicles_without_model", "vin", [70, 71]),
        ("vehicles_without_dealer", "vin", [43, 45, 46, 72, 93]),
        ("ambiguous_tokens", "vin", [73]),
        ("unknown_statuses", "vin", [72, 77]),
        ("feeds_disagree_on_model", "vehicle_key", [74, 75, 76]),
    ],
)
def test_a_check_names_the_listed_vehicles_at_fault(tables, check, column, serials):
    assert tables.values(check, column) == [vin(serial) for serial in serials]


def test_a_vehicle_keeps_its_model_id_when_the_model_is_unknown(tables):
    assert vehicle(tables, 71, "model_id") == hashed("model", 2026, "STRAYX", "")
