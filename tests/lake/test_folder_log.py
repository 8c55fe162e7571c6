"""Tables in a folder, whose log the deltalake library keeps. The engine's own Delta reader is the judge."""

from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from random import Random

import pytest
from deltalake import TableFeatures
from pyarrow import parquet

import support
from audi.engine.arrow import frame, records
from audi.engine.checkpoint_hints import HINT
from audi.errors import AudiError
from audi.tables.columns import Field
from audi.tables.declaration import log_table

DAYS = [date(2026, 3, 1) + timedelta(number) for number in range(4)]
TABLE = replace(
    log_table("ops.example", "An example.", ["snapshot_date", Field("n", "int", "N.")]), partition_by="snapshot_date"
)


def write(lake, rows, *more):
    lake.replace(TABLE, frame(lake.spark, TABLE.ddl, [{"snapshot_date": day, "n": n} for day, n in rows]), *more)


def pairs(rows):
    return sorted((row["snapshot_date"], row["n"]) for row in records(rows))


def by_delta(lake, version):
    folder = lake.engine.way_to(lake.place) / "ops/example"
    return pairs(lake.spark.read.format("delta").option("versionAsOf", version).load(str(folder)))


@pytest.fixture
def lake(spark, tmp_path):
    lake = support.open_lake(tmp_path / "l\N{LATIN SMALL LETTER A WITH GRAVE} 100% #1")
    lake.place.mkdir()
    lake.ensure(TABLE)
    return lake


def test_any_writes_across_a_checkpoint_leave_every_version_as_it_was(lake):
    random, versions = Random(1), [[]]
    for _ in range(11):
        on = random.choice([None, *([random.sample(DAYS, 2)] * 3)])
        new = [(random.choice(on or DAYS), random.randrange(9)) for _ in range(random.randrange(4))]
        write(lake, new, on)
        versions.append(sorted(new + [row for row in versions[-1] if on and row[0] not in on]))
        assert lake.count(TABLE, DAYS[:2]) == sum(day in DAYS[:2] for day, _ in versions[-1])
    folder = lake.place / "ops/example"
    assert ([path.name[:20] for path in folder.rglob("*checkpoint*")], (folder / HINT).exists()) == (
        [f"{5:020}"],
        False,
    )
    for version in (4, 11):
        assert pairs(lake.read(TABLE, version)) == by_delta(lake, version) == versions[version]


def test_tables_that_commit_together_checkpoint_by_turns(lake):
    tables = [replace(TABLE, name=f"ops.{name}", partition_by=None) for name in ("looks", "loads", "runs")]
    for table in tables:
        for n in range(10):
            lake.save_rows(table, [{"n": n}])
    checkpoints = [path.name for path in lake.place.rglob("*.checkpoint.parquet")]
    assert len(checkpoints) == len(set(checkpoints)) == 3


def test_rows_that_are_refused_and_those_that_a_kill_left_take_no_room(lake):
    def refuse(rows):
        raise ValueError(pairs(rows))

    (left := lake.place / "ops/example/staging-of-a-killed-run").mkdir()
    (left / "half.parquet").touch()
    with pytest.raises(ValueError, match=r"3, 1\), 7"):
        write(lake, [(DAYS[0], 7)], None, refuse)
    assert [path.name for path in (lake.place / "ops/example").iterdir()] == ["_delta_log"]
    assert lake.version(TABLE) == 0


def test_a_hint_that_another_program_left_loses_no_commit(lake):
    (lake.place / "ops/example" / HINT).touch()
    write(lake, [(DAYS[0], 7)])
    assert by_delta(lake, 1) == [(DAYS[0], 7)]


def test_a_writer_sees_what_the_engine_commits_between_its_own_writes(lake):
    keyed = replace(TABLE, key=("n",))
    with lake.writing():
        write(lake, [(DAYS[0], 7)])
        lake.merge(keyed, frame(lake.spark, TABLE.ddl, [{"snapshot_date": DAYS[1], "n": n} for n in (8, 9)]))
        assert lake.count(TABLE) == 2
        write(lake, [(DAYS[2], 1)])
    assert by_delta(lake, 3) == [(DAYS[2], 1)]


def test_each_file_holds_its_rows_in_the_declared_order(lake):
    numbers = Random(1).sample(range(500), 500)
    rows = frame(lake.spark, TABLE.ddl, [{"snapshot_date": DAYS[n % 2], "n": n} for n in numbers]).coalesce(1)
    lake.replace(replace(TABLE, sorted_by=("n",)), rows)
    files = sorted(lake.place.glob("ops/example/snapshot_date=*/*.parquet"))
    stored = [parquet.ParquetFile(file).read()["n"].to_pylist() for file in files]
    assert stored == [list(range(0, 500, 2)), list(range(1, 500, 2))]


def test_replacing_no_days_keeps_every_row(lake):
    write(lake, [(DAYS[0], 7)])
    write(lake, [], [])
    assert pairs(lake.read(TABLE)) == [(DAYS[0], 7)]


def test_a_table_with_a_later_feature_is_vetted_and_written_by_spark_and_refused_by_sail(lake):
    write(lake, [(DAYS[0], 7)])
    support.delta_table(lake.place, TABLE.name).alter.add_feature(TableFeatures.DeletionVectors, True)
    if support.ENGINE == "sail":
        with pytest.raises(AudiError, match=r"gave ops\.example a Delta feature; use --engine spark"):
            write(lake, [(DAYS[0], 8)])
        assert lake.version(TABLE) == 2
    else:
        seen = []
        write(lake, [(DAYS[0], 8)], None, lambda rows: seen.extend(pairs(rows)))
        assert seen == by_delta(lake, 3) == [(DAYS[0], 8)]


def test_an_engine_that_writes_to_another_disk_empties_nothing(lake, monkeypatch):
    write(lake, [(DAYS[0], 7)])
    monkeypatch.setattr(type(lake.read(TABLE).write), "parquet", lambda *_, **__: None)
    with pytest.raises(AudiError, match="the engine sees another folder"):
        write(lake, [(DAYS[0], 8)])
    assert pairs(lake.read(TABLE)) == [(DAYS[0], 7)]


@pytest.mark.spark_only
def test_a_folder_whose_name_looks_like_a_pattern_is_no_pattern(spark, tmp_path):
    lake, seen = support.open_lake(tmp_path / "lake [1]"), []
    lake.ensure(TABLE)
    write(lake, [(DAYS[0], 7)], None, lambda rows: seen.extend(pairs(rows)))
    assert seen == pairs(lake.read(TABLE)) == [(DAYS[0], 7)]


@pytest.mark.spark_only
@pytest.mark.system
def test_rows_that_another_program_deleted_by_a_vector_stay_deleted(spark, tmp_path, request):
    skipping = "spark.databricks.delta.stats.skipping"  # Delta reads such vectors only with it
    request.addfinalizer(partial(spark.conf.set, skipping, spark.conf.get(skipping)))
    spark.conf.set(skipping, "true")
    lake, name = support.open_lake(tmp_path), f"delta.`{tmp_path}/ops/example`"
    lake.ensure(TABLE)
    write(lake, [(DAYS[0], number) for number in range(20)])
    spark.sql(f"ALTER TABLE {name} SET TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')")
    spark.sql(f"DELETE FROM {name} WHERE n > 0")
    write(lake, [(DAYS[1], 5)], [DAYS[1]])
    assert (pairs(lake.read(TABLE)), lake.count(TABLE)) == ([(DAYS[0], 0), (DAYS[1], 5)], 2)
