import json
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audi.config.feeds import lookup
from audi.config.settings import Settings
from audi.simulator import Stock
from audi.sources.stock_search import MAX_CARS, Search, search_stock

FEED = Settings().feeds["onegraph_inventory"]


def page(vins, total, offset):
    cars = [{"stockCar": {"vin": vin}} for vin in vins]
    return {
        "data": {"stockCarSearch": {"resultNumber": total, "results": {"paging": {"offset": offset}, "cars": cars}}}
    }


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.tuples(st.lists(st.integers(0, 12), max_size=5), st.integers(0, 12), st.booleans()), min_size=1))
def test_whatever_a_server_answers_the_pages_form_one_search_that_reads_back_the_same(answers):
    turns = count()

    def ask(offset):
        vins, total, is_honest = answers[next(turns) % len(answers)]
        return page(vins, total, offset if is_honest else 0)

    search = search_stock(FEED, ask, attempts=3)
    offsets = [lookup(page, "data.stockCarSearch.results.paging.offset") for page in search.pages]
    assert offsets[0] == 0
    assert offsets == sorted(set(offsets))
    assert Search.landed(FEED, search.pages).is_complete == search.is_complete


def test_a_total_that_runs_away_ends():
    search = search_stock(FEED, lambda offset: page(range(offset, offset + 500), offset + 501, offset), attempts=1)
    assert len(search.cars) == MAX_CARS


@pytest.mark.parametrize(("listed", "is_complete"), [(198, True), (197, False)])
def test_complete_means_99_percent(listed, is_complete):
    stock = Stock([json.dumps({"stockCar": {"vin": number}}) for number in range(listed)], total=200)
    assert search_stock(FEED, lambda offset: json.loads(stock.page(offset)), attempts=1).is_complete == is_complete


def test_a_car_listed_twice_is_two_results_but_a_repeated_page_adds_none():
    assert search_stock(FEED, lambda offset: page("AAB", 3, offset), attempts=1).is_exact
    repeating = search_stock(FEED, lambda offset: page("AAB", 6, offset), attempts=1)
    assert repeating.shortfall == "the search listed 3 of 6 cars"


def test_a_page_that_states_no_offset_names_the_path():
    search = search_stock(FEED, lambda offset: page(["A"], "1", None), attempts=1)
    assert search.shortfall == "the answer has nothing at data.stockCarSearch.results.paging.offset"
