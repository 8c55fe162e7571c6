"""`audi metrics` on the simulated market."""

from math import asin, cos, radians, sin, sqrt

import pytest

import audi
import support
from audi.engine.arrow import records
from audi.errors import AudiError
from support import rows_of


@pytest.fixture(scope="module")
def lake(spark, sample):
    return audi.open_lake(sample.lake, engine=support.ENGINE)


@pytest.fixture(scope="module")
def stock(sample):
    vehicles = rows_of(sample.lake, "market.vehicles")
    return [row for row in vehicles if row["is_listed"] and row["status_code"] == "DEALER_STOCK"]


def test_by_dealer_it_is_the_published_table_with_names(lake, sample):
    found = [row for row in records(lake.metrics("Dealer")) if row["dealer_id"]]
    assert all(row.pop("dealer_name") for row in found)
    assert found == sorted(rows_of(sample.lake, "market.dealer_metrics"), key=lambda row: -row["on_lot"])


def test_a_vehicle_counts_under_each_of_its_options(lake, stock):
    rows = records(lake.metrics(["option", "Colour"], where="line_name = 'Q5'"))
    found = {(row["option"], row["exterior_color"]): row["on_lot"] for row in rows}
    white = [
        f"{v['packages']}; {v['options']}" for v in stock if (v["line_name"], v["exterior_color"]) == ("Q5", "2Y2Y")
    ]
    for name in ("Convenience package", "Panoramic roof"):
        assert found[name, "2Y2Y"] == sum(name in names for names in white) > 0


def test_age_bands_hold_all_the_stock_and_have_no_median(lake, stock):
    rows = {row["age"]: row for row in records(lake.metrics("age"))}
    assert sum(row["on_lot"] for row in rows.values()) == len(stock)
    assert rows["0 to 30"]["on_lot"] == sum(bool(v["arrival_date"]) and v["age_days"] <= 30 for v in stock)
    assert {row["median_days_on_lot"] for row in rows.values()} == {None}


def test_vehicles_picked_by_their_outcome_have_no_median(lake):
    assert lake.metrics(where="msrp > 0").first().median_days_on_lot_low > 10
    assert lake.metrics(where="LISTING_STATE = 'SOLD'").first().median_days_on_lot_low is None


def miles(one, other):
    (north, east), (far_north, far_east) = (map(radians, place) for place in (one, other))
    chord = sin((far_north - north) / 2) ** 2 + cos(north) * cos(far_north) * sin((far_east - east) / 2) ** 2
    return 7917.6 * asin(sqrt(chord))


def test_a_distance_is_from_a_dealer_or_a_point(lake, sample):
    places = {
        row["dealer_id"]: (row["latitude"], row["longitude"]) for row in rows_of(sample.lake, "consolidated.dealers")
    }
    away = sorted((miles(places["01A01"], place), dealer) for dealer, place in places.items())
    for near, reach, count in (
        ("usa01a01", 0.1, 3),
        (places["01A01"], -0.1, 2),
        ("{}, {}".format(*places["01A01"]), 0.1, 3),
    ):
        found = records(lake.metrics("dealer", near=near, miles=away[2][0] + reach))
        assert {row["dealer_id"] for row in found} == {dealer for _, dealer in away[:count]}


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"by": "model,colors"}, "cannot group by colors; did you mean color"),
        ({"where": "paint = 1"}, "the filter paint = 1: .*paint"),
        ({"near": "99999"}, "no place for a dealer '99999'"),
        ({"near": "New York"}, "neither a dealer's id nor LATITUDE,LONGITUDE"),
        ({"near": "-122.4,37.8"}, "latitude first"),
        ({"near": "37.8,-122.4", "miles": float("nan")}, "no distance"),
        ({"miles": 5}, "needs a place"),
    ],
)
def test_a_bad_question_is_told_what_is_wrong(lake, asked, cause):
    with pytest.raises(AudiError, match=cause):
        lake.metrics(**asked)


def test_the_command_prints_each_estimate_with_its_interval(command, lake):
    [row] = records(lake.metrics())
    assert "{days_supply:.0f} ({days_supply_low:.0f} to {days_supply_high:.0f})".format_map(row) in command(
        lake, "metrics"
    )
