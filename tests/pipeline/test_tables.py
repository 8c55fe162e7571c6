"""What every table of a lake promises to other readers."""

from dataclasses import replace
from datetime import date
from pathlib import Path
from urllib.parse import urlparse

import pytest

import support
from audi.alerts.surveying import HISTORY_CHECKS
from audi.engine.arrow import records
from audi.engine.engines import Engine
from audi.errors import AudiError
from audi.lake.delta import FORMAT_VERSION, PROPERTIES, Lake
from audi.lake.ledger import LOADS, RUNS, Ledger
from audi.lake.results import RESULTS, Result, results_of, save_results
from audi.tables import registry
from audi.tables.columns import Field
from audi.tables.declaration import JOBS, log_table
from support import delta_table, rows_of


@pytest.fixture(params=["folder", pytest.param("catalog", marks=pytest.mark.spark_only)])
def place(request, spark, tmp_path):
    """An empty lake, and the folder in which another reader finds its tables."""
    if request.param == "folder":
        return support.open_lake(tmp_path), tmp_path
    (tmp_path / "ops").symlink_to(Path(urlparse(spark.conf.get("spark.sql.warehouse.dir")).path, "ops.db"))
    return Lake(Engine(lambda: spark), "spark_catalog"), tmp_path


def test_tables_keep_their_comments_and_retention_and_lock_nobody_out(loaded):
    for table in [*registry.tables().values(), RUNS, LOADS, RESULTS]:
        stored = delta_table(loaded / "lake", table.name)
        assert (stored.protocol().min_reader_version, stored.protocol().min_writer_version) == (1, 2)
        assert stored.metadata().description == table.description
        assert [(f.name, f.metadata["comment"]) for f in stored.schema().fields] == [
            (field.name, field.description) for field in table.fields
        ]
        properties = stored.metadata().configuration
        assert properties["delta.logRetentionDuration"] == "interval 550 days"
        assert properties["delta.deletedFileRetentionDuration"] == "interval 550 days"
        assert properties["audi.formatVersion"] == "4"


def test_consolidated_tables_are_written_by_one_merge(loaded):
    for name in ("models", "features", "inventory", "dealers"):
        history = delta_table(loaded / "lake", f"consolidated.{name}").history()
        assert [commit["operation"] for commit in history] == ["MERGE", "CREATE TABLE"]


def test_the_ledger_names_each_tables_version_and_passing_checks_are_stored(market, loaded):
    [run] = rows_of(loaded / "lake", "ops.runs")
    assert (run["outcome"], run["as_of"]) == ("published", market.days[-1])
    assert dict(run["versions"]) == {name: delta_table(loaded / "lake", name).version() for name in registry.tables()}
    assert dict(run["row_counts"]) == {t.name: len(rows_of(loaded / "lake", t.name)) for t in registry.published()}
    results = rows_of(loaded / "lake", "ops.check_results")
    assert {row["check_name"] for row in results} == {*registry.checks(), *HISTORY_CHECKS, "unique_key", "row_loss"}


def test_a_merge_updates_only_the_rows_that_differ(spark, copy):
    lake, table = support.open_lake(copy / "lake"), registry.tables()["consolidated.dealers"]
    first, second, *_ = sorted(row["dealer_id"] for row in rows_of(copy / "lake", table.name))
    changed = lake.read(table, 1).where(f"dealer_id != '{first}'").drop("city")
    cities = lake.read(table, 1).selectExpr("dealer_id", f"if(dealer_id = '{second}', null, city) AS city")
    lake.merge(table, table.conform(changed.join(cities, "dealer_id")))
    metrics = next(delta_table(copy / "lake", table.name).history())["operationMetrics"]
    assert [int(metrics[f"numTargetRows{kind}"]) for kind in ("Inserted", "Updated", "Deleted")] == [0, 1, 1]


def test_a_table_gains_and_loses_columns_and_keeps_its_rows_and_versions(spark, place):
    code, day = Field("code", "string", "A code."), Field("day", "date", "A day.")
    old = replace(log_table("ops.example", "An example.", [code, Field("gone", "int", "?"), day]), partition_by="day")
    new = replace(old, fields=(Field("added", "array<string>", "New."), code, day))
    lake, folder = place
    lake.define(old)
    lake.replace(old, spark.sql("SELECT DATE '2026-03-01' AS day, 7 AS gone, 'A' AS code"))

    lake.define(new)
    lake.define(new)
    lake.replace(
        new, spark.sql("SELECT 'B' AS code, DATE '2026-03-02' AS day, array('x') AS added"), [date(2026, 3, 2)]
    )

    stored = delta_table(folder, new.name)
    assert (stored.version(), stored.metadata().partition_columns) == (3, ["day"])
    assert stored.metadata().configuration.items() >= PROPERTIES.items()
    assert [(f.name, f.metadata["comment"]) for f in stored.schema().fields] == [
        (f.name, f.description) for f in new.fields
    ]
    assert sorted((row["code"], row["added"]) for row in rows_of(folder, new.name)) == [("A", None), ("B", ["x"])]
    assert records(lake.read(new, 1)) == [{"code": "A", "gone": 7, "day": date(2026, 3, 1)}]


def test_a_run_replaces_its_own_results_and_no_other_runs(place):
    lake, passed, failed = place[0], Result("a", "a.table", False), Result("a", "a.table", False, 1, ["x"])
    other = Result("b", "a.table", True)
    for run_id, results in [(101, [failed]), (102, [failed, other]), (102, [passed])]:
        save_results(lake, run_id, results)
    assert [results_of(lake, run_id) for run_id in (101, 102, 103)] == [[failed], [passed, other], []]


def test_a_derived_history_gets_its_new_columns_empty(spark, place):
    new = replace(registry.tables()["transformed.catalog_features"], name="ops.history")
    old, (lake, folder) = replace(new, fields=new.fields[:2], description="Once."), place
    lake.define(old)
    lake.replace(old, spark.sql("SELECT DATE '2026-03-01' AS snapshot_date, 'a.json' AS file_name"))
    lake.define(new)
    stored = delta_table(folder, new.name)
    assert ([field.name for field in stored.schema().fields], rows_of(folder, new.name)) == (new.columns, [])
    assert (stored.metadata().description, stored.metadata().partition_columns) == (new.description, ["snapshot_date"])
    assert records(lake.read(new, 1).select("file_name")) == [{"file_name": "a.json"}]


def test_columns_are_written_by_name(spark, place):
    table = log_table("ops.names", "An example.", [Field("first", "string", "One."), Field("second", "string", "Two.")])
    lake, folder = place
    lake.define(table)
    lake.replace(table, spark.sql("SELECT '2' AS second, '1' AS first"))
    lake.renew(table)
    assert rows_of(folder, table.name) == [{"first": "1", "second": "2"}]
    assert lake.version(table) == 2


def test_a_lake_of_a_later_format_is_refused(spark, copy):
    ledger = Ledger(support.open_lake(copy / "lake"))
    ledger.runs[-1].format_version = FORMAT_VERSION + 1
    ledger.save_runs()
    with pytest.raises(AudiError, match="a later version of audi-lakehouse wrote this lake"):
        support.run(copy / "landing", copy / "lake")


def test_no_table_reads_one_of_a_later_job():
    tables = registry.tables()
    for table in tables.values():
        assert all(JOBS.index(tables[name].job) <= JOBS.index(table.job) for name in table.inputs), table.name


def test_only_day_by_day_work_reads_every_sighting():
    sightings = {"transformed.onegraph_inventory", "transformed.accessaudi_inventory"}
    assert all(t.upkeep == "by day" or t.folding for t in registry.tables().values() if sightings & set(t.inputs))
    assert not [check.name for check in registry.checks().values() if sightings & set(check.inputs)]
