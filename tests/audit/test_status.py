import json
import shlex

import pytest

import audi
import support
from audi.engine.arrow import records
from audi.errors import AudiError
from audi.pipeline import building, checking
from payloads import day

pytestmark = pytest.mark.many_runs


class Killed(BaseException):
    """No handler records it, as with a signal."""


@pytest.fixture(scope="module")
def findings(story):
    return records(story.status())


def section(findings, name, columns="item state is_ok"):
    return [tuple(row[column] for column in columns.split()) for row in findings if row["section"] == name]


def run_until(monkeypatch, lake, job, happening):
    """A run in which the jobs before `job` do nothing, and `job` does this."""
    monkeypatch.setattr(building, "build", lambda _, name: happening() if name == job else None)
    lake.run(day(12), reload_from=day(12))


def test_dark_dealers_are_named(findings):
    assert section(findings, "dealers", "item state day count") == [
        ("accessaudi 01A02", "silent", day(4), 1),
        ("accessaudi 01A03", "truncated", day(12), 1),
    ]


def test_each_feed_has_its_freshness(findings):
    feeds = {item: rest for item, *rest in section(findings, "feeds", "item state day")}
    assert feeds["onegraph_inventory"] == ["fresh", day(12)]
    assert feeds["pss_dealers"] == ["stale", day(1)]
    assert feeds["catalog_features"] == ["no records", None]


def test_quarantine_and_failing_checks_are_counted(findings):
    assert section(findings, "quarantine", "item state day count") == [("accessaudi_inventory", "new", day(12), 1)]
    assert ("vehicles_without_dealer", "failing", 30) in section(findings, "checks", "item state count")


def test_a_failed_run_shows_its_job_its_check_and_the_command_that_resumes_it(story_copy, monkeypatch, command):
    def block():
        raise checking.BlockedError(checking.Result("row_loss", "consolidated.inventory", True, 9, ["{}"]), "too few")

    with pytest.raises(AudiError):
        run_until(monkeypatch, story_copy, "consolidated", block)
    lines = [" ".join(line.split()) for line in command(story_copy, "status").splitlines()]
    assert any(line.startswith("! run 4 failed 2026-03-12 in the consolidated job: ") for line in lines)
    assert any(line.startswith("! row_loss blocked 9") for line in lines)
    assert any(line.startswith("! onegraph_inventory not yet published") for line in lines)
    assert shlex.split(lines[-1])[:8] == [
        "Resume",
        "with:",
        "audi",
        "run",
        "--from",
        "2026-03-12",
        "--to",
        "2026-03-12",
    ]
    with pytest.raises(AudiError, match="run 4 failed in the consolidated job and published nothing"):
        story_copy.read("inventory", run=4)


def test_a_first_run_that_is_going_differs_from_one_that_was_killed(story, tmp_path, monkeypatch, command):
    lake = audi.open_lake(tmp_path / "lake", landing=story.settings.landing, engine=support.ENGINE)

    def look_and_die():
        going = section(records(lake.status()), "runs")
        assert going == [("last publish", "none yet", False), ("run 1", "running", True)]
        with pytest.raises(AudiError, match="another process is writing"):  # looking left the lock held
            lake.maintain()
        raise Killed

    with pytest.raises(Killed):
        run_until(monkeypatch, lake, "raw", look_and_die)
    (tmp_path / "lake/.lock").unlink(missing_ok=True)
    shown = json.loads(command(lake, "status", "--json"))
    assert section(shown["findings"], "runs")[1:] == [("run 1", "killed", False), ("resume with", "command", False)]
    assert not shown["is_ok"]
    assert not (tmp_path / "lake/.lock").exists()
    with pytest.raises(AudiError, match="no run has published yet"):
        lake.read("inventory")


def test_a_run_between_its_jobs_names_the_next(story, tmp_path, monkeypatch):
    monkeypatch.setattr(building, "build", lambda *_: None)
    support.run(story.settings.landing, tmp_path, jobs=["raw"])
    found = records(audi.open_lake(tmp_path, engine=support.ENGINE).status())
    _, (state, detail), _ = section(found, "runs", "state detail")
    assert state == "stopped"
    assert "the transformed job has not begun" in detail


def test_maintain_on_an_engine_without_vacuum_names_the_one_to_use(story):
    with pytest.raises(AudiError, match="--engine spark"):
        story.maintain()
