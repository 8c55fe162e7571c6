import json
import sys
from types import SimpleNamespace

import pytest

from audi.errors import AudiError
from audi.simulator.server import CLIENT_ID, Faults, Request
from audi.sources import fetch, live
from sources.landed import contents, read, stamps

STOCK = ["pss_dealers", "onegraph_inventory"]
CATALOG = ["onegraph_carlines", "catalog_features"]


def stock_file(landing, server, dealer):
    return landing / "onegraph_inventory" / str(server.day) / f"dealer_{dealer}.jsonl.gz"


def landed_vins(landing, server, dealer):
    pages = [page["data"]["stockCarSearch"] for page in read(stock_file(landing, server, dealer)) if "data" in page]
    return [car["stockCar"]["vin"] for page in pages for car in page["results"]["cars"]]


def listed_vins(server, dealer):
    return [json.loads(car)["stockCar"]["vin"] for car in server.market.stock(server.day, dealer).cars]


@pytest.mark.parametrize(
    "faults",
    [
        Faults(),
        Faults(mishaps=("429", "503", "errors")),
        Faults(mishaps=("html", "dropped", "cut_short")),
        Faults(moving_totals=True, max_page_size=48),
    ],
)
def test_every_car_lands_once_whatever_the_server_does(configure, server, landing, faults):
    server.faults = faults
    assert fetch(configure(), STOCK).problems() == []
    for dealer in server.market.dealer_ids:
        assert landed_vins(landing, server, dealer) == listed_vins(server, dealer)
    assert len(contents(landing / "onegraph_inventory")) == 3


def test_each_real_model_gets_its_catalog_and_a_rerun_asks_only_for_the_failed_one(configure, server, landing):
    catalogs = server.market.catalogs(server.day)
    broken = min(catalogs)
    server.faults = Faults(failing={broken})
    assert list(fetch(configure(), CATALOG).feeds["catalog_features"].failures) == [broken]

    server.faults = Faults()
    server.requests.clear()
    assert fetch(configure(), CATALOG).problems() == []
    assert server.requests == {Request(broken): 1}
    landed = contents(landing / "catalog_features" / str(server.day))
    assert {name: json.loads(text) for name, text in landed.items()} == {
        f"{catalog_id}.json.gz": json.loads(text) for catalog_id, text in catalogs.items()
    }


def test_a_failed_dealer_is_landed_as_such_and_only_it_is_fetched_again(configure, server, landing):
    dealer = server.market.dealer_ids[1]
    server.faults = Faults(failing={dealer})
    outcome = fetch(configure(), STOCK).feeds["onegraph_inventory"]
    assert (len(outcome.landed), list(outcome.failures)) == (2, [dealer])
    (document,) = read(stock_file(landing, server, dealer))
    assert "HTTP 500" in document["errors"][0]["message"]

    before = stamps(landing)
    fetch(configure(), STOCK)
    assert stamps(landing) == before

    server.faults = Faults()
    server.requests.clear()
    assert fetch(configure(), STOCK).feeds["onegraph_inventory"].landed == [stock_file(landing, server, dealer)]
    assert {request.subject for request in server.requests} == {dealer}
    assert landed_vins(landing, server, dealer) == listed_vins(server, dealer)


def test_a_repeated_page_ends_the_search_and_its_cars_outlast_a_worse_rerun(configure, server, landing):
    dealer = server.market.dealer_ids[0]
    vins = listed_vins(server, dealer)
    server.faults = Faults(repeating={dealer}, max_page_size=40)
    report = fetch(configure(), STOCK)
    assert report.problems() == [f"onegraph_inventory {dealer}: the search listed 40 of {len(vins)} cars"]
    assert server.requests[Request(dealer, 40)] == 3

    server.faults = Faults(failing={dealer})
    fetch(configure(), STOCK)
    assert landed_vins(landing, server, dealer) == vins[:40]


def test_an_interrupted_sweep_leaves_an_incomplete_search_until_it_is_finished(configure, server, landing, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(live, "search_stock", interrupt)
        fetch(configure(), STOCK)
    files = {stock_file(landing, server, dealer) for dealer in server.market.dealer_ids}
    assert [list(document) for path in files for document in read(path)] == [["errors"]] * 3
    before = stamps(landing).keys()
    assert set(fetch(configure(), STOCK).feeds["onegraph_inventory"].landed) == files
    assert stamps(landing).keys() == before


def test_a_damaged_file_is_fetched_again(configure, server, landing):
    fetch(configure(), STOCK)
    path = stock_file(landing, server, server.market.dealer_ids[0])
    whole = path.read_bytes()
    path.write_bytes(whole[:100])
    assert fetch(configure(), STOCK).feeds["onegraph_inventory"].landed == [path]
    assert path.read_bytes() == whole


def test_an_earlier_directory_stands_in_for_one_that_fails(configure, server):
    server.day = server.market.days[0]
    fetch(configure(), ["pss_dealers"])
    server.day, server.faults = server.market.days[2], Faults(failing={"dealersByMarket"})
    report = fetch(configure(), STOCK)
    assert "HTTP 500" in report.feeds["pss_dealers"].error
    assert len(report.feeds["onegraph_inventory"].landed) == 3


def test_extra_dealers_need_no_directory(configure, server, landing):
    assert "fetch pss_dealers first" in fetch(configure(), ["onegraph_inventory"]).problems()[0]
    dealer = server.market.dealer_ids[0]
    report = fetch(configure({"extra_dealers": f"usa{dealer.lower()}, 99Z99"}), ["onegraph_inventory"])
    assert report.problems() == []
    assert landed_vins(landing, server, dealer) == listed_vins(server, dealer)
    assert landed_vins(landing, server, "99Z99") == []


def test_a_corrected_path_is_both_asked_for_and_read(configure, server):
    server.faults = Faults(renamed={"Dealer.dealerId": "partnerKey"})
    assert "no dealers to search" in fetch(configure(), STOCK).problems()[1]
    report = fetch(configure(feeds={"pss_dealers": {"fields": {"dealers": {"id": "partnerKey"}}}}), STOCK)
    assert len(report.feeds["onegraph_inventory"].landed) == 3


def test_a_live_feed_is_never_fetched_under_a_past_date(configure, server):
    yesterday = server.market.days[-2]
    with pytest.raises(AudiError, match=f"cannot be fetched for {yesterday}"):
        fetch(configure(), ["onegraph_inventory"], last=yesterday)
    assert list(fetch(configure(), first=yesterday).feeds) == ["accessaudi_inventory", "accessaudi_product_models"]
    assert not server.requests


@pytest.mark.parametrize(
    ("value", "message"),
    [("", "set AUDI_PSS_CLIENT_ID"), ("hunter2", "refused the clientid credential"), ("hunter2\nx", "line break")],
)
def test_a_bad_credential_gets_one_message_that_does_not_hold_it(configure, server, monkeypatch, value, message):
    monkeypatch.setenv("AUDI_PSS_CLIENT_ID", value)
    (problem,) = fetch(configure(), ["pss_dealers"]).problems()
    assert message in problem
    assert "hunter2" not in problem


def test_on_databricks_the_credential_comes_from_the_scope(configure, monkeypatch):
    scopes = {("audi", "pss-client-id"): CLIENT_ID}
    dbutils = SimpleNamespace(secrets=SimpleNamespace(get=lambda *key: scopes[key]))
    monkeypatch.setitem(sys.modules, "databricks.sdk.runtime", SimpleNamespace(dbutils=dbutils))
    monkeypatch.setenv("DATABRICKS_RUNTIME_VERSION", "client.5")
    monkeypatch.delenv("AUDI_PSS_CLIENT_ID")
    assert "in the scope other" in fetch(configure({"secret_scope": "other"}), ["pss_dealers"]).problems()[0]
    assert fetch(configure({"secret_scope": "audi"}), ["pss_dealers"]).problems() == []


@pytest.mark.parametrize(
    ("failing", "flags", "succeeds"), [(1, [], True), (1, ["--strict"], False), (3, [], False)], ids=str
)
def test_the_command_names_failures_and_fails_only_for_a_lost_feed(command, server, landing, failing, flags, succeeds):
    dealers = server.market.dealer_ids[:failing]
    server.faults = Faults(failing=dealers)
    sources = server.sources | {"attempts": 1, "requests_per_second": 0}
    settings = [f"--set=sources.{name}={value}" for name, value in sources.items()]
    result = command("fetch", *STOCK, "--landing", landing, *flags, *settings)
    assert f"onegraph_inventory: {3 - failing} landed, 0 already there, {failing} failed" in result.stdout
    assert f"failed: onegraph_inventory {', '.join(dealers)}: " in result.stderr
    assert result.exception is None if succeeds else isinstance(result.exception, AudiError)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"feeds": ["pss_dealer"]}, "did you mean pss_dealers"),
        ({"first": "01/02/2026"}, "YYYY-MM-DD"),
        ({"first": "2026-10-02", "last": "2026-10-01"}, "is after the last"),
    ],
)
def test_a_bad_request_is_refused(configure, arguments, message):
    with pytest.raises(AudiError, match=message):
        fetch(configure(), **arguments)


@pytest.mark.parametrize("url", ["http://service.example/graphql", "https://me:hunter2@service.example", "service"])
def test_an_unsafe_address_is_no_setting(configure, url):
    with pytest.raises(AudiError, match=r"sources\.pss_url") as refusal:
        configure({"pss_url": url})
    assert "hunter2" not in str(refusal.value)
