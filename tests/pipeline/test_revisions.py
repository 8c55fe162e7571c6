"""A run rebuilds what a changed revision or setting reaches, and nothing else."""

import shutil
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest
from pyspark.sql import functions as F

import support
from audi.config.settings import Settings, load_settings
from audi.errors import AudiError
from audi.lake import recipe
from audi.lake.delta import QUIET_DAYS, Lake
from audi.lake.ledger import Ledger
from audi.tables import registry
from audi.tables.columns import Field
from audi.tables.hashes import short_hash, table_hashes
from support import assert_same_tables, delta_table, rows_of

RULES = support.ROOT / "rules"
RECORD = Path(__file__).with_name("revisions.txt")
DEALERS = "transformed.pss_dealers"
RECORD_TABLES = {"ops.quarantine", "ops.feed_days", "ops.dropped_values"}
STATE_AS_CITY = {"pss_dealers": {"fields": {"dealers": {"city": "region"}}}}


def test_a_table_whose_columns_change_gets_a_new_revision():
    """The record has a line for each revision that a table ever had. Lines are added, never changed."""
    lines = [line.split() for line in RECORD.read_text().splitlines()]
    recorded = {(name, int(revision)): columns for name, revision, columns in lines}
    assert len(recorded) == len(lines), "a revision is recorded twice"
    for name, table in registry.tables().items():
        columns = short_hash([table.ddl, table.partition_by])
        assert (name, table.revision) in recorded, f"add to {RECORD.name}: {name} {table.revision} {columns}"
        assert recorded[name, table.revision] == columns, f"the columns of {name} changed: raise its revision"


def reached(**settings):
    before, after = table_hashes(Settings()), table_hashes(load_settings(**settings))
    return {name for name in before if before[name] != after[name]}


def test_a_setting_reaches_the_tables_that_read_it_and_those_after_them():
    candidates = {"output.synthetic_candidates", "output.candidates_output", "output.candidate_coverage"}
    assert reached(msrp_bucket_size=1000) == candidates
    assert reached(feeds=STATE_AS_CITY) == {DEALERS, "consolidated.dealers", "market.vehicles", *RECORD_TABLES}
    assert reached(batch_megabytes=1, max_file_megabytes=1, feeds={"pss_dealers": {"query": "{}"}}) == set()


def test_a_transform_cannot_read_a_setting_that_its_table_does_not_name():
    table = replace(registry.tables()[DEALERS], transform=lambda *, settings: settings.window_days)
    with pytest.raises(AttributeError, match="window_days"):
        table()


def versions(lake):
    return {name: delta_table(lake, name).version() for name in registry.tables()}


def written_by(folder, **options):
    before = versions(folder / "lake")
    support.run(folder / "landing", folder / "lake", rules=RULES, **options)
    return {name for name, version in versions(folder / "lake").items() if version != before[name]}


@pytest.mark.many_runs
def test_a_new_product_version_alone_rebuilds_nothing(copy, monkeypatch):
    monkeypatch.setattr(recipe, "version", lambda package: "99.0")
    assert written_by(copy) == set()


@pytest.mark.many_runs
def test_a_revised_table_gains_its_column_from_raw_with_no_landing_folder(market, copy, monkeypatch):
    shutil.rmtree(copy / "landing")
    with pytest.raises(AudiError, match="the landing folder does not exist"):
        written_by(copy)

    old = registry.tables()["consolidated.dealers"]
    fields = (*old.fields, Field("shouted", "string", "The name in capitals."))
    revised = replace(
        old, fields=fields, revision=99, transform=lambda rows: old(rows).withColumn("shouted", F.upper("name"))
    )
    monkeypatch.setitem(registry.tables(), old.name, revised)
    assert written_by(copy) == {old.name, "market.vehicles"}
    dealers = rows_of(copy / "lake", old.name)
    assert [row["shouted"] for row in dealers] == [row["name"].upper() for row in dealers] != []

    monkeypatch.setitem(registry.tables(), DEALERS, replace(registry.tables()[DEALERS], revision=99))
    assert written_by(copy) == {DEALERS, *RECORD_TABLES, "market.vehicles"}  # the merge finds the same dealers
    assert {row["snapshot_date"] for row in rows_of(copy / "lake", DEALERS)} == set(market.days)


@pytest.mark.many_runs
def test_a_rebuild_that_crashed_is_undone_when_the_setting_is_taken_back(copy, backfilled, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Lake, "merge", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            written_by(copy, settings={"feeds": load_settings(feeds=STATE_AS_CITY).feeds})
    assert all(row["city"] == row["state"] for row in rows_of(copy / "lake", DEALERS))
    written_by(copy)
    assert_same_tables(copy / "lake", backfilled)


@pytest.mark.many_runs
@pytest.mark.system
def test_a_correction_does_not_build_on_a_publish_from_before_a_rebuild(market, loaded, tmp_path):
    shorter = {"snapshot_lookback_days": 0}
    support.run(loaded / "landing", tmp_path / "lake", last=market.days[5])
    support.run(loaded / "landing", tmp_path / "lake", settings=shorter)
    support.run(loaded / "landing", tmp_path / "lake", settings=shorter, first=market.days[8])
    support.run(loaded / "landing", tmp_path / "fresh", settings=shorter)
    assert_same_tables(tmp_path / "lake", tmp_path / "fresh")


@pytest.mark.many_runs
def test_a_higher_file_limit_reads_the_files_that_were_too_large(market, copy):
    day = market.days[3]
    large = b'{"data": {"dealersByMarket": {"dealers": [{"dealerId": "99Z99"}]}}}'.ljust(2**20 + 1)
    (copy / "landing/pss_dealers" / str(day) / "large.json").write_bytes(large)
    for limit, is_listed in ((1, False), (2, True)):
        report = support.run(copy / "landing", copy / "lake", rules=RULES, settings={"max_file_megabytes": limit})
        assert [(files.feed, files.day) for files in report.loaded] == [("pss_dealers", day)]
        assert ("99Z99" in {row["dealer_id"] for row in rows_of(copy / "lake", "consolidated.dealers")}) == is_listed


@pytest.mark.many_runs
@pytest.mark.parametrize(("age", "is_renewed"), [(QUIET_DAYS - 1, False), (QUIET_DAYS + 1, True)])
def test_a_publish_renews_a_table_that_has_long_been_quiet(copy, backfilled, age, is_renewed):
    ledger = Ledger(support.open_lake(copy / "lake"))
    ledger.runs[0].started_at -= timedelta(age)
    ledger.save_runs()
    assert written_by(copy, settings={"max_quarantine_share": 0.5}) == (set(registry.tables()) if is_renewed else set())
    published = max(rows_of(copy / "lake", "ops.runs"), key=lambda run: run["run_id"])
    assert (published["run_id"], dict(published["versions"])) == (2, versions(copy / "lake"))
    assert_same_tables(copy / "lake", backfilled)
