import json

import pytest

from audi.sources import fetch
from sources.landed import contents, read, stamps

ORDERS = ["accessaudi_inventory"]


def orders(fetch_date, *numbers):
    return [{"fetch_date": fetch_date, "raw_blob": {"commNum": number}} for number in numbers]


@pytest.mark.parametrize("date_type", ["DATE", "TIMESTAMP"])
@pytest.mark.parametrize("blob_type", ["VARCHAR", "JSON"])
def test_column_types_make_no_difference(configure, bigquery, landing, date_type, blob_type):
    product = {"fetch_date": "2026-10-30", "model_code": "GUBAAY", "model_year": 2027, "options_blob": [{"label": "é"}]}
    bigquery.insert("inventory_07B04", orders("2026-10-30", "A", "B", "C"), date_type, blob_type)
    bigquery.insert("product_models", [product], date_type, blob_type)
    bigquery.page_rows = 2
    assert fetch(configure(), [*ORDERS, "accessaudi_product_models"]).problems() == []
    assert {name: read(landing / name) for name in contents(landing)} == {
        "accessaudi_inventory/2026-10-30/inventory_07B04.jsonl.gz": orders("2026-10-30", "A", "B", "C"),
        "accessaudi_product_models/2026-10-30/product_models.jsonl.gz": [product | {"model_year": "2027"}],
    }


def test_the_lookback_bounds_the_default_and_a_range_lands_history(configure, bigquery, landing):
    for moment in ("2026-09-01 00:00:00", "2026-09-30 23:59:59", "2026-10-01 00:00:00", "2026-10-31 23:59:59"):
        bigquery.insert("inventory_07B04", orders(moment, "A"))
    landed = fetch(configure(), ORDERS).feeds["accessaudi_inventory"].landed
    assert [path.parent.name for path in landed] == ["2026-10-01", "2026-10-31"]
    landed = fetch(configure(), ORDERS, first="2026-09-02", last="2026-10-05").feeds["accessaudi_inventory"].landed
    assert [path.parent.name for path in landed] == ["2026-09-30"]


def test_only_a_grown_snapshot_is_read_and_it_replaces_the_landed_file(configure, bigquery, landing):
    morning, evening = orders("2026-10-30T08:00:00Z", "A"), orders("2026-10-30T20:00:00Z", "A")
    bigquery.insert("inventory_07B04", morning)
    bigquery.insert("inventory_22A18", morning)
    folder = landing / "accessaudi_inventory" / "2026-10-30"
    folder.mkdir(parents=True)
    for name in ("inventory_07b04.jsonl", "inventory_22A18.jsonl"):
        (folder / name).write_text(json.dumps(morning[0]))
    before = stamps(landing)
    assert fetch(configure(), ORDERS).feeds["accessaudi_inventory"].kept == 2
    assert (stamps(landing), len(bigquery.queries)) == (before, 1)

    bigquery.insert("inventory_07B04", evening)
    fetch(configure(), ORDERS)
    assert len(bigquery.rows) == 2
    assert stamps(landing).keys() == before.keys()
    assert read(folder / "inventory_07b04.jsonl") == morning + evening


def test_a_backup_shard_is_skipped_with_a_warning(configure, bigquery, landing):
    bigquery.insert("inventory_07B04", orders("2026-10-30", "A"))
    bigquery.insert("inventory_07B04_backup", orders("2026-10-30", "B"))
    (warning,) = fetch(configure(), ORDERS).warnings
    assert warning.startswith("skipped inventory_07B04_backup: a dealer's table is inventory_<dealer id>")
    assert [read(landing / name) for name in contents(landing)] == [orders("2026-10-30", "A")]


@pytest.mark.parametrize(
    ("trouble", "sources", "message"),
    [
        ({"bytes_scanned": 2**30 + 1}, {"bigquery_max_gigabytes": 1}, "raise sources.bigquery_max_gigabytes"),
        ({"key_is_revoked": True}, {}, "Google refused the BigQuery key"),
        ({"fails_after_first_page": True, "page_rows": 1}, {}, "BigQuery: Access Denied"),
        ({}, {"bigquery_dataset": "other"}, "Not found: `mirror.other.inventory_*`"),
    ],
)
def test_a_failed_query_is_named_and_lands_nothing(configure, bigquery, landing, trouble, sources, message):
    bigquery.insert("inventory_07B04", orders("2026-10-30", "A", "B"))
    vars(bigquery).update(trouble)
    (problem,) = fetch(configure(sources), ORDERS).problems()
    assert message in problem
    assert not landing.exists()


def test_a_service_that_hangs_up_is_named(configure, bigquery):
    bigquery.verify_request = lambda *_: False
    (problem,) = fetch(configure({"max_wait_seconds": 0}), ORDERS).problems()
    assert "BigQuery gave no answer" in problem


def test_the_key_may_be_a_file(configure, bigquery, tmp_path, monkeypatch):
    bigquery.insert("inventory_07B04", orders("2026-10-30", "A"))
    (tmp_path / "key.json").write_text(bigquery.key)
    monkeypatch.setenv("AUDI_BIGQUERY_KEY", str(tmp_path / "key.json"))
    assert len(fetch(configure(), ORDERS).feeds["accessaudi_inventory"].landed) == 1


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("", "set AUDI_BIGQUERY_KEY"),
        *((key, "neither") for key in ("hunter2", '{"private_key": "hunter2"}', "{hunter2")),
    ],
)
def test_a_bad_key_gets_one_message_for_both_feeds(configure, monkeypatch, key, message):
    monkeypatch.setenv("AUDI_BIGQUERY_KEY", key)
    (problem,) = fetch(configure(), first="2026-10-01").problems()
    assert message in problem
    assert "hunter2" not in problem


def test_a_fetch_corrects_landed_rows_and_keeps_a_collection_that_bigquery_lacks(configure, bigquery, landing):
    morning, evening = orders("2026-10-30T08:00:00Z", "A", "B"), orders("2026-10-30T20:00:00Z", "A")
    path = landing / "accessaudi_inventory/2026-10-30/inventory_407B04.jsonl"
    path.parent.mkdir(parents=True)
    path.write_text("\n".join(map(json.dumps, morning)))
    bigquery.insert("inventory_07B04", evening)
    fetch(configure(), ORDERS)
    assert read(path) == morning + evening

    priced = [row | {"raw_blob": row["raw_blob"] | {"msrp": 50_000}} for row in morning]
    late = orders("2026-10-30T22:00:00Z", "C")
    bigquery.insert("inventory_07B04", priced + late)
    assert fetch(configure(), ORDERS).feeds["accessaudi_inventory"].replaced == 2
    assert [read(found) for found in stamps(landing)] == [priced + evening + late]
