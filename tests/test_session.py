"""What a lake is given for the engine at hand."""

import pytest

import support
from audi.frames import frame, records
from audi.session import lake_of
from audi.settings import Settings


def test_rows_that_are_computed_once_do_not_read_their_source_again(spark, tmp_path):
    source = tmp_path / "numbers.json"
    source.write_text('{"n": 1}\n{"n": 2}\n')
    rows = support.open_lake(tmp_path / "lake").computed_once(spark.read.schema("n int").json(str(source)))
    assert rows.count() == 2
    source.unlink()
    assert sorted(row["n"] for row in records(rows)) == [1, 2]


@pytest.mark.spark_only
def test_databricks_is_not_asked_to_keep_rows(spark, monkeypatch):
    lake, rows = lake_of(Settings(catalog="spark_catalog"), spark), frame(spark, "n int", [{"n": 1}])
    assert lake.computed_once(rows) is not rows
    monkeypatch.setenv("DATABRICKS_RUNTIME_VERSION", "client.5")
    assert lake.computed_once(rows) is rows


def test_a_connect_server_of_the_callers_is_not_asked_to_keep_rows(spark, tmp_path):
    rows = frame(spark, "n int", [{"n": 1}])
    is_connect = support.ENGINE == "sail"
    assert (lake_of(Settings(lake=tmp_path), spark).computed_once(rows) is rows) == is_connect
