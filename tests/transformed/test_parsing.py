"""What each feed's documents give, and what goes to quarantine. Each case has a day of its own."""

import json

import pytest

from payloads import PORT, STOCK, Feeds, car, carline, feature, model, order, page, vin

CARS, ORDERS = "transformed.onegraph_inventory", "transformed.accessaudi_inventory"
ENTRIES, CATALOG = "transformed.onegraph_models", "transformed.catalog_features"
FAILED = {"errors": [{"message": "upstream timeout"}], "data": None}
feeds = Feeds()


@pytest.fixture(scope="module")
def tables(spark):
    return feeds.tables(spark)


def kept(tables, name, day, columns):
    return tables.values(name, columns, snapshot_date=day, is_kept=True)


def rejects(tables, feed, day, columns="reason"):
    return tables.values("ops.quarantine", columns, feed=feed, snapshot_date=day)


feeds.stock(
    1,
    car(
        f" {vin(1).lower()} ",
        "USA22c10",
        commissionNumber=700100200,
        model={"salesModelyear": "2027", "id": {"code": "8wcaay", "year": "2026.0", "extensions": ["s0d", "xpp"]}},
        carPrices=[{"type": "list", "price": {"value": "51000.5"}}, None, {"type": "sale", "price": {"value": 49000}}],
        salesInfo={"orderStatusText": PORT, "saleOrderTypeText": "HELD - Held"},
        colorInfo={"exteriorColor": {"colorInfo": {"code": "0e0e"}}, "interiorColor": {"colorInfo": {"code": "fz"}}},
        features=[{"pr3": "pcv"}, {"pr3": "9VS"}, None, {"pr3": " "}, {"pr3": "PCV"}],
        somethingNew={"a": [1]},
    ),
)


def test_a_car_is_typed_and_cleaned(tables):
    expected = {
        "vin": vin(1),
        "dealer_id": "22C10",
        "commission_number": "700100200",
        "order_number": None,
        "sales_model_year": 2027,
        "catalog_model_year": 2026,
        "model_code": "8WCAAY",
        "catalog_trim_code": "WPS",
        "msrp": 51000.5,
        "advertised_price": 49000,
        "vehicle_order_status": "PORT",
        "sale_order_type": "HELD - Held",
        "exterior_color": "0E0E",
        "interior_color": "FZ",
        "option_codes": ["9VS", "PCV"],
    }
    assert kept(tables, CARS, 1, " ".join(expected)) == [tuple(expected.values())]


feeds.stock(2, {"stockCar": {"vin": vin(1, "V")}}, car(vin(2, "0"), id="8WCAAY 0 2026", msrp=0, sale=-1))


def test_a_car_needs_only_a_vin_which_dates_it_where_the_catalog_year_does_not(tables):
    columns = "vin sales_model_year catalog_trim_code option_codes msrp advertised_price"
    assert kept(tables, CARS, 2, columns) == [
        (vin(2, "0"), None, "", None, None, None),
        (vin(1, "V"), 2027, None, None, None, None),
    ]


feeds.pages(3, FAILED, page([car(vin(1), cartypeText="U"), car("SHORT"), car(None, "22C10"), car(vin(2))]))


def test_used_cars_are_left_out_and_cars_without_a_valid_vin_quarantined(tables):
    assert kept(tables, CARS, 3, "vin") == [vin(2)]
    assert rejects(tables, "onegraph_inventory", 3, "file line_number position reason") == [
        ("onegraph_inventory/2026-03-03/pages.jsonl", 1, None, "no stock search result in the answer"),
        ("onegraph_inventory/2026-03-03/pages.jsonl", 2, 1, "no valid VIN: 'SHORT'"),
        ("onegraph_inventory/2026-03-03/pages.jsonl", 2, 2, "no valid VIN: ''"),
    ]


feeds.stock(4, car(vin(1), "BBBBB", STOCK), car(vin(1), "AAAAA", PORT))
feeds.stock(4, car(vin(2), "AAAAA", STOCK), car(vin(2), "BBBBB", STOCK), car(vin(2), None, STOCK))
feeds.stock(4, car(vin(3), "AAAAA", "Center Stock"), car(vin(3), "BBBBB", PORT))


def test_of_a_cars_listings_in_a_day_the_furthest_along_counts_then_the_lower_dealer(tables):
    assert kept(tables, CARS, 4, "vin dealer_id") == [(vin(1), "BBBBB"), (vin(2), "AAAAA"), (vin(3), "BBBBB")]


feeds.stock(
    5,
    car(vin(1), "22C10", model="unavailable", features={}, colorInfo=[]),
    None,
    car(vin(2), "22C10", carPrices=5),
)


def test_a_field_of_the_wrong_kind_costs_neither_its_car_nor_its_page(tables):
    assert kept(tables, CARS, 5, "vin dealer_id model_code") == [(vin(1), "22C10", None), (vin(2), "22C10", None)]


feeds.pages(6, page([car(vin(1)), "withheld", 7, car(vin(2))]))


def test_an_element_that_is_no_car_costs_no_other_car(tables):
    assert kept(tables, CARS, 6, "vin") == [vin(1), vin(2)]
    assert rejects(tables, "onegraph_inventory", 6, "position") == [1, 2]


ASKED = [699, 28_149, 28_150, 112_600, 112_601, "$55,400.00"]
feeds.stock(7, *(car(vin(n), msrp=56_300, sale=asked) for n, asked in enumerate(ASKED, 1)))
feeds.stock(7, car(vin(7), msrp=5_630_000, sale=12_000))


def test_a_payment_or_cents_is_no_price(tables):
    assert [row[1:] for row in kept(tables, CARS, 7, "vin advertised_price dropped_fields")] == [
        (None, "advertised_price"),
        (None, "advertised_price"),
        (28_150, None),
        (112_600, None),
        (None, "advertised_price"),
        (55_400, None),
        (12_000, "msrp"),
    ]


STATUSES = {
    "Intransit From Factory": "IN_TRANSIT_FROM_FACTORY",
    " port stock\t": "PORT",
    "Intransit Inland": "IN_TRANSIT_TO_DEALER",
    "Dealer Stock": "DEALER_STOCK",
    "Center Stock": "CENTER_STOCK",
    " ": None,
}
NUMBERS = [10, 15, 20, 30, 35, 50, 40, None]
feeds.stock(8, *(car(vin(n), status=text) for n, text in enumerate(STATUSES, 1)))
feeds.portal(8, "22C10", *(order(f"Z{at}", None, n, inventoryStatusGroup="on hold") for at, n in enumerate(NUMBERS)))


def test_both_feeds_statuses_share_one_vocabulary_and_rank(tables):
    assert [status for _, status in kept(tables, CARS, 8, "vin vehicle_order_status")] == list(STATUSES.values())
    assert [row[1:] for row in kept(tables, ORDERS, 8, "order_number vehicle_order_status progress")] == [
        *[("FACTORY", 1)] * 2,
        ("IN_TRANSIT_FROM_FACTORY", 2),
        ("PORT", 3),
        ("IN_TRANSIT_TO_DEALER", 4),
        ("DEALER_STOCK", 5),
        *[("ON_HOLD", 0)] * 2,
    ]


feeds.stock(9, car(vin(1), 1234, cartypeText="New"), car(vin(2), cartypeText=" used"), car(vin(0)))
feeds.portal(9, "1234", order("ZK1", vin(0)), order("ZK2", vin(0)))


def test_used_in_words_a_filler_vin_and_a_dealer_id_that_lost_its_zero(tables):
    assert kept(tables, CARS, 9, "vin dealer_id") == [(vin(1), "01234")]
    assert rejects(tables, "onegraph_inventory", 9) == [f"no valid VIN: '{vin(0)}'"]
    assert kept(tables, ORDERS, 9, "stated_key dealer_id") == [("#ZK1", "01234"), ("#ZK2", "01234")]


FETCHED = ["2026-03-08 23:59:59 UTC", "2026-03-09", "2026-03-11T23:59:59Z", "2026-03-12", "soon", None]
ROWS = [{"fetch_date": when, "raw_blob": order(f"Z{at}")} for at, when in enumerate(FETCHED)]
feeds.add("accessaudi_inventory", 10, "inventory_22C10.jsonl", *ROWS)


def test_a_row_fetched_over_a_day_from_its_folder_is_a_replay(tables):
    assert [(number, at.day) for number, at in kept(tables, ORDERS, 10, "order_number fetched_at")] == [
        ("Z1", 9),
        ("Z2", 11),
        ("Z4", 10),
        ("Z5", 10),
    ]
    assert rejects(tables, "accessaudi_inventory", 10, "line_number") == [1, 4]


BLOB = order(" zk1 ", vin(1), "30", code="8wcaay", year="2027", options="xpp 9VS", paint="0e0e", msrp="52400.0")
feeds.portal(1, "422c10", BLOB | {"interiorColorCode": "fz", "orderType": "SOLD - Sold", "inventorySubStatus": 2})
feeds.portal(2, "422c10", json.dumps(BLOB))


def test_an_order_reads_the_same_nested_or_as_text(tables):
    columns = "order_number vin dealer_id vehicle_order_status model_code sales_model_year option_codes msrp"
    expected = [("ZK1", vin(1), "22C10", "PORT", "8WCAAY", 2027, ["9VS", "XPP"], 52400)]
    assert kept(tables, ORDERS, 1, columns) == kept(tables, ORDERS, 2, columns) == expected
    assert kept(tables, ORDERS, 1, "exterior_color interior_color sale_order_type inventory_sub_status") == [
        ("0E0E", "FZ", "SOLD - Sold", 2)
    ]


feeds.portal(3, "22C10", order("ZK1", "TBD", msrp=0), order(" ", vin(2, "V")), order(None, "TBD"), None)
feeds.portal(3, "22C10", '{"commNum": "ZK5", "inventoryStatus": 30, "vin": "WAUZ')


def test_an_order_needs_a_vin_or_a_number_and_a_whole_blob(tables):
    assert kept(tables, ORDERS, 3, "order_number vin sales_model_year msrp") == [
        (None, vin(2, "V"), 2027, None),
        ("ZK1", None, None, None),
    ]
    assert rejects(tables, "accessaudi_inventory", 3, "line_number") == [3, 4, 5]


feeds.portal(4, "BBBBB", order("ZK1", vin(1), 30), order("ZK2", None, 10), order("ZK4", vin(3), 50), at="18:00")
feeds.portal(4, "AAAAA", order("ZK1", vin(1), 50), order("ZK2", vin(2), 20), order("ZK9", None, 10), at="06:00")
feeds.portal(4, "BBBBB", order("ZK3", vin(3), 50), order(None, vin(3), 50), at="18:00")


def test_the_portal_keeps_a_days_last_sighting_of_each_key_as_stated(tables):
    assert kept(tables, ORDERS, 4, "order_number vin vehicle_order_status") == [
        ("ZK1", vin(1), "PORT"),  # the later collection beats progress
        ("ZK2", None, "FACTORY"),  # two keys
        ("ZK2", vin(2), "IN_TRANSIT_FROM_FACTORY"),
        ("ZK3", vin(3), "DEALER_STOCK"),  # the lower number, and none loses
        ("ZK9", None, "FACTORY"),  # the morning is part of the snapshot
    ]


feeds.carlines(
    1,
    carline("Audi A5 2027", Base=[model("8wcaay 3 s0d WPS 2026", "A5", "49700.0"), {"name": "no id"}]),
    carline("2027 Audi Teaser", is_fake=True, Base=["TEASER 0 2027"]),
    {"name": "2027 Audi Soon", "trimlines": None},
    None,
)
feeds.add("onegraph_carlines", 2, "carlines.json", FAILED)


def test_carlines_give_their_models_unless_fake(tables):
    columns = "model_catalog_id carline_year catalog_model_year trimline_id trimline_name model_name base_msrp"
    assert kept(tables, ENTRIES, 1, columns) == [("8WCAAY3S0DWPS_2026", 2027, 2026, "base", "Base", "A5", 49700)]
    assert rejects(tables, "onegraph_carlines", 1) == ["a model with no code"]
    assert rejects(tables, "onegraph_carlines", 2) == ["no carlines in the answer"]


feeds.catalog(
    1,
    "8WCAAY0_2026",
    feature("pcv", "Convenience", "900", "Packages", False),
    feature("9VS_in_PCV", price=900),
    feature("9VS_in_PCX", price=1500),
    feature("2Y2Y", price=0, standard=True),
    feature(" ", "nameless"),
)
feeds.add("catalog_features", 2, "8WCAAY0_2026.json", FAILED)


def test_an_option_in_a_package_has_a_parent_and_no_price(tables):
    assert kept(tables, CATALOG, 1, "pr3_id parent_package_code name category price is_standard") == [
        ("2Y2Y", None, None, None, 0, True),
        ("9VS", "PCV", None, None, None, None),
        ("9VS", "PCX", None, None, None, None),
        ("PCV", None, "Convenience", "Packages", 900, False),
    ]
    assert rejects(tables, "catalog_features", 1) == ["a feature with no code"]
    assert rejects(tables, "catalog_features", 2) == ["no features in the answer"]


feeds.dealers(1, {"dealerId": "USAA22c10", "region": "NJ", "zipCode": "07052", "latitude": "40.8"}, {"name": "No id"})
feeds.add("pss_dealers", 2, "dealers.json", FAILED)


def test_a_dealer_needs_an_id(tables):
    columns = "dealer_id state zip_code latitude longitude"
    assert kept(tables, "transformed.pss_dealers", 1, columns) == [("22C10", "NJ", "07052", 40.8, None)]
    assert rejects(tables, "pss_dealers", 1) == ["a dealer with no id"]
    assert rejects(tables, "pss_dealers", 2) == ["no dealers in the answer"]


feeds.product(1, "8wcaay", "2026", "xpp:Plus 9VS:First 9vs:Second", "Evening", fetch_date="2026-03-01 20:00:00 UTC")
feeds.product(1, "8WCAAY", 2026, "WPT", "Morning", fetch_date="2026-03-01T08:00:00Z")
feeds.product(1, "8WCAAY", 2027, options_blob='[{"option_code": "XPR"}, {"option_code": "WPS"}]')
feeds.product(1, "8WCAAY", 2028, options_blob=None)
feeds.product(1, "8WCAAY", 2029, options_blob='[{"option_code": "WPS"}, {"option_co')
feeds.product(1, "8WCAAY", 2030, options_blob={"option_code": "WPS"})
feeds.product(1, "8WCAAY", None)


def test_a_lines_last_collected_product_gives_its_model_and_options(tables):
    assert kept(tables, "transformed.accessaudi_models", 1, "sales_model_year model_name offered_trim_codes") == [
        (2026, "Evening", ["WPS"]),
        (2027, None, ["WPS", "WPT"]),
        (2028, None, []),
    ]
    options = tables.values("transformed.accessaudi_features", "pr3_id name", sales_model_year=2026)
    assert options == [("9VS", "First"), ("XPP", "Plus")]
    reasons = [reason.partition(":")[0] for reason in rejects(tables, "accessaudi_product_models", 1)]
    assert reasons == ["broken JSON", "no model code or year", "the options are not a list"]


def test_corrected_field_paths_replace_the_shipped_ones(spark):
    landed = Feeds()
    landed.portal(1, "22C10", order("ZK1", vin(1), options="9VS", unit={"vin": vin(2), "prs": ["pcv", "3S2"]}))
    paths = {"order": {"vin": "unit.vin", "option_codes": "unit.prs[]"}}
    tables = landed.tables(spark, feeds={"accessaudi_inventory": {"fields": paths}})
    assert tables.values(ORDERS, "order_number vin option_codes") == [("ZK1", vin(2), ["3S2", "PCV"])]
