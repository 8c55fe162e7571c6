import json
import shlex
import shutil

import pytest

import audi
import support
from audi.alerts.runs import last_publish
from audi.engine.arrow import records
from audi.errors import AudiError
from audi.lake.ledger import Ledger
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
        ("onegraph 01A01", "cleared", day(6), 2),
    ]


def test_each_feed_has_its_freshness(findings):
    feeds = {item: rest for item, *rest in section(findings, "feeds", "item state day")}
    assert feeds["onegraph_inventory"] == ["fresh", day(12)]
    assert feeds["pss_dealers"] == ["stale", day(1)]
    assert feeds["catalog_features"] == ["no records", None]


def test_quarantine_and_failing_checks_are_counted(findings):
    assert section(findings, "quarantine", "item state day count") == [("accessaudi_inventory", "new", day(12), 1)]
    assert ("vehicles_without_dealer", "failing", 30) in section(findings, "checks", "item state count")


def test_each_finding_has_a_trend_against_the_publish_before(findings):
    trends = {(row["check_name"], row["subject"]): (row["trend"], row["since"]) for row in findings}
    assert trends["stale_feeds", "pss_dealers"] == ("ongoing", day(6))
    assert trends["dark_dealers", "accessaudi 01A03"] == ("new", day(12))
    assert trends["incomplete_searches", ""] == ("cleared", day(6))


def test_check_fails_with_each_page_until_it_is_acknowledged(story, command, tmp_path):
    conf = tmp_path / "conf.yml"
    with pytest.raises(AudiError, match="stale_feeds: pss_dealers: its last day in use is 2026-03-01") as raised:
        command(story, "status", "--check", "--date", day(12))
    paging = {line.split(":")[0].strip() for line in str(raised.value).splitlines()[1:]}
    conf.write_text(
        json.dumps({"acknowledged": [{"check": c, "reason": "known", "until": str(day(12))} for c in paging]})
    )
    printed = command(story, "status", "--check", "--date", day(12), "--conf", conf)
    assert "until 2026-03-12: known]" in printed and printed.endswith("Nothing needs a person.\n")
    with pytest.raises(AudiError, match="stale_feeds"):
        command(story, "status", "--check", "--date", day(13), "--conf", conf)


def test_a_second_day_without_a_daily_feed_pages(story):
    ledger = Ledger(story.lake)
    found = [last_publish(ledger, day(number)) for number in (13, 14, 15)]
    assert [(f.is_ok, f.trend) for f in found] == [(True, None), (False, "new"), (False, "ongoing")]


def test_a_publish_that_stored_no_findings_has_the_same_without_trends(story_copy, findings):
    def told(rows):
        return {(row["check_name"], row["subject"], row["detail"]) for row in rows if row["trend"] != "cleared"}

    shutil.rmtree(story_copy.settings.lake / "ops/findings")
    assert told(records(story_copy.status())) == told(findings)


def test_a_run_with_nothing_to_publish_has_no_news_and_an_acknowledgement_gives_it_none(story_copy):
    known = [{"check": "stale_feeds", "reason": "known", "until": "2999-01-01"}]
    places = {"landing": story_copy.settings.landing, "engine": support.ENGINE}
    report = audi.open_lake(story_copy.settings.lake, acknowledged=known, **places).run(day(12))
    assert (report.run.outcome, report.market, report.new_findings) == ("unchanged", None, [])
    assert {finding.check_name for finding in report.findings if finding.acknowledged} == {"stale_feeds"}
    assert [finding.check_name for finding in story_copy.run(day(14)).new_findings] == ["old_publish"]


def test_a_failed_run_shows_its_job_its_check_and_the_command_that_resumes_it(story_copy, monkeypatch, command):
    def block():
        raise checking.BlockedError(checking.Result("row_loss", "consolidated.inventory", True, 9, ["{}"]), "too few")

    with pytest.raises(AudiError):
        run_until(monkeypatch, story_copy, "consolidated", block)
    lines = [" ".join(line.split()) for line in command(story_copy, "status").splitlines()]
    assert any(line.startswith("! unfinished_run: run 4 failed in the consolidated job: ") for line in lines)
    assert any(line.startswith("! row_loss: 9 in consolidated.inventory") for line in lines)
    assert any(line.startswith("! unfinished_run: onegraph_inventory: days from 2026-03-12") for line in lines)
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
