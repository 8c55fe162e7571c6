"""Each trouble, recognised in the landed files by what a reader of them would see."""

import gzip
import json
import re
from collections import Counter, defaultdict
from datetime import timedelta
from functools import cache
from itertools import pairwise

import pytest

from audi.errors import AudiError
from audi.simulator import Market
from audi.simulator.scenario import ALL_TROUBLES

parse = cache(json.loads)  # most listings repeat the day before
NEED_A_CALM_MARKET = {"dealer exit", "line exit", "outage", "transit gap", "truncated"}


def files(folder, feed, day):
    return {path.name: gzip.decompress(path.read_bytes()).decode() for path in (folder / feed / str(day)).glob("*")}


def troubles_in(market, folder):
    market.land(folder)
    signs = {
        "absurd year": r'"salesModelyear":(\d\d?|9999),',
        "error": r'^{"errors"',
        "filler vin": r'"vin":"\w{11}(000000|XXXXXX)"',
        "formatted price": r'"value":"\$\d+,\d{3}\.00"',
        "invalid vin": r'"vin":"\w{16}"',
        "lost zero": r'"dealer":{"id":\d{4}}',
        "payment as price": r'"value":\d{3}}',
        "price in cents": r'"value":\d{7}}',
    }
    found = set()
    for day in market.days:
        searches, tables = files(folder, "onegraph_inventory", day), files(folder, "accessaudi_inventory", day)
        stocks = [market.stock(day, dealer) for dealer in market.dealer_ids]
        vins = [[parse(car)["stockCar"]["vin"] for car in stock.cars] for stock in stocks]
        vins = [[vin for vin in listed if vin[-6:] not in ("000000", "XXXXXX")] for listed in vins]
        text = "".join(searches.values())
        seen = {name: name in found or re.search(sign, text, re.MULTILINE) for name, sign in signs.items()} | {
            "backup shard": any("_backup" in name for name in tables),
            "broken line": any(file and not file.endswith("}\n") for file in (searches | tables).values()),
            "empty file": "" in searches.values(),
            "empty table": "" in tables.values(),
            "listed twice": any(len(set(listed)) < len(listed) for listed in vins),
            "missing file": len(searches) < len(stocks),
            "replayed rows": any(f'"fetch_date":"{day - timedelta(5)}' in file for file in tables.values()),
            "short": any(len(stock.cars) < stock.total for stock in stocks),
            "sister store": len(set().union(*vins)) < sum(len(set(listed)) for listed in vins),
        }
        found |= {name for name, is_seen in seen.items() if is_seen}
    return found


def listed(market, day):
    stocks = (market.stock(day, dealer) for dealer in market.dealer_ids)
    return {parse(car)["stockCar"]["vin"]: parse(car)["stockCar"] for stock in stocks for car in stock.cars}


def only(trouble):
    return Market(without=ALL_TROUBLES - {trouble})


@pytest.fixture(scope="module")
def calm():
    return Market(troubles=False)


def hidden(calm, market, day):
    shown = listed(market, day)
    return [car for vin, car in listed(calm, day).items() if vin not in shown]


@pytest.mark.parametrize("without", [set(), {"formatted price", "empty file", "missing file"}, ALL_TROUBLES], ids=len)
def test_the_demos_market_shows_each_trouble_that_is_not_left_out(tmp_path, without):
    assert troubles_in(Market(without=without), tmp_path) == ALL_TROUBLES - NEED_A_CALM_MARKET - without


def test_an_unknown_trouble_is_refused():
    with pytest.raises(AudiError, match="no trouble 'filer vin'; did you mean filler vin"):
        Market(1, 1, without=["filer vin"])


def test_one_dealer_drops_many_cars_at_once_but_fewer_than_half(calm):
    last = calm.days[-1]
    [(dealer, dropped)] = Counter(car["dealer"]["id"] for car in hidden(calm, only("dealer exit"), last)).most_common(1)
    assert dropped >= 10
    assert 0.25 < dropped / calm.stock(last, dealer[-5:]).total < 0.5


def test_one_line_leaves_every_dealer_at_once(calm):
    dropped = hidden(calm, only("line exit"), calm.days[-1])
    assert {(car["vin"][9], car["model"]["id"]["code"]) for car in dropped if car["model"]} == {("T", "F4BAL3")}
    assert len({car["dealer"]["id"] for car in dropped}) > 6


def test_outages_empty_a_search_and_truncation_shortens_a_snapshot(calm):
    cases = [(day, dealer) for day in calm.days for dealer in calm.dealer_ids]
    out, cut = only("outage"), only("truncated")
    assert any(calm.stock(*case).cars and not out.stock(*case).cars for case in cases)
    assert any(0 < len(cut.portal_rows(*case)) < len(calm.portal_rows(*case)) / 2 for case in cases)


def test_of_the_cars_that_vanish_on_their_way_some_return_some_were_cancelled_and_some_delivered():
    market = only("transit gap")
    truth = {vehicle.vin: vehicle for vehicle in market.truth()}
    days = [listed(market, day) for day in market.days]
    fates = Counter()
    for number, (before, after) in enumerate(pairwise(days[:-20])):
        for vin in before.keys() - after.keys() - days[number + 2].keys():
            if vin in truth and before[vin]["salesInfo"]["orderStatusText"] != "Dealer Stock":
                vehicle, returns = truth[vin], any(vin in later for later in days[number + 1 :])
                was_delivered = vehicle.arrival_date == vehicle.sale_date
                fates[
                    "returns" if returns else "cancelled" if vehicle.cancelled else was_delivered and "delivered"
                ] += 1
    assert min(fates[fate] for fate in ("returns", "cancelled", "delivered")) >= 3


def test_order_numbers_come_back_after_short_and_long_gaps(calm):
    days = defaultdict(list)
    for number, day in enumerate(calm.days):
        rows = "".join(row for dealer in calm.dealer_ids for row in calm.portal_rows(day, dealer))
        for order_number in set(re.findall(r'commNum\\?":\\?"(\w+)', rows)):
            days[order_number].append(number)
    gaps = {later - earlier for seen in days.values() for earlier, later in pairwise(seen)}
    assert any(7 < gap <= 30 for gap in gaps)
    assert max(gaps) > 30


def test_most_listings_repeat_the_day_before():
    market = Market()
    days = [{car for dealer in market.dealer_ids for car in market.stock(day, dealer).cars} for day in market.days]
    assert sum(len(before & after) for before, after in pairwise(days)) > 0.91 * sum(map(len, days[1:]))
