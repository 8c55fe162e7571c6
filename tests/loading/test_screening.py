"""A day that cannot be true is set aside, as if it had not landed."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

import support
from audi.lake.loads import Load, Profile
from audi.loading.screening import MIN_REPEATED, verdicts
from audi.tables import registry
from lots import ONEGRAPH, PORTAL, days_held, file_name, killed_after, land, last_command, load_of, lot, write
from payloads import day, span
from support import assert_same_tables, rows_of


def land_again(lake, original, days):
    for number in days:
        write(lake.settings.landing, ONEGRAPH, number, file_name(ONEGRAPH, 1), lot(ONEGRAPH, original, 1, cars=500))


@pytest.mark.many_runs
def test_a_file_that_lands_day_after_day_is_set_aside_and_the_other_feed_publishes(lake, tmp_path, command):
    land(lake, PORTAL, span(1, 8), [1])
    land_again(lake, 1, [1])
    support.run(lake.settings.landing, tmp_path / "fresh")
    land_again(lake, 1, span(2, 8))
    printed = command(lake, "run", "--landing", lake.settings.landing)
    assert f"{ONEGRAPH} of {day(8)}, set aside: its 500 sightings repeat {day(1)} exactly" in printed
    assert_same_tables(lake.settings.lake, tmp_path / "fresh", registry.tables().keys() - {f"raw.{ONEGRAPH}"})
    findings = lake.status().where(f"item = '{ONEGRAPH}' AND NOT is_ok").collect()
    assert sorted(row.state for row in findings) == ["set aside"] * 7 + ["stale"]
    assert last_command(command(lake, "status")) == last_command(printed)

    command(lake, *last_command(printed))
    assert days_held(lake, ONEGRAPH) == [1, 2]


@pytest.mark.many_runs
def test_the_verdict_does_not_depend_on_the_order_of_loading_nor_on_a_kill(records_only, lake):
    land_again(lake, 1, [2, 3])
    assert lake.run().run.as_of == day(2)
    land_again(lake, 1, [1])
    with killed_after(commits=5):  # runs, loads, raw, the records, and the ledger's note of the new verdict
        lake.run()
    assert load_of(lake, ONEGRAPH, 2)["set_aside"]
    assert days_held(lake, ONEGRAPH) == [1, 2]
    assert (lake.run().run.as_of, days_held(lake, ONEGRAPH)) == (day(1), [1])
    assert f"{ONEGRAPH} of {day(2)} is no longer set aside" in lake.withdraw(ONEGRAPH, day(1)).changes
    assert days_held(lake, ONEGRAPH) == [2]


@pytest.mark.many_runs
def test_a_day_whose_prices_or_statuses_turn_unreadable_is_set_aside_until_it_is_corrected(records_only, lake):
    for feed in (ONEGRAPH, PORTAL):
        land(lake, feed, [1, 4], [1], cars=20)
        land(lake, feed, [2], [1], cars=20, msrp="call us")
    land(lake, ONEGRAPH, [3], [1], cars=20, status="Auf Lager")
    assert [(notice.feed, notice.reason) for notice in lake.run().notices] == [
        (ONEGRAPH, f"0% of its sightings have a readable status, against 100% on {day(1)}"),
        (ONEGRAPH, f"0% of its sightings have a readable list price, against 100% on {day(1)}"),
        (PORTAL, f"0% of its sightings have a readable list price, against 100% on {day(1)}"),
    ]
    assert days_held(lake, ONEGRAPH) == days_held(lake, PORTAL) == [1, 4]
    land(lake, PORTAL, [2], [1], cars=20)
    shutil.rmtree(lake.settings.landing / ONEGRAPH)
    lake.run()
    assert days_held(lake, PORTAL) == [1, 2, 4]
    assert sum(bool(row["set_aside"]) for row in rows_of(lake.settings.lake, "ops.loads")) == 2


def loads_of(*profiles):
    return [Load(ONEGRAPH, day(number), 1, profile=profile) for number, profile in enumerate(profiles)]


@pytest.mark.parametrize(("sightings", "is_set_aside"), [(MIN_REPEATED - 1, False), (MIN_REPEATED, True)])
def test_a_small_market_may_stand_still(sightings, is_set_aside):
    assert bool(verdicts(loads_of(*[Profile(sightings, "same")] * 2))[day(1)]) == is_set_aside


def test_accepting_the_first_day_without_prices_admits_those_after_it():
    loads = loads_of(*(Profile(100, str(at), prices) for at, prices in enumerate([100, 0, 0])))
    assert [bool(reason) for reason in verdicts(loads).values()] == [False, True, True]
    loads[1].accepted_digest = "1"
    assert not any(verdicts(loads).values())
    loads[1].profile = Profile(100, "other content", 0)
    assert verdicts(loads)[day(1)]


PROFILES = st.builds(Profile, st.just(600), st.sampled_from("abcde"), *[st.sampled_from([0, 290, 600])] * 3)


@given(st.lists(PROFILES, min_size=1, max_size=8), st.randoms())
def test_a_verdict_follows_from_the_earlier_days_alone(profiles, random):
    loads = loads_of(*profiles)
    expected = {load.snapshot_date: verdicts(loads[: at + 1])[load.snapshot_date] for at, load in enumerate(loads)}
    random.shuffle(loads)
    assert verdicts(loads) == expected
    assert expected[day(0)] is None
