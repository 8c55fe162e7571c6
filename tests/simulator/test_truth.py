"""What the product infers from the feeds, against what really happened."""

from datetime import timedelta

import pytest

from support import rows_of


@pytest.fixture(scope="module")
def vehicles(sample):
    """Each published vehicle that has a VIN, with its truth."""
    truth = {vehicle.vin: vehicle for vehicle in sample.market.truth()}
    return [(row, truth[row["vin"]]) for row in rows_of(sample.lake, "consolidated.inventory") if row["vin"]]


def has_sold(truth, day):
    return not truth.cancelled and truth.sale_date <= day


def test_nearly_all_that_is_sold_has_sold_and_within_its_window(sample, vehicles):
    sold = [(row, truth) for row, truth in vehicles if row["listing_state"] == "SOLD"]
    true = [(row, truth) for row, truth in sold if has_sold(truth, sample.market.days[-1])]
    assert len(true) > 0.985 * len(sold) > 300
    lingering = timedelta(2)  # OneGraph can list a car for that long after its sale
    dated = [row["inferred_sold_date"] - lingering <= truth.sale_date <= row["latest_sold_date"] for row, truth in true]
    assert sum(dated) > 0.97 * len(true)


def test_nearly_all_sales_from_a_lot_are_found(sample, vehicles):
    due = sample.market.days[-15]  # before the mass exits, which hide the sales of the cars in them
    states = [row["listing_state"] for row, t in vehicles if has_sold(t, due) and t.arrival_date < t.sale_date]
    assert states.count("SOLD") > 0.97 * len(states)


def test_a_cancellation_is_seldom_a_sale(sample, vehicles):
    states = [row["listing_state"] for row, truth in vehicles if truth.cancelled and row["listing_state"] != "ACTIVE"]
    assert "DELISTED" in states
    assert states.count("SOLD") <= len(states) / 4


def test_a_line_that_a_feed_drops_has_not_sold(sample, vehicles):
    last = sample.market.days[-1]
    states = [
        row["listing_state"]
        for row, truth in vehicles
        if (truth.model_year, truth.model_code) == (2026, "F4BAL3") and not has_sold(truth, last)
        if row["onegraph_last_seen_date"] and row["last_seen_date"] < last - timedelta(3)
    ]
    assert len(states) >= 10
    assert "SOLD" not in states
