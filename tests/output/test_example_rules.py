"""The shipped rules on the simulated market, and bad ones on a published lake."""

import json
import re
import shutil

import pytest

import audi
import support
from audi.errors import AudiError
from support import ROOT, rows_of, run


def test_the_example_gives_the_renamed_model_candidates_and_follows_its_own_rules(sample):
    models = {row["model_id"]: row for row in rows_of(sample.lake, "consolidated.models")}
    codes = {row["feature_id"]: row["pr3_id"] for row in rows_of(sample.lake, "consolidated.features")}
    candidates = rows_of(sample.lake, "output.synthetic_candidates")
    code_sets = [{codes[feature_id] for feature_id in row["feature_ids"]} for row in candidates]
    offered = set().union(*code_sets)
    assert "FJBABY" in {models[row["model_id"]]["model_code"] for row in candidates}
    assert offered >= {"PXD", "41R", "PNK", "PNQ", "WS2", "3S2", "43T"}
    assert offered.isdisjoint({"PXC", "40R", "9ZE", "7HB"})
    assert not any({"41R", "43T"} <= code_set for code_set in code_sets)


def test_the_one_model_with_a_gap_is_the_new_one(sample):
    gaps = [
        row for row in rows_of(sample.lake, "output.candidate_coverage") if row["gap_reason"] and not row["feature_id"]
    ]
    assert [(gap["model_label"], gap["gap_reason"]) for gap in gaps] == [
        ("2027 RS 5 quattro, Base", "no prior-year vehicles")
    ]


def test_the_manuals_walk_through_goes_as_it_says(command, sample, tmp_path):
    walk = (ROOT / "docs/rules.md").read_text().partition("## The file")[0]
    lake, file, reports = audi.open_lake(sample.lake, engine=support.ENGINE), "", []
    for addition in re.findall(r"```yaml\n(.*?)```", walk, re.DOTALL):
        (tmp_path / "2027.yml").write_text(file := file + addition)
        reports += json.loads(command(lake, "rules", "--rules", tmp_path, "--json"))
    bare, renamed, _, whole = reports
    assert (bare["option_names"]["PXC"], list(bare["option_names"])) == (
        "Matrix LED headlights",
        ["40R", "7HB", "9ZE", "PXC", "XPP", "XPR"],
    )
    assert re.fullmatch(r"no prior-year vehicles for 2027 Q3 .*Q3 .*RS 5 .*", *bare["warnings"])
    assert list(renamed["option_names"]) == ["7HB", "9ZE", "XPP", "XPR"]
    assert whole["warnings"] == []


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ("  - swap: []\n", "unknown key swap"),
        (
            "  - {model_filters: {model_code: ^GU}, renames: {A: B}}\n"
            "  - {model_filters: {trim_code: WPS}, renames: {A: C}}\n",
            "renames it to C, on 2027 Q5 Premium Plus quattro",
        ),
    ],
    ids=["in the file", "against the models"],
)
def test_bad_rules_fail_before_any_table_changes(spark, sample, tmp_path, addition, message):
    lake = shutil.copytree(sample.lake, tmp_path / "lake")
    (tmp_path / "2027.yml").write_text((ROOT / "rules" / "2027.yml").read_text() + addition)
    commits = set(lake.rglob("*.json"))
    with pytest.raises(AudiError, match=message):
        run(sample.landing, lake, first=sample.market.days[0], last=sample.market.days[-1], rules=tmp_path)
    assert set(lake.rglob("*.json")) == commits
