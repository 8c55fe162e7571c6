"""Whether a finding is news, and what an acknowledgement in a settings file covers."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audi.alerts.trends import acknowledged, idle_acknowledgements, with_trends
from audi.config.settings import Settings, load_settings
from audi.errors import AudiError
from audi.lake.findings import Finding
from audi.lake.recipe import Recipe
from payloads import day

DARK = Finding("dealers", "", "silent", "page", check_name="dark_dealers", subject="onegraph 04002 Audi Noodleton")


@given(st.lists(st.sets(st.sampled_from("abc")), max_size=8))
def test_a_finding_is_new_once_then_ongoing_and_cleared_once(mornings):
    stored, since = [], {}
    for number, subjects in enumerate(mornings):
        stored = with_trends([replace(DARK, subject=subject) for subject in subjects], stored, day(number))
        trends = dict.fromkeys(since, "cleared") | {s: "ongoing" if s in since else "new" for s in subjects}
        since = {subject: since.get(subject, day(number)) for subject in subjects}
        assert sorted((finding.subject, finding.trend) for finding in stored) == sorted(trends.items())
        assert {finding.subject: finding.since for finding in stored if not finding.is_ok} == since
        again = with_trends([f for f in stored if f.is_open], stored, day(number), is_later_publish=False)
        assert set(again) == set(stored)


def test_a_warning_that_becomes_a_page_is_new_again():
    before = with_trends([replace(DARK, severity="warning")], [], day(1))
    assert [(f.trend, f.since) for f in with_trends([DARK], before, day(2))] == [("new", day(1))]


def test_a_check_that_could_not_run_clears_nothing():
    broken = replace(DARK, state="could not run", subject="")
    assert [finding.trend for finding in with_trends([broken], [DARK], day(2))] == ["new", "ongoing"]


def settings_of(tmp_path, text):
    (tmp_path / "conf.yml").write_text(f"acknowledged:\n  {text}\n")
    return load_settings(tmp_path / "conf.yml")


@pytest.mark.parametrize(
    ("text", "idle"),
    [
        ("- {check: dark_dealers, subject: 04002, reason: closed, until: 2026-03-05}", None),
        ("- {Check: Dark Dealers, SUBJECT: audi NOODLETON, Reason: closed, Until: '2026-03-05 '}", None),
        ("{check: dark-dealers, reason: closed, until: 20260305}", None),
        ("- {check: dark_dealers, reason: closed, until: 2026-03-04}", "it ended on 2026-03-04"),
        ("- {check: dark_dealers, subject: 0400, reason: closed, until: 2026-03-05}", "it matches no finding"),
        ("- {check: dark_dealer, reason: closed, until: 2026-03-05}", "did you mean dark_dealers?"),
    ],
)
def test_an_acknowledgement_covers_its_subject_through_its_last_day_or_says_why_not(tmp_path, text, idle):
    entries = settings_of(tmp_path, text).acknowledged
    [finding] = acknowledged([DARK], entries, day(5))
    assert (finding.is_ok, finding.acknowledged) == ((False, None) if idle else (True, "until 2026-03-05: closed"))
    told = [note.detail for note in idle_acknowledgements([DARK], entries, day(5), {"dark_dealers"})]
    assert [detail.endswith(idle) for detail in told] == [True] * bool(idle)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- {check: a, reason: b, until: 01/02/2027}", "1.until: '01/02/2027' is not a date; write it as YYYY-MM-DD"),
        ("- {check: a, reason: b}", "1.until: Field required"),
        ("- {check: a, reason: ' ', until: 2027-01-02}", "1.reason: String should have at least 1"),
        ("- dark_dealers", "1: expected the lines check, subject, reason and until"),
    ],
)
def test_a_faulty_acknowledgement_is_named_with_its_file(tmp_path, text, message):
    with pytest.raises(AudiError, match=f"conf.yml: setting acknowledged.{message}"):
        settings_of(tmp_path, text)


def test_an_acknowledgement_is_no_part_of_what_decides_a_run(tmp_path):
    settings = settings_of(tmp_path, "- {check: a, reason: b, until: 2027-01-02}")
    assert Recipe(settings, ()).settings_record() == Recipe(Settings(), ()).settings_record()
