"""What a lake is given for the engine at hand."""

import gc

import pytest

import support
from audi.config.settings import Settings
from audi.engine.arrow import frame, records
from audi.lake.locating import lake_of


def test_rows_that_are_computed_once_do_not_read_their_source_again(spark, tmp_path):
    source = tmp_path / "numbers.json"
    source.write_text('{"n": 1}\n{"n": 2}\n')
    rows = support.open_lake(tmp_path / "lake").engine.computed_once(spark.read.schema("n int").json(str(source)))
    assert rows.count() == 2
    source.unlink()
    assert sorted(row["n"] for row in records(rows)) == [1, 2]


@pytest.mark.spark_only
def test_databricks_is_not_asked_to_keep_rows(spark, monkeypatch):
    lake, rows = lake_of(Settings(catalog="spark_catalog"), spark), frame(spark, "n int", [{"n": 1}])
    assert lake.engine.computed_once(rows) is not rows
    monkeypatch.setenv("DATABRICKS_RUNTIME_VERSION", "client.5")
    assert lake.engine.computed_once(rows) is rows


def test_a_connect_server_of_the_callers_is_not_asked_to_keep_rows(spark, tmp_path):
    rows = frame(spark, "n int", [{"n": 1}])
    is_connect = support.ENGINE == "sail"
    assert (lake_of(Settings(lake=tmp_path), spark).engine.computed_once(rows) is rows) == is_connect


@pytest.mark.many_runs
def test_on_sail_dropping_rows_that_were_computed_once_calls_no_server(spark, tmp_path, monkeypatch):
    """Garbage can be collected on a thread of the server, which would then wait for itself."""
    rows = support.open_lake(tmp_path).engine.computed_once(spark.range(3))
    assert rows.count() == 3
    asked = []
    monkeypatch.setattr(type(spark.client), "is_closed", property(lambda client: asked.append(client) or False))
    del rows
    gc.collect()
    assert asked == []
