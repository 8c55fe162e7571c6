import csv
import json

import pytest
from pyspark.sql import functions as F

from audi.audit.diff import Diff
from audi.engine.arrow import records
from audi.errors import AudiError
from payloads import day, hashed, vin

pytestmark = pytest.mark.many_runs


@pytest.fixture(scope="module")
def changes(story):
    return records(story.diff(1, "2026-03-12", table="inventory"))


def whole_rows(changes):
    return {(c["change"], c["vehicle"], c["former_key"]) for c in changes if c["column_name"] is None}


def test_an_order_that_gains_its_vin_is_one_vehicle_even_when_its_number_is_reused(changes):
    assert whole_rows(changes) == {
        ("rekeyed", vin(4), hashed("order_number", "ORDER4")),
        ("merged", vin(5), hashed("order_number", "ORDER5")),
        ("rekeyed", vin(7), hashed("order_number", "REUSED")),
        ("added", "REUSED", None),
        ("added", vin(8), None),
    }
    moved = {c["column_name"]: (c["before"], c["after"]) for c in changes if c["key"] == hashed("vin", vin(4))}
    assert (moved["vin"], moved["status_code"]) == ((None, vin(4)), ("FACTORY", "PORT"))


def test_backwards_it_is_the_mirror_image(story):
    assert {row[:2] for row in whole_rows(records(story.diff(day(12), day(6), table="inventory")))} == {
        ("rekeyed", vin(4)),
        ("split", vin(5)),
        ("rekeyed", vin(7)),
        ("removed", "REUSED"),
        ("removed", vin(8)),
    }


def test_what_moves_the_sales_is_named(changes):
    assert sorted((c["vehicle"], c["before"], c["after"], c["note"]) for c in changes if c["note"]) == [
        (vin(3), "SOLD", "ACTIVE", "sale reversed"),
        (vin(11), "DELISTED", "ACTIVE", "listed again"),
        (vin(12), "DELISTED", "SOLD", "delisting became a sale"),
    ]


def test_a_sale_whose_day_moved_is_named(story_copy, amend):
    later = F.date_add("inferred_sold_date", (F.col("vin") == vin(6)).cast("int"))
    amend("inventory", lambda rows: rows.withColumn("inferred_sold_date", later))
    moved = records(story_copy.diff(1, table="inventory").where("note = 'sale re-dated'"))
    assert [(c["vehicle"], c["before"], c["after"]) for c in moved] == [(vin(6), "2026-03-02", "2026-03-03")]


def test_the_parts_of_a_key_are_joined_by_a_bar(story):
    added = story.diff(table="market.vehicle_history").where("change = 'added'")
    assert f"{hashed('vin', vin(8))}|2026-03-08" in {row["key"] for row in records(added)}


def test_a_publish_does_not_differ_from_itself(story, command):
    assert command(story, "diff", 3, "20260312").splitlines()[-1] == "Nothing moved."


def test_a_table_that_one_run_lacked_is_all_added(story):
    diff = Diff.between(story.lake)
    del diff.before.run.versions["consolidated.dealers"]
    assert sorted(row[1:3] for row in diff.rows("dealers").collect()) == [("added", "01A01"), ("added", "01A02")]


def test_the_causes_of_a_publish_of_an_earlier_format_come_from_its_loads(story):
    diff = Diff.between(story.lake)
    assert diff.causes() == []
    diff.after.run.format_version = 2
    diff.after.run.settings = json.dumps(json.loads(diff.after.run.settings) | {"sold_grace_days": 5, "new_one": 1})
    diff.after.ledger.loads["pss_dealers", day(1)].run_id = 3
    assert diff.causes() == [
        "sold_grace_days changed from 2 to 5",
        "pss_dealers of 2026-03-01 was loaded late or again",
    ]


def test_the_command_counts_each_kind_and_exports_every_change(story, command, changes, tmp_path):
    printed = command(story, "diff", "--table", "inventory", "--out", tmp_path / "moved.csv")
    lines = [" ".join(line.split()) for line in printed.splitlines()]
    assert lines[0] == "From run 1, as of 2026-03-06, to run 3, as of 2026-03-12"
    assert {f"rekeyed 2 {vin(4)}, {vin(7)}", f"changed listing_state SOLD to ACTIVE (sale reversed) 1 {vin(3)}"} < {
        *lines
    }
    assert len(list(csv.DictReader((tmp_path / "moved.csv").read_text().splitlines()))) == len(changes)


def test_every_published_table_is_compared_by_default(story, command):
    kinds = json.loads(command(story, "diff", "--limit", 0, "--json"))["changes"]
    assert {"consolidated.models", "consolidated.inventory", "output.candidates_output"} < {
        k["table_name"] for k in kinds
    }


def test_what_cannot_be_compared_is_refused(story):
    with pytest.raises(AudiError, match=r"ops\.looks has no key"):
        story.diff(table="ops.looks")
    with pytest.raises(AudiError, match="is the first publish"):
        story.diff(after=1)
