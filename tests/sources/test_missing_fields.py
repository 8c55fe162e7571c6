"""A service that refuses a field, or fails on one car."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audi.config.feeds import lookup
from audi.config.settings import Settings
from audi.errors import AudiError
from audi.simulator.server import Faults
from audi.sources import fetch
from audi.sources.feed_client import FeedClient
from audi.sources.graphql import Refusal
from audi.sources.partial_answers import Answer, FieldError, restored
from audi.sources.queries import Query
from audi.sources.stock_search import MAX_SKIPPED, Search
from sources.landed import read, stamps
from sources.unconfirmed import IN_SCHEMAS, unconfirmed

NAME = "onegraph_inventory"
FEED = Settings().feeds[NAME]
QUERY = Query.of(NAME, FEED)


@pytest.fixture
def dealer(server):
    """It has so many cars that one is under 1% of them."""
    return server.market.dealer_ids[2]


@pytest.fixture
def listed(server, dealer):
    cars = [json.loads(car)["stockCar"] for car in server.market.stock(server.day, dealer).cars]
    return [car | {"model": {"salesModelyear": None} | car["model"]} for car in cars]  # GraphQL states its nulls


@pytest.fixture
def sweep(configure, dealer):
    """Of the one dealer, in pages of 50."""
    return lambda **more: fetch(configure({"extra_dealers": [dealer], "page_size": 50}, **more), [NAME])


@pytest.fixture
def pages(landing, server, dealer):
    return lambda: read(landing / NAME / str(server.day) / f"dealer_{dealer}.jsonl.gz")


def cars_on(pages):
    return [entry["stockCar"] for page in pages for entry in FEED.records(page, "cars") if entry["stockCar"]]


def without(car, key):
    return {name: value for name, value in car.items() if name != key}


@pytest.mark.parametrize(("feed", "field"), unconfirmed(in_portal=False))
def test_the_stock_lands_whichever_unconfirmed_field_is_lacking(configure, server, pages, listed, feed, field):
    server.faults = Faults(renamed={IN_SCHEMAS[feed, field]: None})
    needed = ["onegraph_carlines"] * (feed == "catalog_features")
    report = fetch(configure(), ["pss_dealers", *needed, feed, NAME])
    assert (len(report.feeds[NAME].landed), report.feeds[NAME].failures) == (3, {})
    assert [car["vin"] for car in cars_on(pages())] == [car["vin"] for car in listed]
    assert Search.landed(FEED, pages()).is_complete
    said = " ".join(report.gaps() + report.problems())
    assert f"Cannot query field '{IN_SCHEMAS[feed, field].partition('.')[2]}'" in said
    assert list(server.refused.values()) == [1]


@pytest.mark.parametrize(
    "manner", [{}, {"refusal_status": 200}, {"refusal_status": 500}, {"hides_reasons": True}], ids=str
)
def test_only_the_refused_fields_are_left_out_however_the_service_says_so(sweep, server, pages, listed, manner):
    server.faults = Faults(renamed={"StockModelId.code": None, "StockCar.features": None}, **manner)  # one of 3 codes
    assert sorted(sweep().feeds[NAME].missing) == ["cars.code", "cars.option_codes"]
    for car in listed:
        del car["features"], car["model"]["id"]["code"]
    assert cars_on(pages()) == listed
    assert set(server.refused.values()) == {1}


@settings(max_examples=15)
@given(st.sets(st.sampled_from(sorted({keys for keys in QUERY.fields if QUERY.can_spare(keys)})), max_size=3))
def test_any_refused_fields_are_found_and_no_others(lacked):
    class Service:
        def ask(self, text, *_):
            if lacked & Query(text, {}, frozenset()).fields.keys():
                raise Refusal([FieldError("no")])
            return Answer({})

    lost = {QUERY.names[keys] for outer in lacked for keys in QUERY.values_within(outer)}
    assert set(FeedClient(Service(), QUERY).ask({}).get("missing", [])) == lost


def test_a_field_without_which_a_record_means_nothing_ends_the_feed_at_once(configure, server, pages):
    server.faults = Faults(renamed={"StockCar.vin": None})
    report = fetch(configure(), ["pss_dealers", NAME])
    assert report.feeds[NAME].is_lost
    assert "means nothing without cars.vin" in report.problems()[0]
    assert server.refused.total() == 1
    assert [list(page) for page in pages()] == [["errors"]]


@pytest.mark.parametrize(("field", "path"), [("Paging.offset", "offset"), ("StockCarSearch.resultNumber", "Number")])
def test_a_search_that_cannot_be_counted_lands_as_incomplete(sweep, server, pages, listed, dealer, field, path):
    server.faults = Faults(renamed={field: None})
    assert sweep().feeds[NAME].failures[dealer].endswith(path)
    assert cars_on(pages()) == listed
    assert not Search.landed(FEED, pages()).is_complete


@pytest.mark.parametrize(("nulls", "lacking", "requests"), [("field", 1, 1), ("car", 1, 2), ("page", 50, 2)])
def test_one_cars_error_costs_one_field_of_its_page_at_most(sweep, server, pages, listed, nulls, lacking, requests):
    server.faults = Faults(broken_cars={listed[60]["vin"]: "carPrices"}, error_nulls=nulls)
    report = sweep()
    assert (report.problems(), sorted(report.feeds[NAME].missing)) == ([], ["prices.type", "prices.value"])
    cars = cars_on(pages())
    assert [without(car, "carPrices") for car in cars] == [without(car, "carPrices") for car in listed]
    assert sum(car != whole for car, whole in zip(cars, listed, strict=True)) == lacking
    assert {request.offset: count for request, count in server.requests.items()} == {0: 1, 50: requests, 100: 1, 150: 1}


@pytest.mark.parametrize(("nulls", "position"), [("field", 60), ("car", 0), ("page", 0), ("page", 60)])
def test_a_car_that_loses_its_vin_spares_the_others_and_leaves_the_search_incomplete(
    sweep, server, pages, listed, dealer, nulls, position
):
    server.faults = Faults(broken_cars={listed.pop(position)["vin"]: "vin"}, error_nulls=nulls)
    assert list(sweep().feeds[NAME].failures) == [dealer]
    assert [car for car in cars_on(pages()) if car["vin"]] == listed
    assert len(listed) > 99
    assert not Search.landed(FEED, [without(page, "missing") for page in pages()]).is_complete


def test_a_service_that_fails_on_every_vin_is_not_asked_car_by_car(sweep, server, listed):
    server.faults = Faults(broken_cars={car["vin"]: "vin" for car in listed})
    assert sweep().feeds[NAME].is_lost
    assert server.requests.total() == 2 * (MAX_SKIPPED + 1)


@given(st.permutations(range(5)), st.sets(st.integers(0, 4)))
def test_a_restored_value_never_goes_to_another_car(order, nulled):
    earlier = [None if vin in nulled else {"vin": vin, "price": -vin} for vin in range(5)]
    cars = restored([{"vin": vin} for vin in order], earlier)
    is_unmoved = [vin == place and vin not in nulled for place, vin in enumerate(order)]
    assert cars == [
        {"vin": vin} | ({"price": -vin} if kept else {}) for vin, kept in zip(order, is_unmoved, strict=True)
    ]


def test_a_rerun_fills_a_gap_and_never_widens_it(sweep, server, landing, pages):
    server.faults = Faults(renamed={"StockFeature.pr3": "code"})
    sweep()
    before = stamps(landing)
    server.faults = Faults(renamed={"StockFeature.pr3": "code", "StockCar.dealer": None})
    outcome = sweep().feeds[NAME]
    assert (outcome.kept, list(outcome.missing), stamps(landing)) == (1, ["cars.option_codes"], before)

    server.faults = Faults(renamed={"StockFeature.pr3": "code"})
    assert sweep(feeds={NAME: {"fields": {"cars": {"option_codes": "stockCar.features[].code"}}}}).feeds[NAME].is_whole
    assert any(lookup(car, "features[].code") for car in cars_on(pages()))


def test_a_selection_written_by_hand_is_mended_too(configure, server):
    query = '{ dealersByMarket(market: "A-USA") { dealers { dealerId town: city ... on Dealer { phone } } } }'
    report = fetch(configure(feeds={"pss_dealers": {"query": query}}), ["pss_dealers"])
    assert list(report.feeds["pss_dealers"].missing) == ["dealersByMarket/dealers/phone"]
    (directory,) = read(report.feeds["pss_dealers"].landed[0])
    assert all(lookup(directory, "data.dealersByMarket.dealers[].town"))
    (problem,) = fetch(configure(feeds={"pss_dealers": {"query": query[:-1]}}), ["pss_dealers"]).problems()
    assert "setting feeds.pss_dealers.query: Syntax Error" in problem


@pytest.mark.parametrize("flags", [[], ["--strict"]])
def test_the_command_says_what_is_missing(command, server, landing, flags):
    server.faults = Faults(renamed={"Dealer.zipCode": None})
    result = command(
        "fetch", "pss_dealers", "--landing", landing, f"--set=sources.pss_url={server.sources['pss_url']}", *flags
    )
    assert result.stdout == "pss_dealers: 1 landed, 0 already there, 0 failed; missing dealers.zip_code\n"
    assert "missing: pss_dealers dealers.zip_code, in dealers: " in result.stderr
    assert isinstance(result.exception, AudiError) == bool(flags)
