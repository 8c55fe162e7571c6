"""databricks.yml, checked with no workspace. tests/system/test_workflows.py runs its tasks."""

import re
import runpy
import sys
import tomllib
from datetime import date

import pytest
import typer
from databricks.bundles.jobs import Job

from audi import cli
from audi.cli import task as entry
from audi.config.settings import load_settings
from audi.errors import AudiError
from audi.tables.declaration import JOBS
from support import ROOT
from system.bundle import BUNDLE, tasks_of_run, workflows

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
TODAY = date(2026, 10, 31)
BACKFILL = {"from": "2026-01-01", "to": "2026-06-30"}


@pytest.fixture(params=["dev", "prod"])
def deployed(request):
    return workflows(request.param)


@pytest.fixture
def parsed(monkeypatch):
    """The flags that the entry point makes of a task's arguments. The command itself is not run."""
    group, calls = typer.main.get_command(cli.app), []
    for command in group.commands.values():
        command.callback = lambda **flags: calls.append(flags)
    monkeypatch.setattr(cli, "app", group.main)

    def parse(task):
        monkeypatch.setattr(sys, "argv", ["audi_lakehouse", *task["python_wheel_task"]["parameters"]])
        entry.main()
        return calls.pop()

    return parse


def test_databricks_own_model_accepts_each_workflow(deployed):
    assert [Job.from_dict(job).name for job in deployed.values()] == [job["name"] for job in deployed.values()]


def test_only_aliases_are_merged():
    """PyYAML also merges a mapping written in place, which the Databricks CLI refuses."""
    assert set(re.findall(r"<<:\s*(.)", (ROOT / "databricks.yml").read_text())) == {"*"}


def test_the_daily_workflow_is_a_chain_of_fetch_every_job_and_the_check(deployed):
    tasks = list(tasks_of_run(deployed, "daily", TODAY))
    assert [task["task_key"] for task in tasks] == ["fetch", *JOBS, "check"]
    assert [task["depends_on"] for task in tasks[1:]] == [[{"task_key": task["task_key"]}] for task in tasks[:-1]]


def test_only_a_failed_fetch_lets_the_run_go_on_and_it_is_reported(deployed):
    fetch, *jobs = tasks_of_run(deployed, "daily", TODAY)
    assert {job["task_key"]: job["run_if"] for job in jobs if "run_if" in job} == {"raw": "ALL_DONE"}
    assert fetch["email_notifications"]["on_failure"]


def test_the_schedule_is_daily_in_quartz_spelling(deployed):
    second, minute, hour, *days = deployed["daily"]["schedule"]["quartz_cron_expression"].split()
    assert days == ["*", "*", "?"]
    assert int(second) < 60 and int(minute) < 60 and int(hour) < 24


def test_one_queue_holds_every_run(deployed):
    writers = [name for name, job in deployed.items() if any("run_job_task" not in task for task in job["tasks"])]
    assert writers == ["daily", "maintain"]
    for job in deployed.values():
        assert (job["max_concurrent_runs"], job["queue"]) == (1, {"enabled": True})
        assert job["timeout_seconds"] and job["email_notifications"]["on_failure"]


def test_maintain_is_monthly_and_never_meets_the_daily_run(deployed, parsed):
    def hours(name):
        start = int(deployed[name]["schedule"]["quartz_cron_expression"].split()[2])
        return {hour % 24 for hour in range(start, start + deployed[name]["timeout_seconds"] // 3600)}

    assert deployed["maintain"]["schedule"]["quartz_cron_expression"].split()[3:] == ["1", "*", "?"]
    assert not hours("daily") & hours("maintain")
    [task] = tasks_of_run(deployed, "maintain", TODAY)
    assert task["python_wheel_task"]["parameters"][0] == "maintain"
    assert parsed(task)["catalog"] == parsed(deployed["daily"]["tasks"][-2])["catalog"]


def test_each_task_runs_the_wheel_on_serverless_with_retries_and_a_time_out(deployed):
    jobs = deployed["daily"], deployed["maintain"]
    for specs, task in [(job["environments"], task) for job in jobs for task in job["tasks"]]:
        environments = {each["environment_key"]: each["spec"] for each in specs}
        wheel = task["python_wheel_task"]
        assert wheel["package_name"] == PROJECT["name"].replace("-", "_")
        assert PROJECT["scripts"][wheel["entry_point"]] == f"{entry.__name__}:main"
        wanted = ["./dist/*.whl", *PROJECT["optional-dependencies"]["bigquery"]]
        assert environments[task["environment_key"]]["dependencies"] == wanted
        assert task["timeout_seconds"]
        assert bool(task["max_retries"]) == (task["task_key"] != "check")


@pytest.mark.parametrize(
    ("workflow", "parameters", "days"),
    [("daily", {}, (str(TODAY), None, None)), ("backfill", BACKFILL, (None, *BACKFILL.values()))],
)
def test_each_task_gets_its_job_its_places_and_its_days(deployed, parsed, workflow, parameters, days):
    fetch, *jobs, check = map(parsed, tasks_of_run(deployed, workflow, TODAY, parameters))
    assert [job["job"] for job in jobs] == list(JOBS)
    assert (jobs[0]["date"], jobs[0]["first"], jobs[0]["last"]) == days
    assert (fetch["first"], fetch["last"]) == days[1:]
    assert (check["check"], check["date"]) == (True, days[0] or days[2])
    (catalog,) = {job["catalog"] for job in (*jobs, check)}
    assert str(fetch["landing"]) == str(jobs[0]["landing"]) == f"/Volumes/{catalog}/landing/feeds"
    (conf,) = {flags["conf"] for flags in (fetch, *jobs, check)}
    assert load_settings(conf).rules.resolve() == ROOT.resolve() / "rules"


def test_the_targets_share_no_catalog():
    assert len({target["variables"]["catalog"] for target in BUNDLE["targets"].values()}) == len(BUNDLE["targets"])


@pytest.mark.parametrize("conf", sorted((ROOT / "conf").iterdir()), ids=lambda conf: conf.name)
def test_each_settings_file_is_valid_and_its_rules_are_deployed(conf):
    assert load_settings(conf).rules.resolve().name in BUNDLE["sync"]["paths"]


def test_the_entry_point_returns_on_success(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["audi_lakehouse", "rules", f"--rules={ROOT / 'rules'}", "--catalog="])
    assert entry.main() is None
    assert "valid" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("argument", "message"),
    [("--job=rwa", "did you mean raw"), ("--no-such-flag", "No such option"), ("--conf=absent.yml", "absent.yml")],
)
def test_the_entry_point_raises_on_failure(monkeypatch, argument, message):
    monkeypatch.setattr(sys, "argv", ["audi_lakehouse", "run", argument])
    with pytest.raises(Exception, match=message):  # which SystemExit is not
        entry.main()


def test_the_entry_point_raises_when_a_command_is_interrupted(monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(cli.options, "settings_from", interrupt)
    monkeypatch.setattr(sys, "argv", ["audi_lakehouse", "run"])
    with pytest.raises(AudiError, match="status 130"):
        entry.main()


def test_each_job_has_a_script_that_runs_it(monkeypatch):
    started = {}
    for script in (ROOT / "jobs").glob("*.py"):
        monkeypatch.setattr(sys, "argv", [script.name, "--lake", "here"])
        monkeypatch.setattr(cli, "main", lambda script=script: started.update({script.stem: sys.argv[1:]}))
        runpy.run_path(str(script), run_name="__main__")
    wanted = {job: ["run", "--job", job, "--lake", "here"] for job in JOBS}
    assert started == wanted | {"all_jobs": ["run", "--lake", "here"]}
