"""Days on lot as of day 300, against a plain Kaplan-Meier."""

from fractions import Fraction
from random import Random

import pytest

from audi.engine.arrow import frame
from audi.tables.registry import find_table
from payloads import Tables, day

MODELS, TODAY, KNOWN_UNTIL = "market.model_metrics", 300, 298
MEDIAN = "median_days_on_lot median_days_on_lot_low median_days_on_lot_high stays"
inventory = []


def stay(model, arrived, days, unseen=1):
    """A vehicle that truly sells after `days`, and is missed `unseen` days after its last sighting."""
    last_seen = min(arrived + days - (unseen + 1) // 2, TODAY)
    is_sold = last_seen < KNOWN_UNTIL
    inventory.append(
        {
            "model_id": model,
            "listing_state": "SOLD" if is_sold else "ACTIVE",
            "arrival_date": day(arrived),
            "last_seen_date": day(last_seen),
            "missed_date": day(last_seen + unseen) if last_seen < TODAY else None,
        }
    )


@pytest.fixture(scope="module")
def tables(spark):
    rows = {"consolidated.inventory": inventory, "ops.looks": []}
    return Tables(spark, {name: frame(spark, find_table(name).ddl, rows[name]) for name in rows}, day(TODAY))


for days in range(1, 101):
    stay("all sold", 150, days)
    stay("all sold", 100, 1)  # too long ago to count


def test_with_every_stay_ended_it_is_the_plain_median(tables):
    assert tables.one(MODELS, MEDIAN, model_id="all sold") == (50, 40, 60, 100)


for number in range(60):
    stay("slow", 260, 2 if number < 12 else 71)


def test_a_few_quick_sales_do_not_make_a_slow_model_fast(tables):
    assert tables.one(MODELS, MEDIAN, model_id="slow") == (None, 2, None, 60)


for number in range(9):
    stay("rare", 200, 5 + number)


def test_a_handful_of_sales_gives_no_median(tables):
    assert tables.one(MODELS, "median_days_on_lot stays", model_id="rare") == (None, 9)


for _ in range(20):
    stay("dark", 200, 30, unseen=9)


def test_a_sale_in_an_outage_is_taken_at_the_middle_of_it(tables):
    assert tables.one(MODELS, MEDIAN, model_id="dark") == (30, 30, 30, 20)


random = Random(5)
STAYS = {
    f"random {number}": [(random.randint(125, 300), random.randint(1, 10 * number)) for _ in range(150)]
    for number in range(1, 13)
}
for model, stays in STAYS.items():
    for one in stays:
        stay(model, *one)


def plain_median(stays):
    unsold = Fraction(1)
    for age in range(1, 200):
        present = [days for arrived, days in stays if days >= age and arrived + age <= KNOWN_UNTIL]
        unsold *= 1 - Fraction(present.count(age), len(present))
        if unsold <= Fraction(1, 2):
            return age
    raise AssertionError


def test_any_stays_give_the_textbook_estimate_inside_its_interval(tables):
    for model, stays in STAYS.items():
        median, low, high, _ = tables.one(MODELS, MEDIAN, model_id=model)
        assert low <= median == plain_median(stays) <= high
