"""No run drops a stored record unless a command names it."""

import gzip
import shutil
from datetime import timedelta

import pytest

import audi
import support
from audi.config.days import today
from audi.errors import AudiError
from lots import (
    ONEGRAPH,
    PORTAL,
    days_held,
    file_name,
    killed_after,
    land,
    last_command,
    load_of,
    lot,
    sightings,
    write,
    zip_up,
)
from payloads import day, span
from support import assert_same_tables, contents, rows_of

pytestmark = pytest.mark.many_runs

INVENTORY = "consolidated.inventory"


def test_history_that_is_added_to_pruned_days_keeps_their_sales(lake):
    def lives():
        return {(r["vin"], r["arrival_date"], r["inferred_sold_date"]) for r in rows_of(lake.settings.lake, INVENTORY)}

    land(lake, PORTAL, span(1, 8), [1, 2, 3])
    lake.run()
    before = lives()
    assert sum(bool(sold) for *_, sold in before) > 9
    for number in span(1, 4):
        shutil.rmtree(lake.settings.landing / PORTAL / str(day(number)))
    land(lake, PORTAL, span(1, 8), [4])
    assert lake.run().notices == []
    assert before < lives()
    assert len(lives()) == len(before) // 3 * 4


def test_a_deleted_zipped_or_damaged_file_changes_nothing(lake):
    damage = {
        "the file is empty": lambda text: b"",
        "its JSON is cut or broken": lambda text: text[:-40],
        "not UTF-8": lambda text: text.decode().encode("utf-16"),
    }
    for feed in (ONEGRAPH, PORTAL):
        land(lake, feed, span(1, 7), [1, 2])
    lake.run()
    before = contents(lake.settings.lake)

    for feed in (ONEGRAPH, PORTAL):
        for number, spoil in enumerate(damage.values(), 1):
            write(lake.settings.landing, feed, number, file_name(feed, 1), spoil(lot(feed, number, 1)))
        land(lake, feed, [4], [1], cars=2)
        land(lake, feed, [5], [1]).unlink()
        path = land(lake, feed, [5], [2])
        path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes())[:-30])
        path.unlink()
        zip_up(land(lake, feed, [6], [1]))
        land(lake, feed, [7], [1]).unlink()
    report = lake.run()
    assert report.run.outcome == "unchanged"
    assert_same_tables(lake.settings.lake, before)
    for feed in (ONEGRAPH, PORTAL):
        said = sorted((notice.day, notice.state, notice.reason) for notice in report.notices if notice.feed == feed)
        for (_, state, reason), cause in zip(said, [*damage, "lacks 4 of the 6", "broken gzip"], strict=True):
            assert state == "held back"
            assert cause in reason

    assert lake.status().where("state = 'held back' AND NOT is_ok AND remedy LIKE '%audi accept%'").count() == 10

    land(lake, ONEGRAPH, span(1, 4), [1])
    shutil.rmtree(lake.settings.landing / ONEGRAPH / str(day(5)))
    assert {notice.feed for notice in lake.run().notices} == {PORTAL}  # the others were mended, or deleted


def test_a_changed_file_replaces_its_own_rows_and_a_much_shorter_one_only_when_accepted(records_only, lake, command):
    land(lake, PORTAL, [1], [1, 2, 3])
    lake.run()
    land(lake, PORTAL, [1], [1]).unlink()
    zip_up(land(lake, PORTAL, [1], [2], cars=3, msrp=60_000))
    land(lake, PORTAL, [1], [3], cars=2, msrp=70_000)
    printed = command(lake, "run", "--landing", lake.settings.landing)
    assert f"Changed: {PORTAL} of {day(1)} was corrected" in printed
    assert sightings(lake, PORTAL, "msrp") == {(1, 50_000): 12, (1, 60_000): 3}
    command(lake, *last_command(printed))
    assert sightings(lake, PORTAL, "msrp") == {(1, 50_000): 6, (1, 60_000): 3, (1, 70_000): 2}
    assert load_of(lake, PORTAL, 1)["refusals"] == []


@pytest.mark.parametrize(("choice", "dealers"), [("add", {"01A01", "01A02"}), ("replace", {"01A02"})])
def test_files_of_another_landing_folder_that_may_add_or_replace_wait_for_a_choice(
    records_only, lake, tmp_path, choice, dealers
):
    write(lake.settings.landing, ONEGRAPH, 1, "pages.jsonl", lot(ONEGRAPH, 1, 1))
    lake.run()
    write(tmp_path / "other", ONEGRAPH, 1, "sweep.jsonl", lot(ONEGRAPH, 1, 2))
    [notice] = audi.open_lake(lake.settings.lake, landing=tmp_path / "other", engine="sail").run().notices
    assert (notice.state, f"--{choice}" in notice.remedy) == ("set aside", True)
    assert sightings(lake, ONEGRAPH) == {(1, "01A01"): 6}

    bare = audi.open_lake(lake.settings.lake, engine="sail")
    with pytest.raises(AudiError, match=r"--add; .* --replace"):
        bare.accept(ONEGRAPH, day(1))
    bare.accept(ONEGRAPH, day(1), **{choice: True})
    assert {dealer for _, dealer in sightings(lake, ONEGRAPH)} == dealers


def test_a_corrected_export_wins_whole_in_the_lake(records_only, lake, tmp_path):
    for msrp in (50_000, 49_000):
        export = write(tmp_path / str(msrp), PORTAL, 1, "inventory_01A01.json", lot(PORTAL, 1, 1, cars=20, msrp=msrp))
        support.audi("import", export.parent, "--landing", lake.settings.landing)
        lake.run()
        assert sightings(lake, PORTAL, "msrp") == {(1, msrp): 20}


def test_a_landed_file_that_names_no_dealer_invents_none(records_only, lake, caplog):
    path = land(lake, PORTAL, [1], [1])
    path.with_name("inventory_final.jsonl").write_bytes(lot(PORTAL, 1, 2))
    lake.run()
    assert sightings(lake, PORTAL) == {(1, "01A01"): 6}
    assert "inventory_final.jsonl is not a dealer's table" in caplog.text


def test_after_a_kill_a_run_is_not_as_of_a_day_that_it_never_loaded(records_only, lake):
    land(lake, ONEGRAPH, [1], [1])
    lake.run()
    path = land(lake, ONEGRAPH, [9], [1])
    with killed_after(commits=2):  # the ledger's two
        lake.run()
    assert load_of(lake, ONEGRAPH, 9)
    shutil.rmtree(path.parent)
    land(lake, ONEGRAPH, [2], [1])
    lake.run()
    runs = sorted(rows_of(lake.settings.lake, "ops.runs"), key=lambda run: run["run_id"])
    assert (runs[-1]["outcome"], runs[-1]["as_of"], days_held(lake, ONEGRAPH)) == ("published", day(2), [1, 2])


def test_a_folder_dated_in_the_future_is_named_and_fails_a_strict_run(records_only, lake, command):
    folder = land(lake, ONEGRAPH, [1], [1]).parent
    future = shutil.copytree(folder, folder.with_name(str(today() + timedelta(2))))
    assert f"{future} was not loaded" in command(lake, "run", "--landing", lake.settings.landing)
    with pytest.raises(AudiError, match=r"--strict: .* in the future"):
        command(lake, "run", "--landing", lake.settings.landing, "--strict")
    assert days_held(lake, ONEGRAPH) == [1]
