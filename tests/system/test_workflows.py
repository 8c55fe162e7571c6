"""The bundle's workflows, replayed task by task as serverless would run them.

Each task is a process of its own, in an environment that holds the wheel and Spark's Connect client, which has no
JVM. It names its tables by catalog, on a Spark Connect server with Delta.
"""

import json
import shutil
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import pytest
import yaml

from audi.config.days import today
from audi.lake.delta import PROPERTIES
from audi.lake.ledger import LOADS, RUNS
from audi.simulator import Market
from audi.simulator.server import CLIENT_ID, Server
from audi.tables import registry
from sources.bigquery_server import BigQueryServer
from support import ROOT, assert_same_tables, audi, delta_table, rows_of
from system import bundle
from system.installs import call, install, installed
from system.servers import connect_server

pytestmark = pytest.mark.system

LAUNCHER = Path(__file__).with_name("launcher.py")


@dataclass(frozen=True)
class Workspace:
    folder: Path
    python: Path
    market: Market
    variables: dict

    def tasks(self, workflow, parameters=None):
        landing = self.folder / "landing"
        deployed = bundle.workflows("prod", self.folder / "files", catalog="spark_catalog", landing=landing)
        return list(bundle.tasks_of_run(deployed, workflow, self.market.days[-1], parameters))

    def launch(self, task, check=True, **variables):
        wheel = task["python_wheel_task"]
        command = [self.python, LAUNCHER, wheel["package_name"], wheel["entry_point"], *wheel["parameters"]]
        return call(*command, python=self.python, cwd=self.folder, check=check, **self.variables | variables)


@pytest.fixture(scope="module")
def serverless(wheel, tmp_path_factory):
    (environment,) = bundle.workflows("prod")["daily"]["environments"]
    wanted = [wheel if name.endswith(".whl") else name for name in environment["spec"]["dependencies"]]
    return install(tmp_path_factory.mktemp("serverless"), *wanted, f"pyspark-client=={version('pyspark')}", "pandas<3")


@pytest.fixture(scope="module")
def workspace(serverless, tmp_path_factory):
    folder, market = tmp_path_factory.mktemp("workspace"), Market(dealers=4, days=4, last_day=today())
    for path in bundle.BUNDLE["sync"]["paths"]:
        shutil.copytree(ROOT / path, folder / "files" / path)
    with Server(market) as feeds, BigQueryServer() as bigquery, connect_server(folder, serverless) as address:
        for day in market.days:
            for table, rows in (market.portal_tables(day) | {"product_models": market.product_rows(day)}).items():
                if rows:
                    bigquery.insert(table, [json.loads(row) for row in rows])
        conf = folder / "files" / "conf" / "prod.yml"
        settings = yaml.safe_load(conf.read_text())
        settings["sources"] |= feeds.sources | {"bigquery_url": bigquery.url}
        settings["sources"] |= {"requests_per_second": 0, "backoff_seconds": 0}
        conf.write_text(yaml.safe_dump(settings))
        variables = {
            "DATABRICKS_RUNTIME_VERSION": "client.5",
            "SPARK_REMOTE": address,
            "AUDI_PSS_CLIENT_ID": CLIENT_ID,
            "AUDI_BIGQUERY_KEY": bigquery.key,
            "no_proxy": "*",
        }
        yield Workspace(folder, serverless, market, variables)


@pytest.fixture(scope="module")
def lake(workspace):
    """The catalog after a backfill and then a daily run, laid out as a local lake."""
    days = workspace.market.days
    for task in workspace.tasks("backfill", {"from": days[0], "to": days[-2]}) + workspace.tasks("daily"):
        workspace.launch(task)
    lake = workspace.folder / "lake"
    lake.mkdir()
    for schema in (workspace.folder / "warehouse").glob("*.db"):
        (lake / schema.stem).symlink_to(schema)
    return lake


def test_the_wheel_brings_no_spark_of_its_own(serverless):
    assert {"audi-lakehouse", "pyspark", "delta-spark", "pysail"} & installed(serverless) == {"audi-lakehouse"}


def test_the_workflows_give_the_tables_of_one_local_run(workspace, lake, tmp_path):
    """The daily run wrote only its own day, so this also shows that replacing a day keeps the others."""
    audi(
        "run", "--landing", workspace.folder / "landing", "--lake", tmp_path, "--rules", ROOT / "rules", "--engine=sail"
    )
    assert_same_tables(lake, tmp_path)
    assert rows_of(lake, "output.synthetic_candidates")


def test_each_workflow_is_one_published_run_of_its_own_days(workspace, lake):
    *earlier, last = workspace.market.days
    runs = {run["run_id"]: (run["outcome"], run["as_of"]) for run in rows_of(lake, RUNS.name)}
    assert runs == {1: ("published", earlier[-1]), 2: ("published", last)}
    loads = {(load["run_id"], load["snapshot_date"]) for load in rows_of(lake, LOADS.name)}
    assert loads == {(1, day) for day in earlier} | {(2, last)}
    assert len({load["feed"] for load in rows_of(lake, LOADS.name)}) == 6


def test_the_ledger_holds_the_catalogs_versions(lake):
    latest = max(rows_of(lake, RUNS.name), key=lambda run: run["run_id"])
    assert dict(latest["versions"]) == {name: delta_table(lake, name).version() for name in registry.tables()}


def test_writing_by_name_keeps_comments_properties_and_partitions(lake):
    for table in (*registry.tables().values(), RUNS, LOADS):
        written = delta_table(lake, table.name)
        assert written.metadata().description == table.description
        assert written.metadata().configuration.items() >= PROPERTIES.items()
        assert written.metadata().partition_columns == ([table.partition_by] if table.partition_by else [])
        assert [f.metadata["comment"] for f in written.schema().fields] == [f.description for f in table.fields]


def test_a_backfill_with_no_first_day_raises(workspace):
    for task in workspace.tasks("backfill")[:2]:
        done = workspace.launch(task, check=False)
        assert done.returncode
        assert done.stderr.splitlines()[-1].startswith("audi.errors.AudiError: 'YYYY-MM-DD' is not a date")


def test_a_lost_feed_raises(workspace):
    done = workspace.launch(workspace.tasks("daily")[0], check=False, AUDI_BIGQUERY_KEY="{}")
    assert done.returncode
    assert done.stderr.splitlines()[-1].startswith("audi.errors.AudiError: could not land all of accessaudi_inventory")
