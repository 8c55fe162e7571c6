import csv
from datetime import date
from decimal import Decimal

import pytest
from pyarrow import parquet

from audi.audit import export as exporting
from audi.audit.export import export
from audi.engine.arrow import frame
from audi.errors import AudiError

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "\n=1"]
PLAIN = ["a=b", 'say "hi", twice', "two\nlines", "Española", "010"]
ROW = {"price": Decimal("-1.50"), "day": date(2026, 3, 1), "codes": ["=A", "B"], "trim": "", "nothing": None}


@pytest.fixture(scope="module")
def rows(spark):
    ddl = "text string, price decimal(12,2), day date, codes array<string>, trim string, nothing string"
    return frame(spark, ddl, [{"text": text, **ROW} for text in FORMULAS + PLAIN])


def test_csv_keeps_text_from_running_and_numbers_as_numbers(rows, tmp_path):
    export(rows, tmp_path / "out.CSV")
    with (tmp_path / "out.CSV").open(newline="", encoding="utf-8") as file:
        read = list(csv.DictReader(file))
    assert sorted(row["text"] for row in read) == sorted([f"'{text}" for text in FORMULAS] + PLAIN)
    assert '"010",-1.50,2026-03-01,"[""=A"",""B""]","",\n' in (tmp_path / "out.CSV").read_text(encoding="utf-8")


def test_a_column_that_is_no_text_is_refused_by_csv(spark, tmp_path):
    with pytest.raises(AudiError, match="cannot hold one of the columns"):
        export(spark.sql("SELECT X'ff' AS bytes"), tmp_path / "out.csv")


def test_parquet_is_exact(rows, tmp_path):
    export(rows, tmp_path / "out.parquet")
    assert {"text": "=1+1", **ROW} in parquet.read_table(tmp_path / "out.parquet").to_pylist()


def test_a_file_is_replaced_only_when_asked_and_only_whole(rows, tmp_path, monkeypatch):
    def fill_the_disk(_, path):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    target = tmp_path / "out.csv"
    target.write_text("mine")
    with pytest.raises(AudiError, match="already exists; add --overwrite"):
        export(rows, target)
    with monkeypatch.context() as patch, pytest.raises(AudiError, match=r"out\.csv: cannot be written: No space"):
        patch.setitem(exporting.WRITERS, ".csv", fill_the_disk)
        export(rows, target, overwrite=True)
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(target, "mine")]
    export(rows.limit(0), target, overwrite=True)
    assert target.read_text() == '"text","price","day","codes","trim","nothing"\n'


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("out.xlsx", r"name a \.csv or \.parquet file"),
        ("no/out.csv", "does not exist"),
        ("out.csv", "13 rows are more"),
    ],
)
def test_an_export_that_cannot_work_is_refused(rows, tmp_path, monkeypatch, name, message):
    monkeypatch.setattr(exporting, "MAX_ROWS", 12)
    with pytest.raises(AudiError, match=message):
        export(rows, tmp_path / name)
    assert not list(tmp_path.iterdir())
