"""Cars that leave together, as of day 20. Each case has a dealer or a line of its own."""

from collections import Counter
from itertools import count
from random import Random

import pytest

from payloads import STOCK, Feeds, car, order, span, vin

INVENTORY, EXITS = "consolidated.inventory", "ops.mass_exits"
GROUP = "last_seen_date missed_date vehicles listed limit_percent"

feeds, serials = Feeds(), count(1)


@pytest.fixture(scope="module")
def tables(spark):
    return feeds.tables(spark)


def stock(days, dealer, cars, line=None):
    vins = [vin(next(serials)) for _ in range(cars)]
    feeds.stock(days, *(car(one, dealer, STOCK, id=line and f"{line} 0 2026", year=2026) for one in vins))
    return vins


def portal(days, dealer, cars, line=None):
    vins = [vin(next(serials)) for _ in range(cars)]
    feeds.portal(days, dealer, *(order(one[-6:], one, 50, code=line, year=2026) for one in vins))
    return vins


def states(tables, vins):
    return Counter(tables.one(INVENTORY, "listing_state", vin=one) for one in vins)


stock([1, 2, 20], "OVERX", 35)
over = stock(1, "OVERX", 12)
stock([1, 2, 20], "LEVEL", 36)
level = stock(1, "LEVEL", 12)


def test_more_than_a_quarter_of_a_dealers_cars_overnight_is_no_sale(tables):
    assert (states(tables, over), states(tables, level)) == ({"ACTIVE": 12}, {"SOLD": 12})
    assert tables.one(EXITS, f"source {GROUP}", dealer_id="OVERX") == ("onegraph", 1, 2, 12, 47, 25)


def test_the_spared_cars_end_untracked_with_no_sold_dates(tables):
    views = ("enriched.onegraph_inventory", "enriched.accessaudi_inventory")
    later = tables.again(*views, EXITS, "consolidated.models", "consolidated.features", as_of=32)
    assert states(later, over) == {"UNTRACKED": 12}
    assert later.one(INVENTORY, "inferred_sold_date latest_sold_date", vin=over[0]) == (None, None)


portal([1, 2], "TENXX", 10)
ten = portal(1, "TENXX", 10)
portal([1, 2], "NINEX", 10)
nine = portal(1, "NINEX", 9)


def test_fewer_than_the_minimum_are_sales_and_the_minimum_is_a_setting(tables):
    assert (states(tables, ten), states(tables, nine)) == ({"ACTIVE": 10}, {"SOLD": 9})
    retuned = tables.again(
        "transformed.onegraph_inventory", "transformed.accessaudi_inventory", mass_exit_min_vehicles=9
    )
    assert retuned.one(EXITS, "vehicles", dealer_id="NINEX") == 9


portal([1, 6], "FIVED", 18)
after_five_days = portal(1, "FIVED", 12)
portal([1, 7], "SIXDA", 18)
after_six_days = portal(1, "SIXDA", 12)


def test_the_longer_nobody_looked_the_more_may_have_sold(tables):
    assert (states(tables, after_five_days), states(tables, after_six_days)) == ({"ACTIVE": 12}, {"SOLD": 12})


portal([1, 2, 20], "BACKX", 20)
returned = portal([1, 20], "BACKX", 8)
stayed_away = portal(1, "BACKX", 4)


def test_cars_that_return_leave_their_group_and_the_rest_were_sold(tables):
    assert (states(tables, returned), states(tables, stayed_away)) == ({"ACTIVE": 8}, {"SOLD": 4})


hidden, of_no_line, hidden_in_portal = [], [], []
for dealer in ("LINEA", "LINEB", "LINEC"):
    stock([3, 4, 20], dealer, 10, "STAYER")
    hidden += stock(3, dealer, 4, "HIDDEN")
    of_no_line += stock(3, dealer, 4)
    portal([3, 4], dealer, 10, "STAYER")
    hidden_in_portal += portal(3, dealer, 4, "HIDDEN")
of_no_dealer = stock(3, None, 12)


def test_a_line_that_leaves_onegraph_at_several_dealers_is_no_sale(tables):
    assert states(tables, hidden) == {"ACTIVE": 12}
    assert tables.one(EXITS, f"dealer_id {GROUP}", model_code="HIDDEN") == (None, 3, 4, 12, 12, 25)


def test_no_group_is_made_of_a_line_in_the_portal_or_of_a_null_line_or_dealer(tables):
    assert states(tables, hidden_in_portal + of_no_line + of_no_dealer) == {"SOLD": 36}


def random_dealers(random):
    """Each dealer's cars, as the days on which the portal lists them. Whole days are missing too."""
    for number in range(25):
        days = sorted(random.sample(span(1, 20), 8))
        ends = random.choices(range(1, 9), [random.choice([0, 1, 8]) for _ in range(7)] + [8], k=40)
        yield f"R{number:04}", {portal(days[:end], f"R{number:04}", 1)[0]: days[:end] for end in ends}


RANDOM = dict(random_dealers(Random(4)))


def test_random_dealers_agree_with_a_plain_reading_of_the_rules(tables):
    sold_by, fates = dict(tables.values(INVENTORY, "vin latest_sold_date")), Counter()
    for cars in RANDOM.values():
        counts = Counter(day for days in cars.values() for day in days)
        peaks = {day: max(counts[day - back] for back in span(1, 7)) for day in counts}
        looks = [day for day in counts if 2 * counts[day] >= peaks[day] or peaks[day] < 5]
        leaving = Counter(days[-1] for days in cars.values())
        for one, (*_, last) in cars.items():
            missed = min((day for day in looks if day > last), default=None)
            is_spared = (
                missed and leaving[last] >= 10 and 100 * leaving[last] > (22 + 3 * (missed - last)) * counts[last]
            )
            assert sold_by[one] == (None if is_spared or last >= 18 else missed), one
            fates[is_spared] += 1
    assert fates.keys() == {None, True, False}
