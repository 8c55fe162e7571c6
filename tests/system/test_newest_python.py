"""The install from a git URL on Python 3.15, which the checkout itself cannot use, since Sail has no build for it."""

import re

import pytest

from system.installs import assert_is_a_demo, call, installed

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def repository(source):
    git = ("git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com")
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "The package"]):
        call(*git, *words)
    return f"git+{source.as_uri()}"


@pytest.fixture(scope="module")
def python(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("newest")
    call("python3.15", "-m", "venv", folder, cwd=folder)  # out of the reach of .python-version
    pip_install(folder / "bin/python", f"audi-lakehouse[spark] @ {repository}")
    return folder / "bin/python"


def pip_install(python, requirement):
    said = call(python, "-m", "pip", "install", "--no-compile", requirement).stdout
    assert set(re.findall(r"Building wheel for (\S+)", said)) <= {"audi-lakehouse", "pyspark"}  # which are pure Python


def test_the_spark_extra_runs_the_demo_with_no_jar_cached(python, tmp_path):
    call("audi", "demo", python=python, cwd=tmp_path, AUDI_JARS=tmp_path / "jars")
    assert_is_a_demo(tmp_path / "out/demo")


def test_the_sail_extra_builds_nothing_and_asking_for_sail_gets_one_line(python, repository, tmp_path):
    pip_install(python, f"audi-lakehouse[sail] @ {repository}")
    assert "pysail" not in installed(python)
    done = call("audi", "demo", "--engine", "sail", python=python, cwd=tmp_path, check=False)
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (1, "", [])
    assert re.fullmatch(r"error: Sail has no build for Python 3\.15.*--engine spark.*\n", done.stderr)
