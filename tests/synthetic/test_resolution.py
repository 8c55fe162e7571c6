from decimal import Decimal

import pytest

from audi.errors import AudiError
from audi.synthetic.authoring import MODEL_COLUMNS, RuleFile
from audi.synthetic.resolution import resolve


def model(year, code, trim="", **columns):
    ids = {"model_id": f"{year}{code}{trim}", "base_model_id": code + trim}
    return dict.fromkeys(MODEL_COLUMNS) | ids | {"model_year": year, "model_code": code, "trim_code": trim} | columns


MODELS = [
    model(2026, "FY"),
    model(2026, "FY", "WPS"),
    model(2026, "GU", drive="AWD"),
    model(2027, "GU", drive="AWD", is_current=True, base_msrp=Decimal("52800.00")),
    model(2027, "GU", "WPS", drive="AWD", is_current=False),
    model(2027, "GU", "WPT", drive="AWD"),
    model(2027, "8Y"),
]


def resolved(**stated):
    return resolve([RuleFile.model_validate({"target_year": 2027, **stated})], MODELS)[0]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, {"2027GU", "2027GUWPS", "2027GUWPT", "20278Y"}),
        ({"drive": "^awd$", "trim_code": "ps"}, {"2027GUWPS"}),
        ({"drive": ".*", "trim_code": "^$"}, {"2027GU"}),
        ({"drive": "none"}, set()),
        ({"is_current": "^true$", "base_msrp": "^52800"}, {"2027GU"}),
        ({"model_code": "^(?!GU)"}, {"20278Y"}),
    ],
)
def test_filters_search_the_target_year_and_null_never_matches(filters, expected):
    assert resolved(rules=[{"model_filters": filters}]).rule_models == {1: expected}


def test_a_model_matching_any_cohort_entry_is_selected():
    cohorts = [{"model_filters": {"model_code": "8Y"}}, {"model_filters": {"trim_code": "WPT"}}]
    assert set(resolved(cohorts=cohorts).targets) == {"20278Y", "2027GUWPT"}


def test_every_swap_comes_before_any_add():
    rules = [{"adds": [{"codes": ["A"]}]}, {"swaps": [{"from": ["A"], "to": ["B"]}]}]
    assert [step.rule for step in resolved(rules=rules).targets["20278Y"].rules.steps] == [2, 1]


def test_a_predecessor_adds_the_same_trim_of_last_years_models():
    resolution = resolved(cohorts=[{"model_filters": {"model_code": "GU"}, "predecessor": {"model_code": "FY"}}])
    assert {model_id: target.source_base_model_ids for model_id, target in resolution.targets.items()} == {
        "2027GU": ["FY", "GU"],
        "2027GUWPS": ["FYWPS", "GUWPS"],
        "2027GUWPT": ["GUWPT"],
    }
    assert resolution.orphans == {1: {"2027GUWPT"}}


def test_a_predecessor_that_names_a_trim_crosses_trims():
    entry = {"model_filters": {"trim_code": "WPT"}, "predecessor": {"model_code": "FY", "trim_code": "WPS"}}
    assert resolved(cohorts=[entry]).targets["2027GUWPT"].source_base_model_ids == ["FYWPS", "GUWPT"]


def test_renames_conflict_only_where_their_filters_meet():
    first = {"model_filters": {"drive": "AWD"}, "renames": {"A": "B"}}
    apart = resolved(rules=[first, {"model_filters": {"model_code": "8Y"}, "renames": {"A": "C"}}])
    assert [apart.targets[m].rules.renames[0].new for m in ("2027GU", "20278Y")] == ["B", "C"]
    with pytest.raises(AudiError, match="rule 1 renames A to B and rule 2 renames it to C, on 2027 GU WPS"):
        resolved(rules=[first, {"model_filters": {"trim_code": "WPS"}, "renames": {"A": "C"}}])


def test_the_limit_on_combinations_names_the_model_and_the_rules_that_multiply():
    adds = [{"codes": [f"X{n}"], "optional": True} for n in range(11)]
    rules = [{"model_filters": {"drive": "AWD"}, "adds": adds}, {}, {"model_filters": {"trim_code": "T"}, "adds": adds}]
    with pytest.raises(
        AudiError, match=r"2\^22 .* on 2027 GU WPT, past the limit of 2\^20: 11 in rule 1, 11 in rule 3"
    ):
        resolved(rules=rules)
