"""A line of 1,200 vehicles, on which one package and one paint halve the days on the lot."""

from random import Random

import pytest

from audi.engine.arrow import frame
from audi.tables.registry import find_table
from payloads import Tables, day

EFFECTS = "market.option_effects"
LINE = {"model_id": "Q5", "base_model_id": "Q5", "model_year": 2027, "model_code": "GUBAAY", "trim_code": "WPS"}
FEATURES = [
    {"pr3_id": "WQS", "name": "S line"},
    {"pr3_id": "1BE", "parent_package_code": "WQS"},
    {"pr3_id": "3FU", "name": "Roof"},
    {"pr3_id": "PC2"},  # only customers order it
    {"pr3_id": "7HB"},
    {"pr3_id": "WPS"},
    {"pr3_id": "KA2", "is_standard": True},
]


def vehicles():
    random = Random(3)
    for number in range(1200):
        is_ordered, paint = number % 10 == 0, random.choice(["RED", "BLUE", "GREY"])
        codes = [code for code in ("WQS", "3FU", "WPS", "KA2") if random.random() < 0.5]
        codes += ["PC2"] * is_ordered + ["7HB"] * (number == 1)
        pace = 20 if is_ordered else (1 + ("WQS" in codes)) * (1 + (paint == "RED"))
        arrived = random.randint(1, 98)
        last_seen = min(arrived + int(random.expovariate(pace / 50)), 100)
        yield LINE | {
            "inventory_id": str(number),
            "option_codes": codes,
            "exterior_color": paint,
            "sale_order_type": "SOLD - Customer Order" if is_ordered else None,
            "listing_state": "SOLD" if last_seen < 98 else "ACTIVE",
            "arrival_date": day(arrived),
            "last_seen_date": day(last_seen),
        }


@pytest.fixture(scope="module")
def tables(spark):
    rows = {
        "consolidated.inventory": list(vehicles()),
        "consolidated.models": [LINE | {"carline_name": "2027 Audi Q5"}],
        "consolidated.features": [LINE | feature for feature in FEATURES],
    }
    return Tables(spark, {name: frame(spark, find_table(name).ddl, rows[name]) for name in rows}, day(100))


def test_each_choice_has_a_verdict_and_a_name_and_customers_orders_are_left_out(tables):
    assert tables.values(EFFECTS, "kind name verdict", line_name="Q5") == [
        ("exterior_color", "BLUE", "slower"),
        ("exterior_color", "GREY", "slower"),
        ("exterior_color", "RED", "faster"),
        ("option", "7HB", "too few sales"),
        ("option", "Roof", "no clear difference"),
        ("package", "S line", "faster"),
    ]


@pytest.mark.parametrize(("code", "true"), [("WQS", 2), ("RED", 2), ("3FU", 1)])
def test_the_interval_holds_the_true_ratio(tables, code, true):
    low, high = tables.one(EFFECTS, "speed_ratio_low speed_ratio_high", code=code)
    assert 0.7 * true < low < true < high < 1.4 * true


def test_a_rare_option_has_its_counts_and_no_ratio(tables):
    assert tables.one(EFFECTS, "vehicles_with vehicles_without speed_ratio", code="7HB") == (1, 1079, None)
