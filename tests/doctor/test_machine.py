"""The machine, the folders and the executors."""

import subprocess
import sys
from contextlib import nullcontext

import pytest

import support
from audi.config.settings import load_settings
from audi.doctor import places
from audi.doctor.examining import examine
from audi.engine import jars, session

WITHOUT_PYSPARK = """
import sys

class Uninstalled:
    def find_spec(name, *_):
        if name == "pyspark":
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, Uninstalled)
from audi.cli import main
main()
"""


def found(parts, **settings):
    verdicts = examine(load_settings(engine=support.ENGINE, **settings), parts)
    return {verdict.subject: f"{verdict.state}: {verdict.detail}" for verdict in verdicts}


def test_missing_java_and_jars_are_named_and_nothing_is_fetched(tmp_path, monkeypatch):
    monkeypatch.setattr(session, "starts_java", lambda _: True)  # an earlier test may have left a session
    monkeypatch.setattr(jars, "require_java", jars.require_java.__wrapped__)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    monkeypatch.setenv("AUDI_JARS", str(tmp_path / "jars"))
    verdicts = found(["machine", "executors"])
    assert verdicts["python"].startswith("ok: 3.")
    assert verdicts["java"].startswith("fault: Spark needs Java 25")
    assert verdicts["jars"].endswith("`audi jars` fetches it")
    assert verdicts["executors"].startswith("skipped")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.system
def test_with_no_engine_installed_the_rest_is_still_checked(tmp_path):
    words = ["doctor", "machine", "folders", "--lake", "lake", "--landing", "landing"]
    done = subprocess.run([sys.executable, "-c", WITHOUT_PYSPARK, *words], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "error: at fault: engine\n")
    assert "lake can be written" in done.stdout
    assert list(tmp_path.iterdir()) == []


def test_a_folder_that_is_unnamed_or_cannot_be_made_is_a_fault(tmp_path):
    (tmp_path / "file").touch()
    verdicts = found(["folders"], lake=tmp_path / "file/lake")
    assert verdicts["lake"] == f"fault: {tmp_path}/file/lake: cannot write in {tmp_path}/file: Not a directory"
    assert verdicts["landing"].startswith("fault: no landing folder")


@pytest.mark.usefixtures("spark")
def test_the_executors_reach_folders_that_are_yet_to_be_made(tmp_path):
    verdicts = found(["executors"], lake=tmp_path / "lake", landing=tmp_path / "landing")
    assert verdicts["executors"].startswith("ok")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.system
@pytest.mark.usefixtures("spark")
def test_executors_that_see_another_disk_and_an_unknown_catalog_are_faults(tmp_path, monkeypatch):
    monkeypatch.setattr(places, "_passing_file", lambda folder: nullcontext(folder / "only on the driver"))
    verdicts = found(["executors"], catalog="absent", landing=tmp_path)
    assert verdicts["executors"].startswith(f"fault: {tmp_path}: an executor cannot read it")
    assert verdicts["catalog"].startswith("fault")


@pytest.mark.system
@pytest.mark.spark_only
def test_a_catalog_is_left_as_it_was(spark, tmp_path):
    before = spark.catalog.listDatabases()
    assert found(["executors"], catalog="spark_catalog", landing=tmp_path)["catalog"].startswith("ok")
    assert spark.catalog.listDatabases() == before
