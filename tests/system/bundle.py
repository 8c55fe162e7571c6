"""databricks.yml as a workspace would see it: variables filled in, then each run's tasks and their arguments."""

import re
from graphlib import TopologicalSorter

import yaml

from support import ROOT

BUNDLE = yaml.safe_load((ROOT / "databricks.yml").read_text())
JOB_IDS = {name: number for number, name in enumerate(BUNDLE["resources"]["jobs"], 1)}


def workflows(target, files=ROOT, **variables):
    """The workflows that deploying gives, by name. A reference to nothing is a KeyError."""
    defaults = {name: variable["default"] for name, variable in BUNDLE["variables"].items() if "default" in variable}
    chosen = defaults | BUNDLE["targets"][target]["variables"] | variables
    assert chosen.keys() == BUNDLE["variables"].keys()
    known = {
        "bundle.target": target,
        "workspace.file_path": files,
        "workspace.current_user.userName": "someone@example.com",
        **{f"var.{name}": value for name, value in chosen.items()},
        **{f"resources.jobs.{name}.id": number for name, number in JOB_IDS.items()},
    }
    return _filled(BUNDLE["resources"]["jobs"], r"\$\{(.*?)\}", known)


def tasks_of_run(deployed, workflow, today, parameters=None):
    """The wheel tasks of one run, in dependency order, with those of any workflow that it starts."""
    job, reference = deployed[workflow], r"\{\{(.*?)\}\}"
    values = {parameter["name"]: parameter["default"] for parameter in job.get("parameters", [])}
    assert (parameters or {}).keys() <= values.keys()
    values = _filled(values, reference, {"job.trigger.time.iso_date": today}) | (parameters or {})
    known = {f"job.parameters.{name}": value for name, value in values.items()}
    tasks = {task["task_key"]: _filled(task, reference, known) for task in job["tasks"]}
    needs = {key: [earlier["task_key"] for earlier in task.get("depends_on", [])] for key, task in tasks.items()}
    for key in TopologicalSorter(needs).static_order():
        if started := tasks[key].get("run_job_task"):
            (name,) = (name for name, number in JOB_IDS.items() if number == int(started["job_id"]))
            yield from tasks_of_run(deployed, name, today, started["job_parameters"])
        else:
            yield tasks[key]


def _filled(value, reference, known):
    if isinstance(value, dict):
        return {name: _filled(item, reference, known) for name, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, reference, known) for item in value]
    if isinstance(value, str):
        return re.sub(reference, lambda found: _filled(str(known[found[1]]), reference, known), value)
    return value
