"""A run that fails, is killed, or is about to do harm leaves a lake that the next run puts right."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import pytest
from pyspark.sql import functions as F

import audi
import support
from audi.engine.engines import Engine
from audi.errors import AudiError
from audi.lake.delta import Lake
from audi.lake.ledger import Ledger
from audi.pipeline.checking import BlockedError
from audi.tables import registry
from audi.tables.declaration import JOBS
from support import assert_same_tables, delta_table, rows_of

RULES = support.ROOT / "rules"


def outcomes(lake):
    return [row["outcome"] for row in sorted(rows_of(lake, "ops.runs"), key=lambda row: row["run_id"])]


def failed_checks(lake):
    return [row for row in rows_of(lake, "ops.check_results") if row["is_blocking"] and row["offending_rows"]]


def spoil(monkeypatch, name, change):
    table = registry.tables()[name]

    def spoiled(*inputs, as_of, settings, rules):
        return change(table(*inputs, as_of=as_of, settings=settings, rules=rules))

    monkeypatch.setitem(registry.tables(), name, replace(table, transform=spoiled, revision=99))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("consolidated.dealers", lambda rows: rows.unionByName(rows.orderBy("dealer_id").limit(1))),
        pytest.param(
            "consolidated.dealers",
            lambda rows: rows.unionByName(rows.limit(1).withColumn("dealer_id", F.lit(None).cast("string"))),
            marks=pytest.mark.many_runs,
        ),
        pytest.param(
            "days_to_lot.status_codes",
            lambda rows: rows.withColumn("status_code", F.nullif("status_code", F.lit("PORT"))),
            marks=pytest.mark.many_runs,
        ),
    ],
)
def test_a_bad_key_blocks_the_table(spark, copy, monkeypatch, name, change):
    spoil(monkeypatch, name, change)
    before = delta_table(copy / "lake", name).version()
    job = registry.tables()[name].job
    with pytest.raises(BlockedError, match=f"{name} was left as it was: .* null or repeated key"):
        rebuild_from(job, copy)
    assert delta_table(copy / "lake", name).version() == before
    [result] = failed_checks(copy / "lake")
    assert (result["check_name"], result["table_name"], bool(result["samples"])) == ("unique_key", name, True)
    assert outcomes(copy / "lake")[-1] == "failed"


def rebuild_from(job, folder):
    """Open a run as if the jobs before `job` had been done in it, which spares Spark their time."""
    support.run(folder / "landing", folder / "lake", rules=RULES, jobs=["raw"])
    ledger = Ledger(support.open_lake(folder / "lake"))
    ledger.runs[-1].done_jobs = list(JOBS[: JOBS.index(job)])
    ledger.save_runs()
    support.run(folder / "landing", folder / "lake", rules=RULES, jobs=[job])


@pytest.mark.many_runs
def test_a_fault_in_an_advisory_check_is_reported_and_the_run_publishes(copy, monkeypatch, command):
    broken = replace(registry.checks()["quarantine_share"], transform=lambda days: days.select("no_such_column"))
    monkeypatch.setitem(registry.checks(), broken.name, broken)
    lake = audi.open_lake(copy / "lake", engine=support.ENGINE)
    printed = command(lake, "run", "--landing", copy / "landing", "--set", "max_quarantine_share=0.5")
    assert "! quarantine_share: could not run" in printed
    assert outcomes(copy / "lake") == ["published"] * 2
    [result] = [row for row in rows_of(copy / "lake", "ops.check_results") if row["error"]]
    assert (result["check_name"], result["offending_rows"]) == (broken.name, None)
    assert "no_such_column" in result["error"]
    assert lake.status().where("item = 'quarantine_share' AND state = 'could not run' AND NOT is_ok").count() == 1


@pytest.mark.many_runs
def test_a_publish_names_the_versions_that_its_own_run_wrote(copy):
    """Between two jobs, someone empties a table that the run has written, and one that it has no cause to write."""
    lake, names = support.open_lake(copy / "lake"), ["consolidated.inventory", "consolidated.dealers"]
    counts = [len(rows_of(copy / "lake", name)) for name in names]
    support.run(copy / "landing", copy / "lake", settings={"window_days": 300}, jobs=JOBS[:-1])
    for table in map(registry.find_table, names):
        lake.replace(table, lake.read(table).limit(0))
    support.run(None, copy / "lake", jobs=JOBS[-1:])
    published = dict(max(rows_of(copy / "lake", "ops.runs"), key=lambda run: run["run_id"])["versions"])
    assert [len(rows_of(copy / "lake", name, published[name])) for name in names] == counts
    assert len(rows_of(copy / "lake", "market.dealer_metrics")) > 0  # the last job read those versions too


@pytest.mark.many_runs
def test_an_output_table_that_would_collapse_is_blocked(copy, monkeypatch):
    name = "output.candidates_output"
    spoil(monkeypatch, name, lambda rows: rows.limit(1))
    before = len(rows_of(copy / "lake", name))
    with pytest.raises(BlockedError, match=f"{name} was left as it was"):
        support.run(copy / "landing", copy / "lake")
    assert len(rows_of(copy / "lake", name)) == before


@pytest.mark.many_runs
def test_a_collapse_is_blocked_until_it_is_accepted(copy, monkeypatch):
    name = "consolidated.inventory"
    spoil(monkeypatch, name, lambda rows: rows.where(F.col("vin").isNull()))
    before = rows_of(copy / "lake", name)
    with pytest.raises(BlockedError, match="--accept-row-loss"):
        support.run(copy / "landing", copy / "lake", settings={"window_days": 300})
    assert len(rows_of(copy / "lake", name)) == len(before)
    [result] = failed_checks(copy / "lake")
    assert (result["check_name"], result["offending_rows"]) == ("row_loss", sum(bool(row["vin"]) for row in before))

    support.run(copy / "landing", copy / "lake", settings={"window_days": 300}, accept_row_loss=True)
    assert len(rows_of(copy / "lake", name)) == sum(not row["vin"] for row in before)
    assert outcomes(copy / "lake") == ["published", "failed", "published"]


def test_a_second_writer_is_refused_before_any_engine_starts(sample):
    def no_session():
        raise AssertionError("the lock needs no engine")

    with Lake(Engine(no_session), sample.lake).writing():
        second = support.audi("run", "--landing", sample.landing, "--lake", sample.lake, check=False)
        with (
            pytest.raises(AudiError, match="another process is writing"),
            Lake(Engine(no_session), sample.lake).writing(),
        ):
            pass
    assert (second.returncode, second.stderr.count("\n")) == (1, 1)
    assert "another process is writing to this lake" in second.stderr


@pytest.mark.system
@pytest.mark.many_runs
def test_a_failure_after_any_commit_converges(market, backfilled, tmp_path, monkeypatch):
    """One run is watched, and the lake copied as a crash after each commit would leave it. Each copy is run again."""
    landing, lake, late = tmp_path / "landing", tmp_path / "lake", market.days[-3]
    market.land(landing, [day for day in market.days if day != late])
    support.run(landing, lake, rules=RULES, last=market.days[-5])
    support.run(landing, lake, rules=RULES, last=market.days[-2])
    market.land(landing, [late])

    crashes, one_at_a_time = [], threading.RLock()

    def then_copy(commit):
        def committing(*arguments):
            with one_at_a_time:
                commit(*arguments)
                crashes.append(shutil.copytree(lake, tmp_path / f"crash {len(crashes)}"))

        return committing

    with monkeypatch.context() as patch:
        for name in ("replace", "save_rows", "merge"):
            patch.setattr(Lake, name, then_copy(getattr(Lake, name)))
        support.run(landing, lake, rules=RULES)

    assert len(crashes) > len(registry.tables())
    for crashed in crashes:
        support.run(landing, crashed, rules=RULES)
        assert_same_tables(crashed, backfilled)
        assert outcomes(crashed)[2:] == (
            ["interrupted", "published"] if crashed != crashes[-1] else ["published", "unchanged"]
        )


@pytest.mark.system
@pytest.mark.parametrize(
    ("engine", "points"),
    [
        ("spark", ["raw/onegraph_inventory", "transformed/onegraph_inventory"]),
        ("sail", ["raw/onegraph_inventory", "enriched/spells", "consolidated/inventory", "output/candidates_output"]),
    ],
)
def test_kill_9_at_several_points_converges(sample, tmp_path, engine, points):
    """The first run of a lake is killed, as are its reruns, each further on. Spark's JVM dies with it."""
    lake = tmp_path / "lake"
    flags = ["run", "--landing", sample.landing, "--lake", lake, "--rules", RULES]
    for table in points:
        command = [Path(sys.executable).with_name("audi"), *flags, "--engine", engine]
        process = subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL)
        while not any((lake / table).rglob("*.parquet")):  # a data file is being written, and is not yet committed
            assert process.poll() is None
            time.sleep(0.005)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    support.audi(*flags, "--engine", "sail")
    assert outcomes(lake) == ["interrupted"] * len(points) + ["published"]
    assert_same_tables(lake, sample.lake)


@pytest.mark.many_runs
@pytest.mark.parametrize("lake", ["lake", "new lake"])
def test_rules_that_clash_only_on_some_models_fail_before_any_table_changes(copy, lake):
    (copy / "rules").mkdir()
    (copy / "rules/2027.yml").write_text("""
        target_year: 2027
        rules:
          - {model_filters: {drive: AWD}, renames: {PXC: PXD}}
          - {model_filters: {trim_code: WPS}, renames: {PXC: PXE}}""")
    before = sorted((copy / lake).rglob("*.json"))
    with pytest.raises(AudiError, match=r"renames PXC to PXD and rule 2 .* renames it to PXE"):
        support.run(copy / "landing", copy / lake, rules=copy / "rules")
    assert sorted((copy / lake).rglob("*.json")) == before
