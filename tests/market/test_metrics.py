"""Each metric on paper, as of day 100. Sales count from day 54 to day 98."""

from decimal import Decimal

import pytest

from audi.engine.arrow import frame
from audi.tables.registry import find_table
from payloads import Tables, day, span

DEALERS, MODELS, FLOW = "market.dealer_metrics", "market.model_metrics", "market.daily_flow"
LOOKED = {"OLD": span(1, 100), "YOUNG": span(88, 100), "DARK": span(1, 63), "TODAY": [100], "IDLE": span(1, 100)}
LOOKED["BACK"] = [*span(88, 94), 100]
inventory = []


def listed(dealer, model, status="DEALER_STOCK", *, arrived=None, seen=1, msrp=None, price=None, state="ACTIVE"):
    inventory.append(
        {
            "dealer_id": dealer,
            "model_id": model,
            "listing_state": state,
            "status_code": status,
            "onegraph_status_code": status,
            "onegraph_first_seen_date": day(seen),
            "arrival_date": arrived and day(arrived),
            "msrp": msrp and Decimal(msrp),
            "advertised_price": price and Decimal(price),
        }
    )


def sold(dealer, model, on, arrived=None):
    listed(dealer, model, arrived=arrived, state="SOLD", msrp=90_000, price=10_000)
    inventory[-1] |= dict.fromkeys(["inferred_sold_date", "latest_sold_date", "missed_date"], day(on))
    inventory[-1]["last_seen_date"] = day(on - 1)


listed("OLD", "Q5", arrived=55, msrp=50_000, price=49_000)  # 45 days: not yet aged
listed("OLD", "Q5", arrived=54, msrp=70_000, price=66_000)
listed("OLD", "Q5", seen=10, msrp=60_000)  # undated, and there for 90 days at least
listed("OLD", "Q5", seen=90, price=55_000)
listed("OLD", "Q5", arrived=95, msrp=40_000, price=40_200)  # marked up
for status in ("PORT", "CENTER_STOCK", "FACTORY", None):
    listed("OLD", "Q5", status, msrp=90_000, price=10_000)
listed("OLD", "Q5", state="UNTRACKED")
for status in ("DEALER_STOCK", "PORT", "FACTORY"):  # gone, and still within the grace
    listed("OLD", "Q5", status)
    inventory[-1]["missed_date"] = day(100)
listed("OLD", "Q5", "FACTORY", state="CANCELLED")
for last_seen in (52, 97):  # the first is a day too early
    listed("OLD", "Q5", "PORT", state="DELISTED")
    inventory[-1]["last_seen_date"] = day(last_seen)
sold("OLD", "Q5", 53, arrived=3)  # a day too early
sold("OLD", "Q5", 54, arrived=44)
sold("OLD", "Q5", 98, arrived=73)
sold("OLD", "Q5", 98)

for _ in range(4):
    listed("YOUNG", "Q5", seen=88)
sold("YOUNG", "Q5", 89)
sold("YOUNG", "Q5", 98)

listed("DARK", "Q3")
sold("DARK", "Q3", 60)
sold("BACK", None, 95)
inventory[-1]["latest_sold_date"] = day(100)
listed("TODAY", "RS5", seen=100)
listed("IDLE", "S8")
sold(None, None, 70)


@pytest.fixture(scope="module")
def tables(spark):
    looks = [{"dealer_id": d, "snapshot_date": day(n), "is_look": True} for d, days in LOOKED.items() for n in days]
    looks.append({"dealer_id": "DARK", "snapshot_date": day(100), "is_look": False})
    rows = {"consolidated.inventory": inventory, "ops.looks": looks}
    return Tables(spark, {name: frame(spark, find_table(name).ddl, rows[name]) for name in rows}, day(100))


@pytest.mark.parametrize(
    ("metric", "value"),
    [
        ("on_lot", 5),
        ("in_transit", 2),
        ("on_order", 1),
        ("sales", 3),
        ("delistings", 1),
        ("sales_per_day", 0.067),  # 3 / 45
        ("days_supply", 75.0),  # 5 / (3 / 45)
        ("turn_rate", 4.9),  # 365 / 75
        ("days_supply_low", 24.2),  # 75 / e ** (1.96 / 3 ** 0.5)
        ("days_supply_high", 232.5),
        ("sales_undated_share", 0.3333),
        ("aged_share", 0.4),
        ("on_lot_undated_share", 0.4),
        ("mean_discount", 1600.0),  # (1,000 + 4,000 - 200) / 3
        ("discount_share", 0.03),  # 4,800 / 160,000
    ],
)
def test_each_metric_of_a_dealer(tables, metric, value):
    assert tables.one(DEALERS, metric, dealer_id="OLD") == value


def test_a_short_history_divides_by_the_days_it_has(tables):
    # 2 sales on days 89 to 98. Over 45 days, the supply would read 90.
    assert tables.one(DEALERS, "sales_per_day days_supply aged_share", dealer_id="YOUNG") == (0.2, 20.0, None)


def test_days_after_the_last_look_do_not_count(tables):
    assert tables.one(DEALERS, "days_supply", dealer_id="DARK") == 10.0  # 1 sale on days 54 to 63


def test_only_the_part_of_a_sale_that_lies_in_those_days_counts_towards_the_rate(tables):
    assert tables.one(DEALERS, "sales sales_per_day", dealer_id="BACK") == (1, 0.067)  # 4 / 6 of a sale, in 10 days


def test_no_sale_is_a_rate_of_zero_only_where_one_could_have_been_seen(tables):
    columns = "sales_per_day days_supply turn_rate mean_discount"
    assert tables.one(DEALERS, columns, dealer_id="IDLE") == (0, None, 0, None)
    assert tables.one(DEALERS, columns, dealer_id="TODAY") == (None, None, None, None)


def test_a_model_sums_its_dealers_rates_and_is_aged_only_where_it_could_be(tables):
    # 3 / 45 + 2 / 10 = 4 / 15 a day, and 9 / (4 / 15) = 33.75.
    columns = "on_lot sales sales_per_day days_supply turn_rate aged_share on_lot_undated_share"
    assert tables.one(MODELS, columns, model_id="Q5") == (9, 5, 0.267, 33.8, 10.8, 0.4, 0.6667)


def test_a_vehicle_with_no_model_or_dealer_is_in_the_flow_only(tables):
    assert tables.values(MODELS, "model_id") == ["Q3", "Q5", "RS5", "S8"]
    assert tables.values(DEALERS, "dealer_id") == sorted(LOOKED)
    assert tables.one(FLOW, "sales", flow_date=70) == 1
    assert tables.one(FLOW, "flow_id", flow_date=70) == f"||{day(70)}"


def test_a_short_inventory_window_shortens_the_sales_window(tables):
    # With 12 days kept, a vehicle last seen on day 89 is the oldest: sales of days 90 to 98 are whole.
    short = tables.again("consolidated.inventory", "ops.looks", window_days=12)
    assert short.one(DEALERS, "sales days_supply", dealer_id="OLD") == (2, 22.5)
    assert min(short.values(FLOW, "flow_date")) >= 90


def test_delistings_are_counted_apart_on_the_day_after_the_last_sighting(tables):
    assert tables.values(FLOW, "flow_date sales", delistings=1) == [(53, 1), (98, 2)]


def test_arrivals_and_sales_by_day(tables):
    assert tables.values(FLOW, "flow_date arrivals sales undated_sales", dealer_id="OLD") == [
        (3, 1, 0, 0),
        (44, 1, 0, 0),
        (53, 0, 1, 0),
        (54, 1, 1, 0),
        (55, 1, 0, 0),
        (73, 1, 0, 0),
        (95, 1, 0, 0),
        (98, 0, 2, 1),
    ]
