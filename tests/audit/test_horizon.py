"""An audit reads the same rows whatever happened to the lake since. Only Spark enforces retention, and vacuums."""

import json
import os
import shutil
import time

import pytest

import audi
import support
from audi.engine.arrow import records
from audi.lake.delta import AUDIT_DAYS, QUIET_DAYS, RETENTION_DAYS
from audi.tables.declaration import WEEK
from audi.tables.registry import find_table

pytestmark = pytest.mark.spark_only

TABLE = "consolidated.inventory"
TIMES = {"timestamp", "modificationTime", "deletionTimestamp", "createdTime"}
DAY_SECONDS = 86_400


def by_id(rows):
    return sorted(rows, key=lambda row: row["inventory_id"])


@pytest.fixture(scope="module")
def first_publish(sample):
    [run] = (run for run in support.rows_of(sample.lake, "ops.runs") if run["run_id"] == 1)
    rows = by_id(support.rows_of(sample.lake, TABLE, dict(run["versions"])[TABLE]))
    assert rows != by_id(support.rows_of(sample.lake, TABLE))
    return rows


@pytest.fixture
def copy(spark, sample, tmp_path):
    """With no file times, as after a download."""
    return audi.open_lake(shutil.copytree(sample.lake, tmp_path / "lake", copy_function=shutil.copyfile), spark=spark)


def folder(lake):
    return lake.settings.lake.joinpath(*TABLE.split("."))


def rewrite_log(lake, change):
    """Pass every object in the table's commits through `change`."""
    log = folder(lake) / "_delta_log"
    for checksum in log.glob("*.crc"):
        checksum.unlink()
    for commit in log.glob("*.json"):
        actions = [json.loads(line, object_hook=change) for line in commit.read_text().splitlines()]
        commit.write_text("".join(json.dumps(action) + "\n" for action in actions))


def age(lake, days):
    rewrite_log(lake, lambda d: d | {name: d[name] - days * DAY_SECONDS * 1000 for name in TIMES & d.keys() if d[name]})
    for order, path in enumerate(sorted(folder(lake).rglob("*"))):
        os.utime(path, (time.time() - days * DAY_SECONDS + order,) * 2)


def audited(lake, sample):
    return by_id(records(lake.read(TABLE, as_of=sample.published_days[0])))


def test_after_a_copy_whose_file_times_run_backwards(copy, sample, first_publish):
    for order, commit in enumerate(sorted(folder(copy).glob("_delta_log/*.json"))):
        os.utime(commit, (time.time() - 60 * order,) * 2)
    assert audited(copy, sample) == first_publish


@pytest.mark.in_ci
def test_at_the_end_of_the_horizon_of_a_table_that_had_been_quiet(copy, sample, first_publish):
    age(copy, QUIET_DAYS + AUDIT_DAYS)
    assert audited(copy, sample) == first_publish


@pytest.mark.in_ci
@pytest.mark.parametrize("lost", ["the right to travel", "its files", "its commit"])
def test_a_version_that_is_gone_is_named_and_the_last_publish_still_reads(copy, sample, monkeypatch, lost):
    age(copy, RETENTION_DAYS + 2)
    stored = support.delta_table(copy.settings.lake, TABLE)
    if lost == "its files":
        assert stored.vacuum(dry_run=False)
    elif lost == "its commit":
        stored.create_checkpoint()
        stored.cleanup_metadata()
    else:  # as in a catalog
        monkeypatch.setattr(copy.lake.engine, "prefers_parquet", False)
    with pytest.raises(audi.AudiError, match=f"Delta no longer keeps {TABLE} as run 1 published it; .*--recompute"):
        audited(copy, sample)
    assert by_id(records(copy.read(TABLE))) == by_id(support.rows_of(copy.settings.lake, TABLE))


@pytest.mark.system
def test_after_maintain_has_compacted_and_vacuumed_a_year_old_history(copy, sample, first_publish):
    age(copy, 365)
    leftover = folder(copy) / "part-of-a-killed-write.parquet"
    leftover.touch()
    os.utime(leftover, (time.time() - (RETENTION_DAYS + 1) * DAY_SECONDS,) * 2)
    table, latest = find_table(TABLE), by_id(support.rows_of(copy.settings.lake, TABLE))
    copy.lake.replace(table, copy.lake.read(table).repartition(24))
    weeks, scattered = len({row[WEEK] for row in latest}), len(copy.lake.read(table).inputFiles())

    done = records(copy.maintain("inventory", "ops.runs", "raw.pss_dealers"))

    assert [list(row.values()) for row in done] == [
        [TABLE, scattered, weeks],
        ["ops.runs", None, None],
        ["raw.pss_dealers", None, None],
    ]
    assert not leftover.exists()
    copy.lake.replace(table, copy.lake.read(table).repartition(4))
    few = len(copy.lake.read(table).inputFiles())
    assert list(copy.maintain("inventory").first()) == [TABLE, few, few]
    assert audited(copy, sample) == first_publish
    assert by_id(records(copy.read(TABLE))) == by_id(support.rows_of(copy.settings.lake, TABLE)) == latest
