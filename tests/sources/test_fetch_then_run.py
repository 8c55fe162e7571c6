"""From the servers to the published tables."""

import json

import pytest

import support
from audi.landing.listing import landed_days
from audi.raw.payloads import listing
from audi.simulator import Market
from audi.simulator.server import Faults
from audi.sources import fetch
from audi.tables import registry
from audi.transformed.dealer_evidence import dealer_evidence

pytestmark = [pytest.mark.many_runs, pytest.mark.usefixtures("spark")]


def published(landing):
    lake = landing.with_name(f"lake_of_{landing.name}")
    support.run(landing, lake)
    return {table.name: sorted(support.rows_of(lake, table.name), key=repr) for table in registry.published()}


@pytest.fixture(scope="module")
def small_market():
    return Market(dealers=8, days=7, seed=16)


def test_fetch_then_run_gives_the_tables_of_the_simulators_own_folder(configure, server, bigquery, landing, tmp_path):
    market = server.market
    server.faults = Faults(mishaps=("429", "dropped", "errors"), moving_totals=True, max_page_size=120)
    failures = []
    for server.day in market.days:
        for table, rows in (
            market.portal_tables(server.day) | {"product_models": market.product_rows(server.day)}
        ).items():
            if rows:
                bigquery.insert(table, [json.loads(row) for row in rows])
        failures += fetch(configure()).problems()
    market.land(tmp_path / "simulated")
    assert all(failure.startswith("onegraph_inventory ") for failure in failures)  # the market's own troubles

    fetched, simulated = published(landing), published(tmp_path / "simulated")
    assert any(vehicle["listing_state"] == "SOLD" for vehicle in simulated["consolidated.inventory"])
    assert fetched.keys() == simulated.keys()
    for table in simulated:
        assert fetched[table] == simulated[table], table


@pytest.mark.parametrize("trouble", ["failing", "repeating"])
def test_a_dealer_that_fails_for_five_days_yields_no_sale(configure, server, landing, trouble):
    market = server.market = Market(dealers=8, days=7, troubles=False)
    sizes = {dealer: market.stock(market.days[1], dealer).total for dealer in market.dealer_ids}
    tiny, *_, large = sorted(sizes, key=sizes.get)
    # Counts alone show neither outage: the tiny dealer could have sold out, and the large one keeps most of its cars.
    assert 0 < sizes[tiny] < 5
    dealer, outage = tiny if trouble == "failing" else large, market.days[2]
    for server.day in market.days:
        if server.day == outage:
            server.faults = Faults(**{trouble: {dealer}}, max_page_size=sizes[large] * 2 // 3)
        report = fetch(configure(), ["pss_dealers", "onegraph_inventory"])
    assert list(report.feeds["onegraph_inventory"].failures) == [dealer]

    sold = [vehicle for vehicle in published(landing)["consolidated.inventory"] if vehicle["inferred_sold_date"]]
    selling = {vehicle["dealer_id"] for vehicle in sold if vehicle["inferred_sold_date"] >= outage}
    assert selling
    assert dealer not in selling


def test_pages_that_lack_fields_load_and_a_search_that_lost_a_car_is_no_look(spark, configure, server, landing):
    """Through the two transforms that judge a search, and no whole run."""
    market = server.market = Market(dealers=3, days=1, troubles=False)
    server.day = market.days[0]
    stocks = {dealer: market.stock(server.day, dealer) for dealer in market.dealer_ids}
    _, first, last = market.dealer_ids
    vins = [
        json.loads(stocks[dealer].cars[position])["stockCar"]["vin"] for dealer, position in ((first, 0), (last, 9))
    ]
    server.faults = Faults(renamed={"StockCar.features": None}, broken_cars=dict.fromkeys(vins, "vin"))
    fetch(settings := configure(), ["pss_dealers", "onegraph_inventory"])

    def records(feed):
        files = listing(spark, [day for day in landed_days(landing) if day.feed == feed])
        raw = registry.tables()[f"raw.{feed}"](files, settings=settings)
        return registry.tables()[f"transformed.{feed}"](raw, settings=settings)

    evidence = dealer_evidence(records("onegraph_inventory"), records("accessaudi_inventory")).dropna(
        subset="dealer_id"
    )
    new = {dealer: sum('"cartypeText":"N"' in car for car in stock.cars) for dealer, stock in stocks.items()}
    assert {row.dealer_id: (row.sightings, row.has_incomplete_search) for row in evidence.collect()} == {
        dealer: (cars - (dealer in (first, last)), dealer in (first, last)) for dealer, cars in new.items()
    }
