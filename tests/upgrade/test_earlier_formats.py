"""Lakes that earlier releases wrote, upgraded with their landed days gone. See `make test-upgrade`."""

import json
import shutil
import subprocess
import sys
import threading
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pytest

import support
from audi import cli
from audi.errors import AudiError
from audi.lake.delta import FORMAT_VERSION, PROPERTIES, Lake
from audi.lake.ledger import Ledger
from audi.simulator import Market
from audi.tables import registry
from support import assert_same_tables, contents, delta_table, rows_of

RULES = support.ROOT / "rules"
MARKET = Market(dealers=3, days=20, seed=13)
WITHDRAWN = ("accessaudi_inventory", MARKET.days[-5])


def audi_of_format(number, lake, *words, check=True):
    program = support.ROOT / f".tools/format-{number}/bin/audi"
    done = subprocess.run(
        [program, *map(str, words), "--lake", lake, "--engine", "sail"], capture_output=True, text=True
    )
    assert not (check and done.returncode), done.stderr[-3000:]
    return done


@pytest.fixture
def audi(spark, monkeypatch, capsys):
    """Today's command, in this process."""

    def call(lake, *words):
        monkeypatch.setattr(sys, "argv", ["audi", *map(str, words), "--lake", str(lake), "--engine", "sail"])
        cli.app(standalone_mode=False)
        return capsys.readouterr().out

    return call


@dataclass(frozen=True)
class Old:
    format: int
    lake: Path
    answers: dict  # what the old program said to each question
    fresh: dict  # the tables that today's program makes of the same files
    withdrawn: set  # the payloads that the old program deleted


@pytest.fixture(scope="module", params=[1, 2, 3, 4], ids="format_{}".format)
def old(request, spark, tmp_path_factory):
    folder, old_audi = tmp_path_factory.mktemp("old format"), partial(audi_of_format, request.param)
    landing, lake = folder / "landing", folder / "lake"
    MARKET.land(landing)
    (landing / "pss_dealers" / str(MARKET.days[3]) / "cut.jsonl").write_text('{"data": {"dealersBy\n[1]\n')
    (landing / "onegraph_inventory" / str(MARKET.days[4]) / "empty.jsonl").touch()
    flags = ["run", "--landing", landing, "--rules", RULES]
    old_audi(lake, *flags, "--date", MARKET.days[-12], "--set", "sold_grace_days=1")
    old_audi(lake, *flags, *["--default-settings"] * (request.param >= 3))  # from format 3 on, a lake remembers them
    old_audi(lake, "withdraw", *WITHDRAWN)

    vehicles = sorted(rows_of(lake, "consolidated.inventory", 1), key=lambda row: row["inventory_id"])
    sold = next(row for row in vehicles if row["listing_state"] == "SOLD" and row["model_id"])
    questions = [
        *(("show", name, "--run", 1, "--limit", 100_000) for name in ("inventory", "features", "model_metrics")),
        ("show", "candidates_output", "--run", 2, "--limit", 100_000),
        ("diff", 1, 2),
        *(("explain", key, "--run", run) for key, run in ((sold["vin"], 1), (sold["vin"], 3), (sold["model_id"], 2))),
    ]
    answers = {question: json.loads(old_audi(lake, *question, "--json").stdout) for question in questions}

    withdrawn = {
        row["payload"] for row in rows_of(lake, f"raw.{WITHDRAWN[0]}", 2) if row["snapshot_date"] == WITHDRAWN[1]
    }
    shutil.rmtree(landing / WITHDRAWN[0] / str(WITHDRAWN[1]))
    support.run(landing, folder / "fresh", rules=RULES)
    shutil.rmtree(landing)
    return Old(request.param, lake, answers, contents(folder / "fresh"), withdrawn)


def upgrade(lake):
    (empty := lake.parent / "landing").mkdir(exist_ok=True)
    return support.run(empty, lake)  # the rules are those that the lake remembers


def copy_of(old, folder):
    return shutil.copytree(old.lake, folder / "lake")


@pytest.fixture(scope="module")
def upgraded(old, tmp_path_factory):
    lake = copy_of(old, tmp_path_factory.mktemp("upgraded"))
    upgrade(lake)
    return lake


def assert_is_a_fresh_load(lake, old):
    """Format 1 did not store the name of an empty file, so the tables that name files are held to their sizes."""
    found = contents(lake, registry.tables().keys() - {f"raw.{WITHDRAWN[0]}"})
    naming = {name for name, rows in found.items() if any("~unnamed" in row for row in rows)}
    assert {name.partition(".")[0] for name in naming} == ({"raw", "transformed", "ops"} if old.format == 1 else set())
    for name in naming:
        extra, missing = found[name] - old.fresh[name], old.fresh[name] - found[name]
        assert [row for row in extra if "~unnamed" not in row] == [], name
        assert extra.total() == missing.total()
    assert_same_tables(lake, old.fresh, found.keys() - naming)
    raw = rows_of(lake, f"raw.{WITHDRAWN[0]}")
    restored = [row["payload"] for row in raw if row["snapshot_date"] == WITHDRAWN[1]]
    assert set(restored) == old.withdrawn != set()
    assert len(raw) - len(restored) == old.fresh[f"raw.{WITHDRAWN[0]}"].total()


def test_the_first_run_gives_the_tables_of_a_fresh_load_and_the_second_finds_nothing_new(upgraded, old):
    assert_is_a_fresh_load(upgraded, old)
    assert upgrade(upgraded).run.outcome == "unchanged"


def test_every_table_has_todays_columns_and_properties(upgraded):
    for name, table in registry.tables().items():
        stored = delta_table(upgraded, name)
        assert [field.name for field in stored.schema().fields] == table.columns
        assert all(field.metadata["comment"] for field in stored.schema().fields)
        assert stored.metadata().configuration.items() >= PROPERTIES.items()
        assert stored.metadata().partition_columns == ([table.partition_by] if table.partition_by else [])


def test_the_withdrawal_is_in_the_ledger_and_can_be_undone(upgraded, audi, tmp_path):
    loads = rows_of(upgraded, "ops.loads")
    assert [(load["feed"], load["snapshot_date"]) for load in loads if load["is_withdrawn"]] == [WITHDRAWN]
    assert json.loads(audi(upgraded, "diff", 2, 3, "--table", "dealers", "--json"))["causes"] == [
        "{} of {} was withdrawn".format(*WITHDRAWN)
    ]
    audi(lake := shutil.copytree(upgraded, tmp_path / "lake"), "withdraw", *WITHDRAWN, "--undo")
    assert WITHDRAWN[1] in {row["snapshot_date"] for row in rows_of(lake, f"transformed.{WITHDRAWN[0]}")}


def assert_says_all_of(found, earlier, place):
    """Today's answers may add names: as further keys, or as the note of an id."""
    if isinstance(earlier, dict):
        for key in earlier.keys() - ({"note"} if earlier.get("item") in ("model_id", "dealer_id") else set()):
            assert_says_all_of(found[key], earlier[key], (*place, key))
    elif isinstance(earlier, list):
        for pair in zip(found, earlier, strict=True):
            assert_says_all_of(*pair, place)
    else:  # a day's sales were once whole numbers
        assert found in (earlier, f"{earlier}.0"), place


@pytest.mark.parametrize("is_upgraded", [False, True], ids=["before", "after"])
def test_the_old_publishes_read_as_they_did(old, upgraded, audi, tmp_path, is_upgraded):
    lake = upgraded if is_upgraded else old.lake
    for question, answer in old.answers.items():
        assert_says_all_of(json.loads(audi(lake, *question, "--json")), answer, question)
    audi(lake, "report", "--run", 1, "--out", tmp_path / "report.html")
    assert str(MARKET.days[-12]) in (tmp_path / "report.html").read_text()
    assert json.loads(audi(lake, "status", "--json"))["findings"]
    assert json.loads(audi(lake, "rules", "--rules", RULES, "--json"))[0]["cohorts"]


def test_a_diff_across_the_upgrade_shows_what_it_moved(old, upgraded, audi):
    found = json.loads(audi(upgraded, "diff", 3, 4, "--json"))
    moved = {change["column_name"] for change in found["changes"] if change["table_name"] == "consolidated.inventory"}
    added = {"missed_date", "inventory_status", "inventory_sub_status"}
    assert moved >= {"latest_sold_date", *added} if old.format == 1 else moved == added
    assert found["causes"][0].startswith("product_version changed from 0.")


def test_a_publish_that_recorded_a_setting_that_is_since_gone_still_reads(old, upgraded, audi, tmp_path):
    lake = shutil.copytree(upgraded, tmp_path / "lake")
    ledger = Ledger(support.open_lake(lake))
    for run in ledger.runs[:3]:
        recorded = json.loads(run.settings) | {"long_gone": 1}
        recorded["feeds"]["pss_dealers"]["fields"]["dealers"]["fax"] = "fax"
        run.settings = json.dumps(recorded)
    ledger.save_runs()
    for question, answer in old.answers.items():
        assert_says_all_of(json.loads(audi(lake, *question, "--json")), answer, question)


def test_recomputing_waits_for_an_upgrade_that_rebuilds(old, upgraded, audi):
    question = ["show", "inventory", "--as-of", MARKET.days[-12], "--recompute", "--json"]
    if old.format < 4:  # its tables by day are today's
        with pytest.raises(AudiError, match="earlier revision; `audi run` rebuilds them"):
            audi(old.lake, *question)
    assert json.loads(audi(upgraded, *question))["row_count"]


def test_a_later_job_waits_for_the_upgrade(old, audi):
    with pytest.raises(
        AudiError, match=r"(has yet to be upgraded|were revised since|settings differ).*; start again with the raw job"
    ):
        audi(old.lake, "run", "--job", "outputs")


def test_the_old_program_refuses_the_upgraded_lake_if_its_format_is_later(old, upgraded):
    refusal = audi_of_format(old.format, upgraded, "show", "dealers", check=False).stderr
    assert ("a later version of audi-lakehouse wrote this lake" in refusal) == (old.format < FORMAT_VERSION)


@pytest.mark.system
def test_a_kill_after_any_kind_of_commit_is_put_right_by_the_next_run(old, audi, tmp_path, monkeypatch):
    """The upgrade is watched, and the lake copied as a kill would leave it. One copy of each kind is run again."""
    lake, kills, one_at_a_time = copy_of(old, tmp_path), {}, threading.RLock()
    moments = {
        ("save_rows", "ops.runs"),
        ("define", "enriched.spells"),
        ("define", "consolidated.inventory"),
    }
    migrating = {("renew", "ops.runs"), ("define", "ops.runs")}
    restoring = migrating | {("replace", f"raw.{WITHDRAWN[0]}"), ("save_rows", "ops.loads")}
    rebuilding = {
        ("replace", "raw.onegraph_inventory"),
        ("define", "transformed.onegraph_inventory"),
    }
    moments |= {1: restoring | rebuilding, 2: restoring, 3: migrating, 4: set()}[old.format]

    def then_copy(commit):
        def committing(self, table, *arguments):
            with one_at_a_time:
                commit(self, table, *arguments)
                if (moment := (commit.__name__, table.name)) in moments - kills.keys():
                    kills[moment] = shutil.copytree(lake, tmp_path / f"kill {len(kills)}" / "lake")

        return committing

    with monkeypatch.context() as patch:
        for name in ("renew", "define", "replace", "save_rows", "merge"):
            patch.setattr(Lake, name, then_copy(getattr(Lake, name)))
        upgrade(lake)

    assert kills.keys() == moments
    question, answer = next(iter(old.answers.items()))
    for killed in kills.values():
        assert_says_all_of(json.loads(audi(killed, *question, "--json")), answer, question)
        upgrade(killed)
        assert_is_a_fresh_load(killed, old)
