"""What is wrong with the machine is named in one line. The disks here are small ones in a mount namespace."""

import shlex
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from audi.simulator import Market
from support import ROOT, assert_same_tables, audi, rows_of
from system.installs import call
from system.servers import HOST, free_port

pytestmark = pytest.mark.system

FULL = "error: a disk is full (No space left on device)"


@pytest.fixture(scope="module")
def landing(tmp_path_factory):
    folder = tmp_path_factory.mktemp("landing")
    Market(dealers=2, days=2).land(folder)
    return folder


@pytest.fixture(scope="module")
def expected(landing, tmp_path_factory):
    lake = tmp_path_factory.mktemp("expected")
    audi("run", "--landing", landing, "--lake", lake, "--engine", "sail")
    return lake


def complaint(done):
    """The last line of a command that failed, and printed nothing before it but its progress."""
    *before, last = (line for line in done.stderr.splitlines() if not line.startswith("Picked up JAVA_TOOL_OPTIONS"))
    assert (done.returncode, done.stdout) == (1, "")
    assert [line for line in before if not line.startswith((" ", "fetching ", "warning: "))] == [], done.stderr
    return last


def on_small_disk(folder, kilobytes, *command, **variables):
    """Runs the command with a small disk at `folder`/disk, and leaves a copy of what it wrote in `folder`/copy."""
    (folder / "disk").mkdir()
    script = f"mount -t tmpfs -o size={kilobytes}k tmpfs disk && {shlex.join(map(str, command))}"
    script += "; status=$?; cp -r disk copy; exit $status"
    return call("unshare", "--map-root-user", "--mount", "sh", "-c", script, cwd=folder, check=False, **variables)


@pytest.mark.parametrize(("engine", "kilobytes"), [("sail", 4), ("sail", 200), ("sail", 900), ("spark", 200)])
def test_a_disk_that_fills_is_named_and_the_next_run_recovers(landing, expected, tmp_path, engine, kilobytes):
    run = ("run", "--landing", landing, "--lake")
    done = on_small_disk(tmp_path, kilobytes, "audi", *run, "disk", "--engine", engine)
    assert complaint(done).startswith(FULL)
    audi(*run, tmp_path / "copy", "--engine", "sail")
    assert_same_tables(tmp_path / "copy", expected)
    assert [run["outcome"] for run in rows_of(tmp_path / "copy", "ops.runs")].count("published") == 1


@pytest.mark.parametrize("engine", ["sail", "spark"])
def test_a_full_temporary_folder_is_named(landing, tmp_path, engine):
    run = ("audi", "run", "--landing", landing, "--lake", "lake", "--engine", engine)
    line = complaint(on_small_disk(tmp_path, 16, *run, TMPDIR=tmp_path / "disk"))
    assert line.startswith(FULL) and str(tmp_path / "disk") in line


def test_no_network_is_named(tmp_path):
    closed = f"http://{HOST}:{free_port()}/"
    done = call("audi", "jars", check=False, AUDI_JARS=tmp_path, DEFAULT_ARTIFACT_REPOSITORY=closed)
    assert "no network reaches its Maven repository (java.net.ConnectException" in complaint(done)


def test_a_repository_that_lacks_delta_is_not_blamed_on_the_network(tmp_path):
    with ThreadingHTTPServer((HOST, 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        empty = f"http://{HOST}:{server.server_port}/"
        done = call("audi", "jars", check=False, AUDI_JARS=tmp_path, DEFAULT_ARTIFACT_REPOSITORY=empty)
        server.shutdown()
    assert "unresolved dependency: io.delta" in complaint(done)


def test_a_jvm_that_cannot_start_says_why(landing, tmp_path):
    run = ("audi", "run", "--landing", landing, "--lake", tmp_path)
    done = call(*run, check=False, SPARK_SUBMIT_OPTS="-XX:+UseG1GC")
    assert complaint(done) == "error: Spark did not start: Multiple garbage collectors selected"


def test_spark_submit_without_deltas_jars_is_told_to_pass_them(landing, tmp_path):
    job = (ROOT / "jobs/all_jobs.py", "--landing", landing, "--lake", "lake")
    done = call("spark-submit", *job, cwd=tmp_path, check=False)
    assert done.returncode == 1
    assert (
        done.stdout == 'error: spark-submit was not given Delta\'s JARs: put --jars "$(audi jars)" before the script\n'
    )
    assert "Exception" not in done.stderr
    assert not (tmp_path / "lake").exists()
