import json
from datetime import UTC, datetime, timedelta

import pytest
from pyarrow import parquet

import audi
import support
from audi.engine.arrow import records
from audi.errors import AudiError
from audi.lake.ledger import Ledger
from audi.lake.logs import LOGS
from audi.lake.publish import Publish
from audi.tables import registry
from audi.tables.registry import find_table
from payloads import day, vin

pytestmark = pytest.mark.many_runs


def by_id(rows):
    return sorted(records(rows), key=lambda row: row["inventory_id"])


def test_a_run_its_day_and_the_default_name_the_right_publish(story):
    def state(**when):
        return story.read("inventory", **when).where(f"vin = '{vin(3)}'").first()["listing_state"]

    assert [state(run="1"), state(as_of=day(6)), state(as_of=" 2026-03-12"), state()] == ["SOLD"] * 2 + ["ACTIVE"] * 2


@pytest.mark.parametrize(
    ("when", "message"),
    [
        ({"as_of": day(9)}, "2026-03-09: it was backfilled. The nearest publish is run 3.*--recompute"),
        ({"as_of": day(13)}, "no run published 2026-03-13. The nearest publish is run 3, as of 2026-03-12$"),
        ({"as_of": "03/06/2026"}, "write it as YYYY-MM-DD"),
        ({"run": 2}, "run 2 found nothing new and published nothing; the publish before it is run 1"),
        ({"as_of": day(0)}, "the lake holds no snapshot of it"),
        ({"run": "0"}, "has no run 0; the last is run 3"),
        ({"run": 1, "as_of": day(6)}, "not both"),
        ({"run": 1, "recompute": True}, "takes an as-of day"),
        ({"as_of": day(13), "recompute": True}, "after the last publish"),
        ({"as_of": day(-401), "recompute": True}, "holds no snapshot up to"),
    ],
)
def test_what_was_never_published_is_refused(story, when, message):
    with pytest.raises(AudiError, match=message):
        story.read("inventory", **when)


def test_a_folder_with_no_lake_is_refused_and_left_alone(spark, tmp_path):
    lake = audi.open_lake(tmp_path / "typo", spark=spark)
    for ask in (lake.status, lake.diff, lake.maintain, lambda: lake.read("ops.runs"), lambda: lake.explain("A")):
        with pytest.raises(AudiError, match="typo: no lake is here"):
            ask()
    assert not list(tmp_path.iterdir())


def test_a_commit_that_no_run_published_is_not_read(story, story_copy):
    inventory = find_table("inventory")
    story_copy.lake.replace(inventory, story.read("inventory").limit(1))
    assert len(support.rows_of(story_copy.settings.lake, inventory.name)) == 1
    assert by_id(story_copy.read("inventory")) == by_id(story.read("inventory"))


def test_of_several_publishes_of_a_day_the_last_stands_and_sail_says_so_with_no_java(story_copy, tmp_path):
    ledger = Ledger(story_copy.lake)
    ledger.runs[0].as_of = day(12)
    ledger.save_runs()
    (tmp_path / "conf.yml").write_text("lake: lake")
    asked = ["--as-of", day(12), "--conf", tmp_path / "conf.yml", "--engine", "sail", "--json"]
    done = support.audi("show", "dealers", *asked, env=support.ENVIRONMENT | {"PATH": "", "JAVA_HOME": str(tmp_path)})
    assert json.loads(done.stdout)["run_id"] == 3
    assert "2026-03-12 was published by runs 1, 3" in done.stderr


def test_a_failed_run_is_refused_with_the_publish_before_it(story_copy):
    ledger = Ledger(story_copy.lake)
    ledger.runs[-1].outcome, ledger.runs[-1].failed_job = "failed", "models"
    ledger.save_runs()
    with pytest.raises(AudiError, match=r"run 3 failed in the models job .*; the publish before it is run 1"):
        story_copy.read("inventory", run=3)
    assert by_id(story_copy.read("inventory")) == by_id(story_copy.read("inventory", run=1))


def test_a_table_that_came_later_than_the_run_is_refused(story):
    publish = Publish.find(story.lake, run=1)
    del publish.run.versions["consolidated.dealers"]
    with pytest.raises(AudiError, match=r"run 1 had no table consolidated\.dealers"):
        publish.read("dealers")


def test_the_horizon_counts_from_when_a_publish_was_replaced(story, story_copy):
    def replaced(days_ago):
        ledger = Ledger(story_copy.lake)
        for run in ledger.runs:
            run.started_at = run.finished_at = datetime.now(UTC) - timedelta(500)
        ledger.runs[-1].finished_at = datetime.now(UTC) - timedelta(days_ago)
        ledger.save_runs()

    replaced(399)
    assert by_id(story_copy.read("inventory", run=1)) == by_id(story.read("inventory", run=1))
    replaced(401)
    assert by_id(story_copy.read("inventory")) == by_id(story.read("inventory"))
    with pytest.raises(AudiError, match="run 1 is past the 400 days"):
        story_copy.read("inventory", run=1)


def test_recomputing_takes_todays_history_and_that_days_settings_while_the_publish_stays(story, story_copy, amend):
    amend("transformed.onegraph_inventory", lambda rows: rows.where(f"vin != '{vin(3)}'"))
    ledger = Ledger(story_copy.lake)
    ledger.runs[-1].settings = json.dumps(json.loads(ledger.runs[-1].settings) | {"sold_grace_days": 7})
    ledger.save_runs()
    published = by_id(story.read("inventory", run=1))
    recomputed = by_id(story_copy.read("inventory", as_of=day(6), recompute=True))
    assert recomputed == [row for row in published if row["vin"] != vin(3)] != published
    assert by_id(story_copy.read("inventory", as_of=day(6))) == published


def test_a_backfilled_day_is_recomputed_with_the_recorded_settings(story_copy, command):
    ledger = Ledger(story_copy.lake)
    ledger.runs[-1].settings = json.dumps(json.loads(ledger.runs[-1].settings) | {"sold_grace_days": 7})
    ledger.save_runs()
    asked = ["--as-of", day(9), "--recompute", "--where", f"vin in ('{vin(3)}', '{vin(6)}')", "--json"]
    shown = json.loads(command(story_copy, "show", "inventory", *asked))
    assert (shown["run_id"], shown["as_of"], shown["is_recomputed"]) == (None, "2026-03-09", True)
    # Missing for seven days and for eight. Day 10 brings the first back, which day 9 cannot know.
    states = {row["vin"]: (row["listing_state"], row["last_seen_date"]) for row in shown["rows"]}
    assert states == {vin(3): ("ACTIVE", "2026-03-02"), vin(6): ("SOLD", "2026-03-01")}


def test_show_prints_the_rows_and_columns_asked_for(story, command):
    lines = command(story, "show", "Dealers", "--run", 1, "--columns", "NAME, dealer_id").splitlines()
    assert lines[0] == "consolidated.dealers in run 1, as of 2026-03-06: 2 rows"
    assert [line.split() for line in lines[3:]] == [["=HYPERLINK(1)", "01A01"], ["Audi", "[b]Two", "01A02"]]
    runs = json.loads(command(story, "show", "ops.runs", "--columns", "outcome", "--json"))["rows"]
    assert [run["outcome"] for run in runs] == ["published", "unchanged", "published"]


def test_every_table_can_be_read_and_a_published_one_by_its_last_name(story):
    for name in [*registry.tables(), *LOGS.keys() - {"ops.lease"}]:
        assert story.read(name).count() == len(support.rows_of(story.settings.lake, name)), name
    assert all(find_table(table.name.partition(".")[2]) == table for table in registry.published())


def test_show_gives_the_first_rows_by_key_and_exports_them_all(story, command, tmp_path):
    def shown(*words):
        return json.loads(command(story, "show", "inventory", "--columns", "inventory_id", *words, "--json"))

    stored = sorted(row["inventory_id"] for row in support.rows_of(story.settings.lake, "consolidated.inventory"))
    rows, out = [{"inventory_id": key} for key in stored], tmp_path / "all.parquet"
    assert (shown()["rows"], shown("--limit", 3)["rows"]) == (rows[:20], rows[:3])
    out.touch()
    assert shown("--out", out, "--overwrite")["row_count"] == len(rows) > 20
    assert parquet.read_table(out).to_pylist() == rows


def test_a_terminal_gets_the_columns_that_fit(story, command, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("COLUMNS", "60")
    assert "More with --columns: commission_number, " in command(story, "show", "inventory")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["inventroy"], "did you mean inventory"),
        (["dealers", "--columns", "nmae"], "no column nmae; did you mean name"),
        (["dealers", "--where", "nmae = 1"], "--where nmae = 1: "),
        (["dealers", "--where", "a b c"], "--where a b c: "),
        (["ops.runs", "--run", 1], "a log of all runs"),
    ],
)
def test_show_names_a_mistake(story, command, words, message):
    with pytest.raises(AudiError, match=message):
        command(story, "show", *words)
