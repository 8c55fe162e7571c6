"""Spark and Sail are one product: either continues what the other wrote."""

import pytest

import support
from audi.landing import decoder
from audi.simulator import Market
from support import ROOT, assert_same_tables, audi, delta_table


@pytest.mark.system
@pytest.mark.spark_only
def test_each_engine_reads_the_others_checkpoints_and_merges_only_what_changed(spark, tmp_path):
    """Delta writes a checkpoint every ten commits, and a Spark patch release has broken reading one before."""
    market = Market(dealers=2, days=12, seed=3)
    market.land(tmp_path / "landing")

    def run(lake, engine, day):
        if engine == "spark":
            return support.run(tmp_path / "landing", tmp_path / lake, rules=ROOT / "rules", last=day)
        places = ["--landing", tmp_path / "landing", "--lake", tmp_path / lake, "--rules", ROOT / "rules"]
        audi("run", *places, "--engine", engine, "--date", day)

    for number, day in enumerate(market.days, 1):
        run("mixed", "spark" if number in (10, 12) else "sail", day)
    assert delta_table(tmp_path / "mixed", "consolidated.dealers").version() == 1
    assert list((tmp_path / "mixed/consolidated/inventory/_delta_log").glob("*10.checkpoint.parquet"))
    run("fresh", "sail", market.days[-1])
    assert_same_tables(tmp_path / "mixed", tmp_path / "fresh")


@pytest.mark.many_runs
def test_a_week_on_sail_is_decoded_in_two_tasks_and_not_in_one_a_day(spark, records_only, tmp_path, monkeypatch):
    """Sail's tasks run in this process. Each starts with nothing remembered."""
    Market(dealers=1, days=7, seed=3, troubles=False).land(tmp_path / "landing")
    tasks, start = [], decoder._KnownRecords.__init__

    def noted(known, paths, schema, records):
        tasks.append(records.group)
        start(known, paths, schema, records)

    monkeypatch.setattr(decoder._KnownRecords, "__init__", noted)
    support.run(tmp_path / "landing", tmp_path / "lake")
    assert 0 < tasks.count("cars") <= 2
