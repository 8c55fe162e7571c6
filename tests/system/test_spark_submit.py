"""The scripts in jobs/ under a real spark-submit, on one machine and on a cluster, against `audi run`."""

import pytest

from audi.engine.tuning import ONE_MACHINE
from audi.simulator import Market
from audi.tables.declaration import JOBS
from support import ROOT, assert_same_tables, contents
from system.installs import call
from system.servers import SUBMIT_DRIVER, as_flags, standalone_cluster

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    landing = tmp_path_factory.mktemp("landing") / "données du jour"
    Market(dealers=4, days=12, seed=3).land(landing)
    return "--conf", ROOT / "conf" / "local.yml", "--landing", landing


@pytest.fixture(scope="module")
def expected(inputs, tmp_path_factory):
    lake = tmp_path_factory.mktemp("expected")
    call("audi", "run", *inputs, "--lake", lake, "--engine", "sail")  # test_engines.py holds the two engines equal
    tables = contents(lake)
    assert tables["consolidated.inventory"] and tables["output.synthetic_candidates"]
    return tables


def jars(*flags):
    return call("audi", "jars", *flags).stdout.strip()


def test_the_jobs_in_order_give_the_tables_of_audi_run(inputs, expected, tmp_path):
    lake = tmp_path / "le lac é"
    for job in JOBS:
        # Both ways to find Delta, in one run.
        delta = ("--packages", jars("--package")) if job in ("raw", "consolidated") else ("--jars", jars())
        call("spark-submit", *SUBMIT_DRIVER, *delta, ROOT / "jobs" / f"{job}.py", *inputs, "--lake", lake, cwd=tmp_path)
    assert_same_tables(lake, expected)


def test_two_executor_processes_give_the_same_tables(inputs, expected, tmp_path):
    two_executors = {
        "spark.executor.cores": 1,
        "spark.executor.memory": "1500m",
        "spark.executor.extraJavaOptions": "-Duser.timezone=UTC",
        "spark.scheduler.minRegisteredResourcesRatio": 1,
        "spark.cores.max": 2,
        "spark.locality.wait": 0,
    }
    with standalone_cluster(tmp_path) as master:
        spark = ["--master", master, *SUBMIT_DRIVER, "--jars", jars(), *as_flags(ONE_MACHINE | two_executors)]
        call("spark-submit", *spark, ROOT / "jobs" / "all_jobs.py", *inputs, "--lake", "lake", cwd=tmp_path)
    assert_same_tables(tmp_path / "lake", expected)
    assert ["Finished task" in log.read_text() for log in tmp_path.glob("work/*/*/stderr")] == [True, True]


def test_a_job_out_of_order_fails_with_one_message(tmp_path):
    job = (ROOT / "jobs" / "models.py", "--lake", tmp_path)
    done = call("spark-submit", "--jars", jars(), *job, cwd=tmp_path, check=False)
    assert done.returncode
    assert "no run has begun here; start with the raw job" in done.stdout
    assert "Traceback" not in done.stdout + done.stderr
