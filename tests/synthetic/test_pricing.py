from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audi.synthetic.pricing import PriceList, Repricing

code = st.sampled_from("ABCDEF")
code_sets = st.frozensets(code)
money = st.decimals(0, 200_000, places=2)
price_lists = st.builds(PriceList, st.none() | money, st.dictionaries(code, money))


@pytest.mark.parametrize(
    ("before", "after", "change"),
    [("A", "A", 700), ("", "A", 700 + 15), ("A", "", 700 - 15), ("B", "C", 700 - 200 + 3000), ("Y", "Z", 700)],
)
def test_a_code_costs_what_the_target_asks_else_what_the_source_did_else_nothing(before, after, change):
    source = PriceList(Decimal(50_000), {"A": Decimal(10), "B": Decimal(200)})
    target = PriceList(Decimal(50_700), {"A": Decimal(15), "C": Decimal(3000)})
    assert Repricing.between(source, target).change(frozenset(before), frozenset(after)) == change


@given(price_lists, price_lists, code_sets)
def test_with_the_same_codes_only_a_base_price_known_in_both_years_counts(source, target, codes):
    rise = 0 if None in (source.base_msrp, target.base_msrp) else target.base_msrp - source.base_msrp
    assert Repricing.between(source, target).change(codes, codes) == rise


@given(price_lists, code_sets, code_sets, code_sets)
def test_a_round_trip_through_any_sets_costs_exactly_nothing(prices, a, b, c):
    change = Repricing.between(prices, prices).change
    assert change(a, b) + change(b, c) + change(c, a) == 0
