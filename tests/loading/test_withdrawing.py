"""A withdrawal is recorded, and holds until it is undone or its content changes."""

import shutil

import pytest

import support
from audi.errors import AudiError
from audi.loading.withdrawing import Part
from lots import ONEGRAPH, PORTAL, days_held, file_name, land, last_command, load_of, lot, sightings, write, zip_up
from payloads import day, span
from support import assert_same_tables


@pytest.mark.many_runs
def test_a_withdrawn_day_is_named_everywhere_and_comes_back_from_raw(market, copy, backfilled, lake, command):
    shutil.move(copy / "lake", lake.settings.lake)
    last = market.days[-1]
    assert f"Took out of {ONEGRAPH} of {last}: " in command(lake, "withdraw", ONEGRAPH, last)
    shutil.rmtree(copy / "landing" / ONEGRAPH / str(last))
    support.run(copy / "landing", copy / "fresh", rules=support.ROOT / "rules")
    derived = [name for name in backfilled if not name.startswith("raw.")]
    assert_same_tables(lake.settings.lake, copy / "fresh", derived)  # with the rules, though it was given none
    assert load_of(lake, ONEGRAPH, (last - day(0)).days)["is_withdrawn"]
    assert f"{ONEGRAPH} of {last} was withdrawn" in command(lake, "diff", "--table", "dealers")

    shutil.rmtree(copy / "landing")
    assert "Put back into" in command(lake, *last_command(command(lake, "status")))
    assert_same_tables(lake.settings.lake, backfilled)
    causes = command(lake, "diff", 1, 3, "--table", "dealers")
    assert "was withdrawn" in causes
    assert "was put back" in causes


@pytest.mark.many_runs
def test_it_outlasts_a_reload_and_a_zip_and_ends_with_a_correction(records_only, lake):
    land(lake, PORTAL, span(1, 2), [1, 2, 3])
    lake.run()
    lake.withdraw(PORTAL, day(2))
    zip_up(land(lake, PORTAL, [2], [1]))
    lake.run(reload_from=day(1))
    assert (days_held(lake, PORTAL), load_of(lake, PORTAL, 2)["is_withdrawn"]) == ([1], True)

    land(lake, PORTAL, [2], [2], cars=1)  # its former rows were named, so it may be much shorter
    land(lake, PORTAL, [2], [3]).unlink()  # and a bad file that is deleted stays out
    assert lake.run().changes == [f"{PORTAL} of {day(2)} was corrected, which ended a withdrawal"]
    assert {dealer: cars for (n, dealer), cars in sightings(lake, PORTAL).items() if n == 2} == {"01A01": 6, "01A02": 1}


@pytest.mark.many_runs
def test_it_can_name_one_dealer_or_one_file(records_only, lake):
    write(lake.settings.landing, ONEGRAPH, 1, "pages.jsonl", lot(ONEGRAPH, 1, 1) + lot(ONEGRAPH, 1, 2))
    land(lake, ONEGRAPH, [1], [3])
    lake.run()
    said = lake.withdraw(ONEGRAPH, day(1), dealer="usa01a02").amendment
    assert said == f"Took out of {ONEGRAPH} of {day(1)}: 6 records of dealer 01A02, in pages.jsonl."
    lake.withdraw(ONEGRAPH, day(1), file=file_name(ONEGRAPH, 3))
    assert sightings(lake, ONEGRAPH) == {(1, "01A01"): 6}

    for part, cause in (
        ({"dealer": "01A09"}, "lists nothing at dealer 01A09"),
        ({"file": "page.jsonl"}, r"has no file page\.jsonl.*pages\.jsonl"),
        ({"dealer": "01A01", "undo": True}, "dealer 01A01 is not withdrawn"),
        ({}, "is all that this lake holds"),
    ):
        with pytest.raises(AudiError, match=cause):
            lake.withdraw(ONEGRAPH, day(1), **part)
    lake.withdraw(ONEGRAPH, day(1), dealer="01A02", undo=True)
    assert sightings(lake, ONEGRAPH) == {(1, "01A01"): 6, (1, "01A02"): 6}


@pytest.mark.parametrize("typed", [("", None), (" ", None), (None, ""), (None, " "), ("a.json", "01A01")])
def test_a_blank_name_does_not_stand_for_the_whole_day(typed):
    with pytest.raises(AudiError):
        Part.named(*typed)
