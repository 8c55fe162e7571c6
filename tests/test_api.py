"""The Python API on the simulated market, against the tables as another Delta reader sees them."""

import re
import subprocess
import sys
from collections import Counter
from datetime import date

import pytest

import audi
import support
from audi.engine.arrow import frame, records


@pytest.fixture(scope="module")
def lake(spark, sample):
    return audi.open_lake(str(sample.lake), spark=spark)


def published(sample, run_id):
    [run] = (run for run in support.rows_of(sample.lake, "ops.runs") if run["run_id"] == run_id)
    rows = support.rows_of(sample.lake, "consolidated.inventory", dict(run["versions"])["consolidated.inventory"])
    return {row["inventory_id"]: row for row in rows}


def test_the_package_and_the_command_load_no_spark_until_it_is_needed():
    code = (
        "import sys, audi, audi.cli; audi.AudiError; assert 'open_lake' in dir(audi); print('pyspark' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
    assert not hasattr(audi, "open_lakes")


def test_settings_come_from_a_file_under_keywords(spark, tmp_path):
    (tmp_path / "a.yml").write_text("lake: here\nwindow_days: 10\nsold_grace_days: 1\n")
    settings = audi.open_lake(conf=tmp_path / "a.yml", spark=spark, window_days=20).settings
    assert (settings.lake, settings.window_days, settings.sold_grace_days) == (tmp_path / "here", 20, 1)
    with pytest.raises(audi.AudiError, match="did you mean window_days"):
        audi.open_lake(tmp_path, spark=spark, windows_days=20)
    with pytest.raises(audi.AudiError, match="name one lake"):
        audi.open_lake(spark=spark)


def test_a_transform_takes_a_users_own_rows(spark):
    counts = [{"subject": "dealer", "source": "accessaudi", "dealer_id": "A", "has_incomplete_search": False}] * 2
    days = (date(2026, 3, 1), date(2026, 3, 2))
    counts = [row | {"snapshot_date": day, "sightings": n} for row, day, n in zip(counts, days, (4, 1), strict=True)]
    own = frame(spark, audi.find_table("transformed.day_summary").ddl, counts)
    looks = audi.find_table("ops.looks")(own, settings=audi.Settings(outage_min_vehicles=4))
    assert {row["sightings"]: row["verdict"] for row in records(looks)} == {4: "looked", 1: "truncated"}


def test_explain_agrees_with_the_published_row(lake, sample):
    sold = (row for row in published(sample, 3).values() if row["days_on_lot"] and row["onegraph_last_seen_date"])
    row = min((row for row in sold if row["order_number"]), key=lambda row: row["vin"])
    facts = [fact for fact in records(lake.explain(row["order_number"])) if fact["subject"] == row["vin"]]
    values = {fact["item"]: fact["value"] for fact in facts}
    assert all(values[name] == str(row[name]) for name in ("inventory_id", "arrival_date", "days_on_lot", "trim_rule"))
    assert values["leading_source"] in ("onegraph", "accessaudi")
    assert "looked" in {fact["value"] for fact in facts if fact["section"] == "looks"}
    assert all((sample.landing / fact["item"]).is_file() for fact in facts if fact["section"] == "files")
    assert {fact["source"] for fact in facts if fact["section"] == "files"} == {"onegraph", "accessaudi"}


@pytest.mark.many_runs
def test_a_synthetic_candidate_is_told_from_a_vehicle(lake, sample):
    row = support.rows_of(sample.lake, "output.synthetic_candidates")[0]
    facts = {(fact["subject"], fact["item"], fact["value"]) for fact in records(lake.explain(row["inventory_id"]))}
    assert (f"synthetic candidate {row['inventory_id']}", "model_id", row["model_id"]) in facts


def test_a_diff_accounts_for_every_row_and_value(lake, sample):
    before, after = published(sample, 1), published(sample, 3)
    changes = records(lake.diff(1, 3, table="inventory"))
    kinds = Counter(change["change"] for change in changes)
    assert kinds["rekeyed"] and kinds["added"]
    assert len(before) + kinds["added"] - kinds["removed"] - kinds["merged"] == len(after)
    former = {change["key"]: change["former_key"] for change in changes if change["change"] == "rekeyed"}
    pairs = [(key, before.get(former.get(key, key)), row) for key, row in after.items()]
    differing = {(key, name) for key, old, new in pairs if old for name in new if old[name] != new[name]}
    told = {(change["key"], change["column_name"]) for change in changes if change["change"] == "changed"}
    assert told == {(key, name) for key, name in differing if name not in ("inventory_id", "last_listed_week")}


def test_status_names_the_last_publish_and_every_feed(lake, sample):
    findings = records(lake.status())
    assert (findings[0]["item"], findings[0]["day"]) == ("last publish", sample.published_days[-1])
    feeds = {finding["item"] for finding in findings if finding["section"] == "feeds" and finding["count"]}
    assert feeds == {folder.name for folder in sample.landing.iterdir() if folder.is_dir()}


@pytest.mark.system
def test_a_recomputed_day_equals_what_its_run_published(lake, sample):
    rows = records(lake.read("inventory", as_of=sample.published_days[0], recompute=True))
    assert {row["inventory_id"]: row for row in rows} == published(sample, 1)


@pytest.mark.many_runs
def test_the_examples_of_the_manual_run(lake, capsys, monkeypatch):
    monkeypatch.setattr(audi, "open_lake", lambda *_, **__: lake)
    blocks = re.findall(r"```python\n(.*?)```", (support.ROOT / "docs/python.md").read_text(), re.DOTALL)
    exec("\n".join(blocks), {"spark": lake.spark})
    assert {"looks", "changed", "ACTIVE"} < set(re.findall(r"\w+", capsys.readouterr().out))
