"""Three dealers' lots up to day 20, from the feeds' own documents: day by day, and as an analyst's rows."""

import pytest

from payloads import PORT, STOCK, Feeds, car, carline, feature, model, order, span, vin

A, DARK, LATE = "0000A", "0000B", "0000C"
DEALERS, MODELS, VEHICLES = "market.dealer_history", "market.model_history", "market.vehicles"
A5, S5 = {"id": "FU2AAY 0 WPS 2026", "year": 2026}, {"id": "FU2S5Y 0 2026", "year": 2026}

feeds = Feeds()
nested = [model("FU2AAY 0 2026", "A5 quattro"), model("FU2AAY 0 WPS 2026", "A5 quattro")]
feeds.carlines(20, carline("2026 Audi A5", Premium=nested))
options = [
    feature("PAW", "Cold; weather"),
    "4A4_in_PAW",
    feature("3FU", "Roof"),
    feature("KA2", "Camera", standard=True),
]
feeds.catalog(20, "FU2AAY0WPS_2026", *options, feature("WPS", "Premium Plus"))
feeds.dealers(20, {"dealerId": A, "name": "Audi Here"})


@pytest.fixture(scope="module")
def every_table(spark):
    return feeds.tables(spark)


def series(every_table, dealer, column, first, last):
    return [every_table.one(DEALERS, column, dealer_id=dealer, history_date=number) for number in span(first, last)]


equipped = {"options": "PAW 3FU KA2 WPS", "msrp": 50_000, **A5}
feeds.stock(span(1, 4), car(vin(1), A, PORT, sale=50_000, **equipped))
feeds.stock(span(5, 9), car(vin(1), A, STOCK, sale=49_500, **equipped))
feeds.stock(span(10, 20), car(vin(1), A, STOCK, sale=48_000, **equipped))
feeds.portal(20, A, order("ONE", vin(1), 50, inventorySubStatus=7), order("NEW", None, 15))
feeds.stock(span(1, 7), car(vin(2), A, STOCK, sale=40_000, **A5))
feeds.stock(span(1, 19), car(vin(3), A, STOCK, sale=40_000, **A5))
feeds.stock(span(17, 20), car(vin(4), A, PORT, **A5))


def test_every_backfilled_day_has_its_stock_arrivals_sales_and_price(every_table):
    assert series(every_table, A, "on_lot in_transit arrivals sales mean_advertised_price", 4, 8) == [
        (2, 1, 0, 0, 40_000),
        (3, 0, 1, 0, 43_167),
        (3, 0, 0, 0, 43_167),
        (3, 0, 0, 0, 43_167),
        (2, 0, 0, 1, 44_750),
    ]


def test_a_car_that_is_gone_but_within_the_grace_is_neither_stock_nor_a_sale(every_table):
    assert every_table.one(VEHICLES, "listing_state is_listed age_days", vin=vin(3)) == ("ACTIVE", False, None)
    assert series(every_table, A, "on_lot sales", 18, 20) == [(2, 0), (2, None), (1, None)]
    assert every_table.one("market.dealer_metrics", "on_lot sales", dealer_id=A) == (1, 1)


for serial in span(10, 15):
    feeds.stock([*span(1, 6), *(span(11, 20) if serial > 11 else ())], car(vin(serial), DARK, STOCK, **A5))


def test_the_sales_of_an_outage_are_spread_over_it(every_table):
    assert series(every_table, DARK, "sales", 6, 12) == [0, 0.4, 0.4, 0.4, 0.4, 0.4, 0]


feeds.stock(span(1, 20), car(vin(29), None, STOCK, **S5))
feeds.stock(15, car(vin(30), LATE, STOCK, **S5))


def test_a_dealer_that_sweeps_found_empty_was_watched_all_along(every_table):
    assert every_table.one("market.dealer_metrics", "sales_per_day", dealer_id=LATE) == 0.059  # 1 sale on days 2 to 18


@pytest.mark.parametrize("key", ["model", "dealer"])
def test_the_last_day_of_a_history_is_todays_metrics(every_table, key):
    columns = f"{key}_id on_lot in_transit on_order sales_per_day days_supply"
    assert every_table.values(f"market.{key}_history", columns, history_date=20) == every_table.values(
        f"market.{key}_metrics", columns
    )


def test_a_vehicle_has_the_names_that_a_customer_would_use(every_table):
    assert every_table.one(VEHICLES, "model_label line_name trim_name packages options dealer_name", vin=vin(1)) == (
        "2026 A5 quattro, Premium Plus",
        "A5",
        "Premium Plus",
        "Cold, weather",
        "Roof",
        "Audi Here",
    )


def test_a_vehicle_has_its_age_markdown_and_the_portals_numbers(every_table):
    columns = "age_days discount markdown inventory_status inventory_sub_status expected_arrival_date"
    assert every_table.one(VEHICLES, columns, vin=vin(1)) == (15, 2000, 2000, 50, 7, None)
    assert every_table.one(VEHICLES, "inventory_status markdown age_days", order_number="NEW") == (15, None, None)
    assert every_table.one(VEHICLES, "expected_arrival_date", vin=vin(4)) > 20
