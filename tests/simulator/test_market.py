import gzip
import json
import re
from collections import Counter, defaultdict
from datetime import date, timedelta
from functools import cache
from itertools import pairwise
from statistics import mean, median

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audi.config.feeds import FEED_NAMES
from audi.errors import AudiError
from audi.simulator import Market, Stock
from audi.simulator.vin import make_vin

DAY = timedelta(1)
parse = cache(json.loads)  # most sightings repeat the day before


def landed(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def lines(path):
    content = path.read_bytes()
    return (gzip.decompress(content) if path.suffix == ".gz" else content).decode().splitlines()


def cars(market, day):
    return [parse(car)["stockCar"] for dealer in market.dealer_ids for car in market.stock(day, dealer).cars]


def orders(market, day):
    rows = [row for dealer in market.dealer_ids for row in market.portal_rows(day, dealer)]
    blobs = [parse(row.replace(str(day), "today"))["raw_blob"] for row in rows]
    return [parse(blob) if isinstance(blob, str) else blob for blob in blobs]


def carlines(market, day):
    groups = json.loads(market.carlines(day))["data"]["carlineStructure"]["carlineGroups"]
    return {carline["name"]: carline for group in groups for carline in group["carlines"]}


def model_ids(carline):
    return [model["modelId"] for trimline in carline["trimlines"] for model in trimline["models"]]


def features(market, catalog_id):
    document = json.loads(market.catalogs(market.days[0])[catalog_id])
    return {row["pr3"]: row for row in document["data"]["configuredCar"]["catalog"]["features"]["data"]}


@pytest.fixture(scope="module")
def market():
    return Market(troubles=False)


@pytest.fixture(scope="module")
def truth(market):
    return {vehicle.vin: vehicle for vehicle in market.truth() if vehicle.vin}


@pytest.fixture(scope="module")
def public(market):
    return [(day, car) for day in market.days for car in cars(market, day)]


@pytest.fixture(scope="module")
def portal(market):
    return [(day, order) for day in market.days for order in orders(market, day)]


@settings(max_examples=6, derandomize=True, deadline=None)
@given(
    dealers=st.integers(1, 8), seed=st.integers(), order=st.integers(1, 9).flatmap(lambda n: st.permutations(range(n)))
)
def test_days_land_the_same_in_any_order(tmp_path_factory, dealers, seed, order):
    whole, pieces = tmp_path_factory.mktemp("whole"), tmp_path_factory.mktemp("día a día")
    Market(dealers, len(order), seed).land(whole)
    market = Market(dealers, len(order), seed)
    for number in order:
        market.land(pieces, [market.days[number]])
    assert landed(whole) == landed(pieces)


def test_cached_text_is_the_same_forwards_and_backwards():
    walked = Market(2, 30)
    forwards = [(cars(walked, day), orders(walked, day)) for day in walked.days]
    assert [(cars(walked, day), orders(walked, day)) for day in reversed(walked.days)] == forwards[::-1]


def test_the_seed_changes_the_vehicles_and_troubles_do_not(market):
    assert Market(seed=2).truth() != market.truth() == Market().truth()


def test_files_hold_what_the_accessors_say(tmp_path):
    market = Market(troubles=False)
    day = market.days[0]
    market.land(tmp_path, [day])
    files = {feed: {p.name: lines(p) for p in (tmp_path / feed / str(day)).iterdir()} for feed in FEED_NAMES}
    assert files == {
        "onegraph_carlines": {"carlines.json": [market.carlines(day)]},
        "onegraph_inventory": {f"dealer_{id}.jsonl.gz": market.stock(day, id).pages() for id in market.dealer_ids},
        "catalog_features": {f"{name}.json": [text] for name, text in market.catalogs(day).items()},
        "pss_dealers": {"dealers.json": [market.dealers(day)]},
        "accessaudi_inventory": {f"{name}.jsonl.gz": rows for name, rows in market.portal_tables(day).items()},
        "accessaudi_product_models": {"product_models.jsonl": market.product_rows(day)},
    }


def test_pages_hold_200_cars_and_state_the_total():
    searches = [json.loads(page)["data"]["stockCarSearch"] for page in Stock(["{}"] * 401, 450).pages()]
    found = [(s["resultNumber"], s["results"]["paging"]["offset"], len(s["results"]["cars"])) for s in searches]
    assert found == [(450, 0, 200), (450, 200, 200), (450, 400, 1)]
    assert len(Stock([], 0).pages()) == 1


def test_the_check_digit_is_that_of_a_known_vin():
    # 1M8GDM9AXKP042788 sums to 351. T for K adds 9, and 360 % 11 is 8; V adds 27, and 378 % 11 is 4.
    assert make_vin("1M8GDM9A", 2026, "P", 42788) == "1M8GDM9A8TP042788"
    assert make_vin("1M8GDM9A", 2027, "P", 42788) == "1M8GDM9A4VP042788"
    assert make_vin("1M8GDM9A", 2025, "P", 42788) == "1M8GDM9AXSP042788"


def test_vins_are_valid_and_state_the_year(market, truth):
    assert len(truth) == sum(vehicle.vin is not None for vehicle in market.truth())
    for vin, vehicle in truth.items():
        assert re.fullmatch(r"[A-HJ-NPR-Z0-9]{6}[A-Z][A-HJ-NPR-Z0-9]{10}", vin)
        assert vin[9] == {2025: "S", 2026: "T", 2027: "V"}[vehicle.model_year]


def test_the_first_day_is_in_steady_state(market):
    first = orders(market, market.days[0])
    assert {order["inventoryStatus"] for order in first} == {10, 15, 20, 30, 35, 50}
    assert len(cars(market, market.days[0])) == pytest.approx(len(cars(market, market.days[-1])), rel=0.15)


def test_the_portal_tells_the_truth(portal, truth):
    for day, order in portal:
        if order["inventoryStatusGroup"] == "FACTORY":
            assert order["vin"] in (None, "TBD")
            continue
        vehicle = truth[order["vin"]]
        stated = order["commNum"], order["modelCode"], int(order["modelYear"])
        assert stated == (vehicle.order_number, vehicle.model_code, vehicle.model_year)
        if order["inventoryStatusGroup"] == "DEALER_STOCK":
            assert vehicle.arrival_date <= day < vehicle.sale_date
        elif order["inventoryStatusGroup"] != "IN_TRANSIT_TO_DEALER":  # a dealer trade shows this again
            assert vehicle.cancelled or day < vehicle.arrival_date


def test_onegraph_is_late_by_days_and_never_early(public, truth):
    lags = set()
    for day, car in public:
        if (vehicle := truth.get(car["vin"])) and not vehicle.cancelled:
            assert day < vehicle.sale_date + 2 * DAY
            if car["salesInfo"]["orderStatusText"] == "Dealer Stock":
                assert day >= vehicle.arrival_date
            elif car["salesInfo"]["orderStatusText"] == "Center Stock" or day < vehicle.arrival_date + 7 * DAY:
                lags.add((day - vehicle.arrival_date).days + 1)
    assert {1, 2, 3, 4} <= lags


def test_prices_only_fall_and_most_aged_stock_is_marked_down(public, truth):
    last, aged = {}, []
    for day, car in public:
        prices = {price["type"]: float(price["price"]["value"]) for price in car["carPrices"]}
        assert prices["sale"] <= last.get(car["vin"], prices["list"])
        last[car["vin"]] = prices["sale"]
        if (vehicle := truth.get(car["vin"])) and not vehicle.cancelled and day > vehicle.arrival_date + 30 * DAY:
            aged.append(prices["sale"] < prices["list"])
    assert mean(aged) > 0.7


def test_days_on_lot_differ_by_model_and_are_skewed(truth):
    stays = defaultdict(list)
    for vehicle in truth.values():
        if not vehicle.cancelled:
            stays[vehicle.model_code].append((vehicle.sale_date - vehicle.arrival_date).days)
    assert median(stays["F4BAL3"]) > 2 * median(stays["FJBABY"])
    assert mean(stays["GUBAAY"]) > 1.1 * median(stays["GUBAAY"])


def test_onegraph_has_its_oddities(public, truth):
    listed = [car for _, car in public]
    models = [car["model"] for car in listed]
    assert "Center Stock" in {car["salesInfo"]["orderStatusText"] for car in listed}
    assert None in models
    assert {feature["pr3"] for car in listed for feature in car["features"]} & {"WPD", "4F2"} == {"WPD"}  # 4F2 is in it
    assert {type(model.get("salesModelyear")) for model in models if model} == {int, str, type(None)}
    assert {car["cartypeText"] for car in listed} == {"N", "U", "Used"}
    used = {car["vin"] for car in listed if car["cartypeText"] != "N"}
    assert used and not used & truth.keys()
    assert max(Counter(vin for vin, _ in {(car["vin"], car["dealer"]["id"]) for car in listed}).values()) == 2
    assert max(Counter((day, car["vin"]) for day, car in public if car["vin"] in truth).values()) == 1


def test_the_portal_has_its_oddities(market, portal):
    rows = [[market.portal_rows(day, dealer) for day in market.days] for dealer in market.dealer_ids]
    halves = {(any(days[:10]), any(days[-10:])) for days in rows}
    assert halves == {(True, True), (False, False), (False, True), (True, False)}
    snapshots = [[json.loads(row) for row in snapshot[:1] + snapshot[-1:]] for days in rows for snapshot in days]
    assert {len({row["fetch_date"] for row in snapshot}) for snapshot in snapshots} == {0, 1, 2}
    assert {type(snapshot[0]["raw_blob"]) for snapshot in snapshots if snapshot} == {str, dict}
    assert {"XPP", "XPR", "WPS", "WPT"} <= {option["option_code"] for _, order in portal for option in order["options"]}


def test_order_numbers_are_shared_only_by_a_replacement_or_once_the_order_has_closed(market):
    sharing = defaultdict(list)
    for vehicle in market.truth():
        sharing[vehicle.order_number].append(vehicle)
    pairs = [pair for vehicles in sharing.values() for pair in pairwise(vehicles)]
    assert {first.cancelled for first, _ in pairs} == {True, False}
    assert all(first.cancelled or second.cancelled or first.sale_date < second.arrival_date for first, second in pairs)


def test_the_carline_feed_has_its_oddities(market):
    first, last = carlines(market, market.days[0]), carlines(market, market.days[-1])
    assert first.keys() - last.keys() == {"2025 Audi A5", "2025 Audi A7", "2025 Audi S8"}
    assert "Audi Q7" in first and "2025 Audi Q5" not in first
    assert first["2027 Audi Concept"]["isFake"]
    floor = {"code": "GHASE8", "year": 2026, "version": 0, "extensions": ["S0D", "WPS"]}
    assert model_ids(first["2027 Audi S6 Sportback e-tron"])[0] == floor
    assert [model_ids(day["2027 Audi Q5"])[0]["version"] for day in (first, last)] == [0, 1]
    assert [model_ids(first[f"{year} Audi Q3"])[0]["code"] for year in (2026, 2027)] == ["F3BCEA", "FJBABY"]
    assert features(market, "4NL5SA0_2027")["WPT"]["group"]["name"] == "Packages"
    q3 = first["2027 Audi Q3"]["trimlines"][0]["models"][0]
    assert (q3["name"], q3["engineName"]) == ("Q3 Premium", "TFSI quattro")


def test_every_real_carline_model_has_a_catalog(market):
    for day in market.days[::10]:
        ids = [id for carline in carlines(market, day).values() if not carline["isFake"] for id in model_ids(carline)]
        spelled = [f"{id['code']}{id['version']}{''.join(id['extensions'])}_{id['year']}" for id in ids]
        assert sorted(spelled) == sorted(market.catalogs(day))


def test_options_change_with_the_newest_year(market):
    old, new = features(market, "GUBAAY0_2026"), features(market, "GUBAAY0_2027")
    assert old.keys() - new.keys() == {"PXC", "40R", "9ZE"}
    assert [code for code, row in new.items() if not row["status"]["available"]] == ["7HB"]
    assert new.keys() - old.keys() == {"PXD", "41R", "43T", "PNQ", "WS2", "3S2_in_WS2", "4ZD_in_WS2"}


@pytest.mark.system
def test_a_national_market_has_the_stated_size():
    market = Market(300, 2, troubles=False)
    day = market.days[0]
    stock = [car for dealer in market.dealer_ids for car in market.stock(day, dealer).cars]
    texts = stock + [row for rows in market.portal_tables(day).values() for row in rows]
    assert len(texts) == pytest.approx(65_000, rel=0.05)
    assert mean(map(len, texts)) == pytest.approx(850, rel=0.05)
    assert len(market.catalogs(day)) == pytest.approx(190, rel=0.15)
    vins = [vehicle.vin for vehicle in market.truth() if vehicle.vin]
    assert len(set(vins)) == len(vins)
    dealers = json.loads(market.dealers(day))["data"]["dealersByMarket"]["dealers"]
    assert len({dealer["dealerId"][-5:] for dealer in dealers}) == len({dealer["name"] for dealer in dealers}) == 300


@pytest.mark.parametrize(("dealers", "days"), [(0, 10), (10, 0), (5_001, 1), (1, 1_101), (3_000, 365)])
def test_a_size_past_the_limits_is_refused(dealers, days):
    with pytest.raises(AudiError, match="cannot simulate"):
        Market(dealers, days)


def test_mistakes_are_named(market, tmp_path):
    with pytest.raises(AudiError, match="runs from 2026-09-02 to 2026-10-31, so it has no 2026-11-01"):
        market.land(tmp_path, [date(2026, 11, 1)])
    assert not landed(tmp_path)
    with pytest.raises(AudiError, match="no dealer 'NOONE'"):
        market.stock(market.days[0], "NOONE")
    (tmp_path / "file").touch()
    with pytest.raises(AudiError, match="cannot write the landing folder"):
        market.land(tmp_path / "file")
