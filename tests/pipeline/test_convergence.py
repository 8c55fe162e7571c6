"""However the days come in, the tables are those of one fresh load."""

import gzip
import random
import re
import shutil
from datetime import timedelta

import pytest

import support
from audi.config.settings import Settings
from audi.errors import AudiError
from audi.lake.ledger import Ledger
from audi.tables import registry
from audi.tables.declaration import JOBS
from support import assert_same_tables, delta_table, rows_of

RULES = support.ROOT / "rules"


def run(folder, **options):
    return support.run(folder / "landing", folder / "lake", **{"rules": RULES} | options)


def assert_same_as_fresh(folder, **options):
    support.run(folder / "landing", folder / "fresh", **{"rules": RULES} | options)
    assert_same_tables(folder / "lake", folder / "fresh")


def versions(lake):
    return {name: delta_table(lake, name).version() for name in registry.tables()}


def reprice(path):
    text = gzip.decompress(path.read_bytes())
    path.write_bytes(gzip.compress(re.sub(rb'("value": ?\d{4})\d', rb"\g<1>7", text)))


def test_a_rerun_with_nothing_new_changes_no_table_even_after_a_copy(copy):
    before = versions(copy / "lake")
    report = run(copy)
    assert (report.run.outcome, report.loaded) == ("unchanged", [])
    assert versions(copy / "lake") == before


def test_a_late_day_and_a_new_one_give_the_backfill(market, backfilled, tmp_path):
    late, new = market.days[4], market.days[-1]
    market.land(tmp_path / "landing", [day for day in market.days if day != late])
    run(tmp_path, last=market.days[-2])
    market.land(tmp_path / "landing", [late])
    assert {files.day for files in run(tmp_path).loaded} == {late, new}
    assert_same_tables(tmp_path / "lake", backfilled)


@pytest.mark.many_runs
@pytest.mark.system
def test_day_by_day_gives_the_backfill(market, loaded, backfilled, tmp_path):
    for day in market.days:  # more than ten commits, so every table passes a Delta checkpoint
        assert support.run(loaded / "landing", tmp_path, rules=RULES, last=day).run.as_of == day
    assert_same_tables(tmp_path, backfilled)

    # Versions before a checkpoint must stay readable: for audits, and for a correction to build on.
    assert not list(tmp_path.glob("*/*/_delta_log/_last_checkpoint"))
    (tmp_path / "consolidated/inventory/_delta_log/_last_checkpoint").write_text('{"version": 10, "size": 3}')
    lake = support.open_lake(tmp_path)
    for published in Ledger(lake).publishes:
        rows = lake.read(registry.find_table("inventory"), published.versions["consolidated.inventory"])
        assert rows.count() == published.row_counts["consolidated.inventory"]
    support.run(loaded / "landing", tmp_path, rules=RULES, first=market.days[5])
    assert_same_tables(tmp_path, backfilled)


@pytest.mark.many_runs
@pytest.mark.system
@pytest.mark.in_ci
def test_feeds_and_days_in_any_order_give_the_backfill(loaded, backfilled, tmp_path):
    folders = sorted((loaded / "landing").glob("*/*"))
    random.Random(5).shuffle(folders)
    for start in range(3):
        for folder in folders[start::3]:
            shutil.copytree(folder, tmp_path / folder.relative_to(loaded))
        run(tmp_path)
    assert_same_tables(tmp_path / "lake", backfilled)


@pytest.mark.many_runs
@pytest.mark.system
@pytest.mark.in_ci
def test_a_backfill_in_several_batches_gives_the_same(loaded, backfilled, tmp_path):
    support.run(loaded / "landing", tmp_path, rules=RULES, settings={"batch_megabytes": 3})
    assert delta_table(tmp_path, "enriched.spells").version() > 1
    assert_same_tables(tmp_path, backfilled)


@pytest.mark.many_runs
def test_a_reload_merges_nothing_and_an_old_date_does_not_go_back(market, copy, backfilled):
    before = versions(copy / "lake")
    report = run(copy, first=market.days[2], last=market.days[3])
    assert {files.day for files in report.loaded} == set(market.days[2:4])
    assert report.run.as_of == market.days[-1]
    assert_same_tables(copy / "lake", backfilled)
    merged = [name for name, table in registry.tables().items() if table.is_merged]
    assert [versions(copy / "lake")[name] for name in merged] == [before[name] for name in merged]


@pytest.mark.many_runs
@pytest.mark.system
@pytest.mark.in_ci
def test_a_corrected_day_builds_on_the_last_run_before_it(market, tmp_path):
    market.land(tmp_path / "landing")
    run(tmp_path, last=market.days[-4])
    run(tmp_path)
    reprice(next((tmp_path / "landing/onegraph_inventory" / str(market.days[-2])).iterdir()))

    report = run(tmp_path)
    assert [(files.feed, files.day) for files in report.loaded] == [("onegraph_inventory", market.days[-2])]
    assert report.run.rebuild_reasons == [
        f"enriched.spells: onegraph_inventory of {market.days[-2]} was corrected, "
        "so days are folded again from run 1 on"
    ]
    assert_same_as_fresh(tmp_path)


@pytest.mark.many_runs
def test_a_day_whose_files_are_gone_stays_even_when_every_day_is_parsed_again(market, copy, backfilled):
    shutil.rmtree(copy / "landing/onegraph_inventory" / str(market.days[3]))
    feeds = Settings().model_dump()["feeds"]
    feeds["onegraph_inventory"]["fields"]["cars"]["commission_number"] = "stockCar.vin"
    run(copy, settings={"feeds": feeds})
    cars = rows_of(copy / "lake", "transformed.onegraph_inventory")
    assert {car["snapshot_date"] for car in cars} == set(market.days)
    assert all(car["commission_number"] == car["vin"] for car in cars if car["is_kept"])
    run(copy, default_settings=True)
    assert_same_tables(copy / "lake", backfilled)


@pytest.mark.many_runs
def test_tables_that_are_added_later_are_filled_from_what_the_lake_holds(copy, backfilled, monkeypatch):
    """The lake begins with the feeds' own tables alone."""
    shutil.rmtree(copy / "lake")
    first = {name: table for name, table in registry.tables().items() if table.job in JOBS[:2]}
    del first["transformed.day_summary"]
    with monkeypatch.context() as patch:
        patch.setattr(registry, "tables", lambda: first)
        patch.setattr(registry, "checks", dict)
        run(copy)
    shutil.rmtree(copy / "landing/catalog_features")
    run(copy)
    assert_same_tables(copy / "lake", backfilled)


@pytest.mark.many_runs
def test_a_stray_file_of_another_feed_ages_no_vehicle(market, copy, backfilled):
    directories = copy / "landing/pss_dealers"
    shutil.copytree(max(directories.iterdir()), directories / str(market.days[-1] + timedelta(40)))
    assert run(copy).run.as_of == market.days[-1]
    assert_same_tables(copy / "lake", backfilled, ["consolidated.inventory"])


@pytest.mark.many_runs
def test_new_settings_are_published_with_nothing_loaded(copy):
    settings = {"sold_grace_days": 0, "msrp_bucket_size": 1000}
    report = run(copy, settings=settings)
    assert (report.run.outcome, report.loaded) == ("published", [])
    assert "--set sold_grace_days=0" in report.run.command
    assert_same_as_fresh(copy, settings=settings)


@pytest.mark.many_runs
def test_separate_jobs_are_one_run_and_keep_their_order(loaded, backfilled, tmp_path):
    def job(name, **options):
        return support.run(loaded / "landing", tmp_path, rules=RULES, jobs=[name], **options)

    job("raw")
    with pytest.raises(AudiError, match="has not done the transformed job"):
        job("enriched")
    with pytest.raises(AudiError, match="settings differ from those of run 1"):
        job("transformed", settings={"window_days": 9})
    for name in JOBS[1:]:
        job(name)
    assert [(row["run_id"], row["outcome"]) for row in rows_of(tmp_path, "ops.runs")] == [(1, "published")]
    assert len(rows_of(tmp_path, "ops.check_results")) == len(rows_of(loaded / "lake", "ops.check_results"))
    assert_same_tables(tmp_path, backfilled)
