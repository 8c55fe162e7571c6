"""Every way to read a lake, with each of its files hashed before and after."""

import json
import shutil
from hashlib import sha256

import pytest

import audi
import support
from audi.engine.arrow import records
from audi.engine.checkpoint_hints import HINT
from audi.tables.registry import find_table

INVENTORY = find_table("inventory")


def files_of(folder):
    """A folder's time tells of a file that came and went."""
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and sha256(path.read_bytes()).hexdigest())
        for path in [folder, *folder.rglob("*")]
    }


def ids(rows):
    return sorted(row["inventory_id"] for row in rows)


@pytest.fixture
def lake(spark, sample, tmp_path):
    return audi.open_lake(shutil.copytree(sample.lake, tmp_path / "lake"), engine=support.ENGINE)


@pytest.fixture
def hint(lake):
    return lake.settings.lake / "consolidated/inventory" / HINT


def test_every_read_works_beside_a_writer_and_behind_a_checkpoint_and_changes_no_file(
    lake, hint, sample, command, tmp_path, monkeypatch
):
    folder, published = lake.settings.lake, support.rows_of(sample.lake, INVENTORY.name)
    vin = min(row["vin"] for row in published if row["vin"])
    writer = support.open_lake(folder)
    monkeypatch.setattr("audi.engine.checkpoint_hints.drop", lambda _: None)  # as if it had not yet come to that

    def answer(*words):
        return json.loads(command(lake, *words, "--json"))

    with writer.writing():
        for _ in range(30):  # well past the commit that checkpoints
            writer.replace(INVENTORY, writer.read(INVENTORY).limit(1))
            if hint.exists():
                break
        assert json.loads(hint.read_text())["version"] == writer.version(INVENTORY)

        before = files_of(folder)
        assert answer("status")["findings"][0]["item"] == "last publish"
        assert answer("explain", vin)["facts"][0]["subject"] == vin
        assert answer("diff", "--table", "inventory", "--out", tmp_path / "moved.csv")["changes"]
        assert answer("show", "inventory", "--out", tmp_path / "rows.parquet")["row_count"] == len(published)
        assert answer("show", "ops.lease")["rows"] == []  # a folder has no such table, and gains none
        assert answer("rules", "--rules", support.ROOT / "rules")[0]["cohorts"]
        assert "on run 3" in command(lake, "report", "--out", tmp_path / "report.html")
        # The other Python calls only frame what these commands print.
        assert ids(records(lake.read("inventory"))) == ids(published)
        assert lake.read("dealers", as_of=sample.published_days[0], recompute=True).count()
        assert files_of(folder) == before


@pytest.mark.parametrize("text", ['{"version": 10, "size": 3}', '{"vers', ""], ids=["stale", "cut", "empty"])
def test_a_hint_that_leads_nowhere_is_passed_over_by_readers_and_dropped_by_a_writer(lake, hint, sample, text):
    hint.write_text(text)
    before, published = files_of(lake.settings.lake), ids(support.rows_of(sample.lake, INVENTORY.name))
    assert ids(records(lake.read("inventory"))) == ids(records(lake.lake.read(INVENTORY))) == published
    assert files_of(lake.settings.lake) == before
    with lake.lake.writing():
        assert not hint.exists()
