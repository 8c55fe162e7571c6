"""The checks on how well the feeds read, as of day 10. Every feed that one does not name passes it."""

import pytest

from audi.config.settings import Settings
from audi.engine.arrow import frame
from audi.ops.records import quarantine
from audi.raw.payloads import pss_dealers
from payloads import Feeds, Tables, car, carline, day, order, span, vin

feeds = Feeds()
feeds.stock(9, car("BAD"), car(vin(1), msrp=50000, paint="0E0E"), *(car(vin(n), msrp=50000) for n in span(2, 9)))
feeds.stock(
    10, car("BAD"), *(car(vin(n), year=26 if n < 4 else 2026, msrp=699 if n == 1 else None) for n in span(1, 99))
)
feeds.portal(10, "22C10", order(None, msrp=1), order("Z0", vin(0)), *(order(f"Z{n}") for n in span(1, 48)))
feeds.portal(8, "22C10", order("Z1", msrp="call us"))
feeds.carlines(7, carline("2026 A5", Base=["8WCAAY 0 2026"]))
feeds.product(6, "8WCAAY", 2026)
feeds.catalog(1, "8WCAAY0_2026", "9VS")
feeds.add("catalog_features", 10, "8WCAAY0_2026.json", {"errors": ["timeout"]})


@pytest.fixture(scope="module")
def tables(spark):
    return feeds.tables(spark)


def test_a_latest_day_with_over_one_percent_in_quarantine_is_reported(tables):
    expected = [("accessaudi_inventory", 50, 1, "warning"), ("catalog_features", 1, 1, "page")]
    assert tables.values("quarantine_share", "feed records rejected severity") == expected


def test_values_that_were_dropped_from_a_feeds_latest_day_are_counted_by_field(tables):
    assert tables.values("unreadable_values", "feed field records first_file") == [
        ("accessaudi_inventory", "vin", 1, "inventory_22C10.jsonl"),
        ("onegraph_inventory", "msrp", 1, "stock.jsonl"),
        ("onegraph_inventory", "sales_model_year", 3, "stock.jsonl"),
    ]
    assert tables.values("ops.dropped_values", "field records", snapshot_date=8) == [("msrp", 1)]


def test_the_share_is_a_setting(tables):
    lenient = tables.again("ops.feed_days", max_quarantine_share=1)
    assert lenient.rows("quarantine_share") == []


def test_a_usually_filled_field_that_goes_empty_is_reported_and_a_rare_one_is_not(tables):
    assert tables.values("vanished_fields", "feed field last_filled_date") == [
        ("catalog_features", "pr3_id", 1),
        ("onegraph_inventory", "msrp", 9),
    ]


def test_unreadable_files_and_lines_reach_quarantine_and_the_rest_loads(spark, tables, tmp_path):
    sound = b'{"data": {"dealersByMarket": {"dealers": [{"dealerId": "22C10"}]}}}'
    files = {
        "a.jsonl": b"\n".join([sound[:-1], sound, b"[" * 400_000 + b"]" * 400_000]),
        "b é.json.gz": sound,
        "c.json": sound.decode().encode("utf-16"),
        "d.json": sound.ljust(2**20 + 1),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    paths = [{"snapshot_date": day(1), "path": str(tmp_path / name)} for name in files]
    raw = pss_dealers(frame(spark, "snapshot_date date, path string", paths), settings=Settings(max_file_megabytes=1))
    others = {name: tables.frames[name] for name in quarantine.inputs if name != "transformed.pss_dealers"}
    landed = Tables(spark, others | {"raw.pss_dealers": raw}, day(1))

    assert landed.values("transformed.pss_dealers", "dealer_id line_number", is_kept=True) == [("22C10", 2)]
    rejects = landed.values("ops.quarantine", "file line_number reason", feed="pss_dealers")
    assert [(file, line, reason.partition(":")[0]) for file, line, reason in rejects] == [
        ("pss_dealers/2026-03-01/a.jsonl", 1, "broken JSON"),
        ("pss_dealers/2026-03-01/a.jsonl", 3, "nested too deeply"),
        ("pss_dealers/2026-03-01/b é.json.gz", 1, "broken gzip"),
        ("pss_dealers/2026-03-01/c.json", 1, "not UTF-8"),
        ("pss_dealers/2026-03-01/d.json", 1, "the file holds more than the limit of 1 MB (max_file_megabytes)"),
    ]
