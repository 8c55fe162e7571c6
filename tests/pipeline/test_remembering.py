"""A lake remembers its settings and rules, so a flag that is left off changes nothing."""

import json
import shutil
from types import SimpleNamespace

import pytest

from audi.config.settings import Settings, flattened, load_settings, nested
from audi.errors import AudiError
from audi.lake.recipe import Recipe
from lots import ONEGRAPH, land, sightings
from support import assert_same_tables, rows_of

SYNTHETIC = "output.synthetic_candidates"
STATE_AS_CITY = {"pss_dealers": {"fields": {"dealers": {"city": "region"}}}}


@pytest.mark.many_runs
def test_rules_stay_until_a_flag_drops_them(copy, backfilled, lake, command):
    shutil.move(copy / "lake", lake.settings.lake)
    run = ["run", "--landing", copy / "landing"]
    assert "found nothing new" in command(lake, *run)
    (copy / "empty").mkdir()
    with pytest.raises(AudiError, match="holds no rule file, and the lake has rules; --no-rules"):
        command(lake, *run, "--rules", copy / "empty")
    assert_same_tables(lake.settings.lake, backfilled, [SYNTHETIC])
    assert backfilled[SYNTHETIC]

    assert "Changed: the rules for 2027 were removed" in command(lake, *run, "--no-rules")
    assert not rows_of(lake.settings.lake, SYNTHETIC)
    last = max(rows_of(lake.settings.lake, "ops.runs"), key=lambda row: row["run_id"])
    assert (last["due_jobs"], "--no-rules" in last["command"]) == (["outputs"], True)


@pytest.mark.many_runs
def test_a_settings_file_that_is_left_off_changes_nothing(records_only, lake, tmp_path, command):
    path = "feeds.onegraph_inventory.fields.cars.commission_number"
    (tmp_path / "conf.yml").write_text(json.dumps(nested({path: "stockCar.dealer.id"})))
    run = ["run", "--landing", lake.settings.landing]
    land(lake, ONEGRAPH, [1], [1])
    command(lake, *run, "--conf", tmp_path / "conf.yml")
    land(lake, ONEGRAPH, [2], [1])
    assert f"Settings remembered by the lake: {path}=stockCar.dealer.id" in command(lake, *run)
    assert sightings(lake, ONEGRAPH, "commission_number") == {(1, "01A01"): 6, (2, "01A01"): 6}
    assert f"Changed: {path} changed from stockCar.dealer.id to " in command(lake, *run, "--default-settings")
    assert sightings(lake, ONEGRAPH, "commission_number") == {(1, None): 6, (2, None): 6}


def following(earlier, settings):
    recipe = Recipe(load_settings(**earlier), ())
    run = SimpleNamespace(**recipe.settings_record(), **recipe.rules_record())
    return Recipe.following(run, settings).overrides


def test_a_setting_that_is_given_wins_even_with_its_default_value():
    earlier = {"window_days": 9, "sold_grace_days": 0, "feeds": STATE_AS_CITY}
    city = "feeds.pss_dealers.fields.dealers.city"
    assert following(earlier, load_settings()) == {"window_days": 9, "sold_grace_days": 0, city: "region"}
    assert following(earlier, Settings(window_days=365, sold_grace_days=1)) == {"sold_grace_days": 1, city: "region"}
    shipped = nested({city: flattened(Settings().model_dump())[city]})
    assert following(earlier, load_settings(window_days="365", **shipped)) == {"sold_grace_days": 0}
