import json

import pytest
import requests

from audi.simulator import Market
from audi.simulator.server import APOLLO_HEADERS, CLIENT_ID, MISHAPS, Faults, Server

HEADERS = dict.fromkeys(APOLLO_HEADERS, "test")
STOCK = """query Stock($p: StockCarSearchParameterInput) {
    stockCarSearch(searchParameter: $p) { resultNumber results { cars { stockCar { vin } } } }
}"""
CATALOG = """{ configuredCar(identifier: {%s, model: {code: "AAAAAA", version: 0, year: 2027, extensions: []}}) {
    catalog { features { data { pr3 } } }
} }"""


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with Server(Market(dealers=1, days=1, troubles=False)) as server:
        yield server


def search(server, offset=0, headers=HEADERS):
    criteria = [{"id": "dealer", "items": server.market.dealer_ids}]
    variables = {"p": {"paging": {"limit": 2, "offset": offset}, "criteria": criteria}}
    return requests.post(server.sources["onegraph_url"], json={"query": STOCK, "variables": variables}, headers=headers)


def test_a_page_holds_only_the_selected_fields(server):
    stock = server.market.stock(server.day, server.market.dealer_ids[0])
    cars = [{"stockCar": {"vin": json.loads(car)["stockCar"]["vin"]}} for car in stock.cars[3:5]]
    expected = {"resultNumber": stock.total, "results": {"cars": cars}}
    assert search(server, offset=3).json() == {"data": {"stockCarSearch": expected}}


def test_the_headers_are_required(server):
    assert search(server, headers={}).status_code == 400
    body = {"query": '{ dealersByMarket(market: "A-USA") { dealers { name } } }'}
    assert requests.post(server.sources["pss_url"], json=body).status_code == 401
    assert requests.post(server.sources["pss_url"], json=body, headers={"clientid": CLIENT_ID}).status_code == 200


def test_a_field_that_the_schema_lacks_fails_the_whole_query(server):
    server.faults = Faults(renamed={"StockCar.vin": "vins"})
    refusal = search(server)
    assert (refusal.status_code, list(refusal.json())) == (400, ["errors"])
    assert refusal.json()["errors"][0]["message"] == "Cannot query field 'vin' on type 'StockCar'. Did you mean 'vins'?"


def test_a_configured_car_is_named_flat(server):
    def answer(market):
        return requests.post(server.sources["onegraph_url"], json={"query": CATALOG % market}, headers=HEADERS)

    market, colours = 'brand: "A", country: "us", language: "en"', 'exteriorColor: "", interiorColor: ""'
    assert "no such model" in answer(f"{market}, {colours}").text
    assert answer(f"marketIdentifier: {{{market}}}, {colours}").status_code == 400


def test_mishaps_come_in_order_and_then_the_answer(server):
    server.faults = Faults(mishaps=MISHAPS, retry_after="3")
    busy = search(server)
    assert (busy.status_code, busy.headers["Retry-After"]) == (429, "3")
    assert search(server).status_code == 503
    assert list(search(server).json()) == ["errors"]
    assert search(server).text.startswith("<html>")
    for failure in (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
        with pytest.raises(failure):
            search(server)
    assert list(search(server).json()) == ["data"]


def test_a_total_moves_during_the_first_search_only(server):
    server.faults = Faults(moving_totals=True)
    totals = [search(server, offset).json()["data"]["stockCarSearch"]["resultNumber"] for offset in (0, 2, 0)]
    assert totals[0] - 1 == totals[1] == totals[2]
