import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from audi.cli import app
from audi.cli.output import only_json
from audi.config.feeds import lookup
from audi.config.settings import Settings, load_settings
from audi.doctor.examining import corrections, examine
from audi.doctor.paths import PathCheck
from audi.doctor.shapes import SampleShape
from audi.errors import AudiError
from audi.simulator import server as simulated
from audi.simulator.server import CLIENT_ID, Faults
from audi.sources.fetching import LIVE, PORTAL
from sources.bigquery_server import private_key
from sources.unconfirmed import IN_SCHEMAS, unconfirmed

STOCK = "onegraph_inventory"


def doubts(verdicts):
    return {verdict.subject: verdict for verdict in verdicts if verdict.state != "ok"}


@pytest.fixture
def portal(server, bigquery):
    """Fills BigQuery, with some keys spelled otherwise."""

    def fill(**renamed):
        table, orders = next(iter(server.market.portal_tables(server.day).items()))
        for name, rows in {table: orders[:40], "product_models": server.market.product_rows(server.day)[:3]}.items():
            for old, new in renamed.items():
                rows = [row.replace(f'"{old}"', f'"{new}"').replace(f'"{old}\\"', f'"{new}\\"') for row in rows]
            bigquery.insert(name, [json.loads(row) for row in rows])

    return fill


@pytest.fixture
def doctor(server, bigquery, monkeypatch):
    monkeypatch.setattr(app, "registered_callback", None)  # it would take logging from the other tests
    sources = server.sources | {"bigquery_url": bigquery.url, "requests_per_second": 0, "backoff_seconds": 0}
    flags = [f"--set=sources.{name}={value}" for name, value in sources.items()]
    return lambda *words: app(["doctor", *map(str, words), *flags], standalone_mode=False)


def test_a_sound_set_up_takes_one_request_a_feed_and_lands_nothing(configure, server, bigquery, portal, landing):
    portal()
    verdicts = examine(configure(), LIVE + PORTAL)
    assert doubts(verdicts) == {}
    assert {one.subject for one in verdicts} == {*LIVE, *PORTAL, "credential pss-client-id", "credential bigquery-key"}
    assert (server.requests.total(), len(bigquery.queries), landing.exists()) == (4, 2, False)


@pytest.mark.parametrize("hides_schema", [False, True])
@pytest.mark.parametrize(("feed", "field"), unconfirmed(in_portal=False))
def test_each_unconfirmed_field_is_named_when_the_service_lacks_it(configure, server, feed, field, hides_schema):
    server.faults = Faults(renamed={IN_SCHEMAS[feed, field]: None}, hides_schema=hides_schema)
    found = doubts(examine(configure(), [feed]))
    assert found.keys() - {feed} == {f"{feed} {field}"}
    assert found[f"{feed} {field}"].state == "fault"
    assert corrections(list(found.values())) == {}


def test_each_unconfirmed_field_of_the_portal_is_named_with_its_real_path(configure, portal):
    blob = {"vin": "vinNumber", "modelCode": "model_cd", "modelYear": "salesYear", "msrp": "totalMsrp"}
    colours = {"exteriorColorCode": "extColorCode", "interiorColorCode": "intColorCode"}
    columns = {"model_code": "code", "model_year": "year", "model_name": "name"}
    portal(**blob, **colours, **columns, options="factoryOptions")
    verdicts = examine(configure(), PORTAL)
    assert set(doubts(verdicts)) == {f"{feed} {field}" for feed, field in unconfirmed(in_portal=True)}
    suggested = [verdict.correction[1] for verdict in verdicts if verdict.correction]
    assert suggested == [*blob.values(), *colours.values(), "factoryOptions[].option_code", *columns.values()]
    assert doubts(examine(configure(**corrections(verdicts)), PORTAL)) == {}


@pytest.mark.parametrize(
    ("renamed", "hides_schema"),
    [
        ({"StockCar.features": "equipment", "StockModelId.version": "modelVersion", "StockCar.vin": "vin17"}, False),
        ({"StockResults.cars": "stockCars", "TypedPrice.type": "priceType"}, False),
        ({"StockModelId.extensions": "extension", "StockCar.carPrices": "carPrice"}, True),
    ],
)
def test_the_printed_settings_mend_the_paths(doctor, server, tmp_path, capsys, renamed, hides_schema):
    server.faults = Faults(renamed=renamed, hides_schema=hides_schema)
    with pytest.raises(AudiError, match=f"at fault: {STOCK}"):
        doctor(STOCK)
    (tmp_path / "conf.yml").write_text("#" + capsys.readouterr().out.partition("\n#")[2])
    doctor(STOCK, "--conf", tmp_path / "conf.yml")
    assert "with a value at every path" in capsys.readouterr().out


def test_a_real_path_is_offered_only_to_the_field_that_it_is_most_like(configure, server):
    server.faults = Faults(renamed={"SalesInfo.orderStatusText": None, "SalesInfo.saleOrderTypeText": "orderTypeText"})
    verdicts = examine(configure(), [STOCK])
    assert len(doubts(verdicts)) == 2
    suggested = lookup(corrections(verdicts), f"feeds.{STOCK}.fields.cars")
    assert suggested == {"sale_order_type": "stockCar.salesInfo.orderTypeText"}


def test_a_path_that_a_query_leaves_out_on_purpose_is_no_fault(configure):
    query = '{ dealersByMarket(market: "A-USA") { dealers { dealerId name city region zipCode latitude } } }'
    found = doubts(examine(configure(feeds={"pss_dealers": {"query": query}}), ["pss_dealers"]))
    assert {subject: verdict.state for subject, verdict in found.items()} == {
        "pss_dealers dealers.longitude": "skipped"
    }


def test_refused_arguments_are_shown_beside_the_real_ones(configure):
    query = Settings().feeds["catalog_features"].query.replace("brand", "make")
    (verdict,) = examine(configure(feeds={"catalog_features": {"query": query}}), ["catalog_features"])
    assert verdict.state == "fault"
    assert "configuredCar takes identifier: ConfiguredCarIdentifierInput! {brand: String!, " in verdict.detail


def test_with_no_credentials_the_stock_query_is_still_judged(configure, server, monkeypatch):
    monkeypatch.delenv("AUDI_PSS_CLIENT_ID")
    monkeypatch.delenv("AUDI_BIGQUERY_KEY")
    server.faults = Faults(renamed={"StockFeature.pr3": None})
    found = doubts(examine(configure(), ["pss_dealers", STOCK, *PORTAL]))
    assert {subject: verdict.state for subject, verdict in found.items()} == {
        **dict.fromkeys(["credential pss-client-id", "credential bigquery-key", f"{STOCK} cars.option_codes"], "fault"),
        **dict.fromkeys(["pss_dealers", *PORTAL], "skipped"),
        f"{STOCK} document.cars": "unsure",
    }


def test_refused_credentials_are_faults_in_one_document_that_holds_neither(
    doctor, server, bigquery, monkeypatch, capsys
):
    monkeypatch.setattr(server, "reply", lambda *_: simulated._error(400, f"who is {CLIENT_ID}?"))
    bigquery.key_is_revoked = True
    with pytest.raises(AudiError), only_json():
        doctor("pss_dealers", PORTAL[0], "--json")
    printed = capsys.readouterr()
    document = json.loads(printed.out)
    faults = [check["subject"] for check in document["checks"] if check["state"] == "fault"]
    assert (document["is_ok"], faults) == (False, ["pss_dealers", PORTAL[0]])
    assert not any(secret in printed.out + printed.err for secret in (CLIENT_ID, private_key().splitlines()[1]))


def test_an_unknown_part_is_refused(configure):
    with pytest.raises(AudiError, match="did you mean executors"):
        examine(configure(), ["executor"])


@settings(max_examples=50)
@given(st.lists(st.text("aeiort[]:#\n' .", max_size=4).map(lambda noise: f"vin{noise}".replace("n", "nr")), max_size=4))
def test_whatever_keys_a_service_has_a_suggestion_is_a_setting_that_reads_one(keys):
    name, record = PORTAL[0], dict.fromkeys(keys, "x")
    verdicts = list(PathCheck(name, Settings().feeds[name]).verdicts("order", SampleShape([record])))
    pasted = yaml.safe_load(yaml.safe_dump(corrections(verdicts)))
    for field, path in (lookup(pasted, f"feeds.{name}.fields.order") or {}).items():
        assert load_settings(**pasted).feeds[name].value(record, "order", field) == "x", path
