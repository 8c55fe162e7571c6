"""The three output tables and the dry run, on one small line-up."""

import json
from dataclasses import asdict
from decimal import Decimal
from hashlib import sha256

import pytest
import typer
import yaml
from typer.testing import CliRunner

from audi.cli.rules import rules as rules_command
from audi.config.settings import Settings
from audi.consolidated.features import features
from audi.consolidated.inventory import inventory
from audi.consolidated.models import models
from audi.engine.arrow import frame, records
from audi.errors import AudiError
from audi.lake.locating import lake_of
from audi.output.candidate_coverage import candidate_coverage, coverage_gaps
from audi.output.candidates_output import candidates_output
from audi.output.cohorts import Plan
from audi.output.dry_run import dry_run
from audi.output.synthetic_candidates import synthetic_candidates
from audi.synthetic.authoring import MODEL_COLUMNS, RuleFile, read_rules
from payloads import hashed
from support import ROOT, rows_of

RULES = """\
target_year: 2027
max_per_base: 3
cohorts:
  - model_filters: {model_code: "^(Q5|BARE|FIRST|CLASH)$"}
  - {model_filters: {model_code: "^NEW$"}, predecessor: {model_code: "^OLD$"}}
  - {model_filters: {model_code: "^FIRST$"}, predecessor: {model_code: "^NOTHING$"}}
  - model_filters: {model_code: "^TYPO$"}
rules:
  - model_filters: {model_code: Q5}
    renames: {PXC: PXD, ZZZ: GONE}
  - model_filters: {model_code: NEW}
    adds: [{codes: [A], optional: true}, {codes: [B], optional: true}]
  - model_filters: {model_code: CLASH}
    exclusive: [[A, B]]
  - model_filters: {model_code: UNLISTED}
  - model_filters: {model_code: Q5}
    swaps: [{from: [NEVER], to: [PXD, IN, OFF]}]
"""


def identity(year, code):
    return {
        "model_id": f"{code}-{year}",
        "base_model_id": hashed("base_model", code, ""),
        "model_year": year,
        "model_code": code,
        "trim_code": "",
    }


def feature(model_code, code, package=None, year=2027, **columns):
    feature_id = "/".join(filter(None, [model_code, package, code]))
    return (
        identity(year, model_code)
        | {"feature_id": feature_id, "pr3_id": code, "parent_package_code": package}
        | columns
    )


def vehicle(name, code, option_codes, dealer="D1", msrp=None, year=2026, **columns):
    stated = {"option_codes": option_codes, "dealer_id": dealer, "msrp": msrp and Decimal(msrp), "feature_ids": []}
    return identity(year, code) | {"inventory_id": name, "listing_state": "SOLD"} | stated | columns


MODELS = [
    *(identity(2027, code) | {"is_current": True} for code in ("Q5", "NEW", "BARE", "FIRST", "CLASH", "UNLISTED")),
    identity(2027, "Q5") | {"model_id": "PLUS", "trim_code": "WPS", "trim_name": "Premium Plus"},
    identity(2026, "Q5") | {"is_current": True},
    identity(2026, "OLD") | {"is_current": False},
]
FEATURES = [
    *(feature("Q5", code) for code in ("PXD", "PKG", "SPARE")),
    *(feature("Q5", code, "PKG") for code in ("IN", "UNSAID")),
    feature("Q5", "OFF", is_available=False),
    feature("Q5", "WITH", "OFF"),
    feature("Q5", "WITH", "SPARE"),
    feature("Q5", "ABS", is_standard=True),
    feature("Q5", "PXC", year=2026),
    *(feature(model, code) for model in ("NEW", "CLASH") for code in "AB"),
    *(feature(model, "A") for model in ("FIRST", "UNLISTED")),
    feature("Q5", "XPP", name="Premium Plus"),
]
VEHICLES = [
    vehicle("dear", "Q5", ["PXC"], msrp="61000"),
    vehicle("cheap", "Q5", ["9ZE", "OFF", "PXC"], msrp="54999.99"),
    vehicle("unpriced", "Q5", ["PXD"]),
    vehicle("elsewhere", "Q5", ["PXC"], dealer="D2"),
    vehicle("no dealer", "Q5", None, dealer=None, msrp="55000"),
    vehicle("packaged", "Q5", ["IN", "PKG"], msrp="50000"),
    vehicle("cancelled", "Q5", ["SPARE"], listing_state="CANCELLED"),
    vehicle("too old", "Q5", ["SPARE"], year=2025),
    vehicle("no model", "Q5", ["SPARE"], model_id=None, base_model_id=None),
    vehicle("misfiled", "Q5", ["SPARE"], year=2027, msrp="59999.99", feature_ids=["NEW/A"]),
    vehicle("predecessor", "OLD", [], msrp="40000"),
    vehicle("clashing", "CLASH", ["A", "B"]),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    (folder / "2027.yml").write_text(RULES)
    return folder


@pytest.fixture(scope="module")
def inputs(spark):
    return [frame(spark, t.ddl, rows) for t, rows in ((models, MODELS), (features, FEATURES), (inventory, VEHICLES))]


@pytest.fixture(scope="module")
def synthetic(inputs, folder):
    return records(synthetic_candidates(*inputs, rules=read_rules(folder)))


@pytest.fixture(scope="module")
def output(spark, inputs, synthetic):
    return records(candidates_output(frame(spark, synthetic_candidates.ddl, synthetic), inputs[2]))


@pytest.fixture(scope="module")
def coverage(spark, inputs, output, folder):
    return records(candidate_coverage(frame(spark, candidates_output.ddl, output), *inputs, rules=read_rules(folder)))


@pytest.fixture
def audi_rules(spark, monkeypatch):
    monkeypatch.setattr("audi.lake.locating.lake_of", lambda settings: lake_of(settings, spark))
    app = typer.Typer()
    app.command()(rules_command)
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


def test_filters_know_every_column_of_the_models_table():
    assert sorted(MODEL_COLUMNS) == sorted(models.columns)


def test_one_row_per_dealer_and_signature_with_the_lowest_known_bucket(synthetic):
    rows = [
        (row["dealer_id"], row["feature_ids"], row["msrp_bucket"]) for row in synthetic if row["model_id"] == "Q5-2027"
    ]
    assert sorted(rows, key=str) == [
        ("D1", ["Q5/PKG", "Q5/PKG/IN", "Q5/PKG/UNSAID"], 50_000),
        ("D1", ["Q5/PXD"], 50_000),
        ("D2", ["Q5/PXD"], None),
        (None, [], 55_000),
    ]


def test_an_id_hashes_the_dealer_and_the_signature(synthetic):
    expected = {sha256(text).hexdigest()[:16] for text in (b"synthetic|D1|Q5-2027|PKG", b"synthetic||Q5-2027|")}
    assert expected <= {row["inventory_id"] for row in synthetic}


def test_a_predecessors_vehicles_become_capped_candidates_of_the_new_model(synthetic):
    lowest = sorted(["", "A", "B", "A,B"], key=lambda codes: sha256(f"NEW-2027|{codes}".encode()).digest())[:3]
    rows = [row for row in synthetic if row["model_id"] == "NEW-2027"]
    assert sorted(",".join(row["feature_ids"]).replace("NEW/", "") for row in rows) == sorted(lowest)
    assert {(row["base_model_id"], row["model_year"], row["msrp_bucket"]) for row in rows} == {
        (hashed("base_model", "NEW", ""), 2027, 40_000)
    }


def test_each_source_is_repriced_from_its_own_model_and_to_the_cent(spark):
    def priced(year, code, base_msrp):
        return identity(year, code) | {"base_msrp": Decimal(base_msrp)}

    line_up = [priced(2027, "Q3", "42000.10"), priced(2026, "Q3", "41000.20"), priced(2026, "Q2", "30000.10")]
    line_up.append(identity(2026, "Q1"))
    options = [
        feature("Q3", "NAV", price=Decimal(9000)),
        feature("Q3", "TOW", price=Decimal("600.10")),
        feature("Q3", "RAIL", "TOW", price=Decimal(7777)),
        feature("Q3", "RAIL"),
        feature("Q3", "RAIL", year=2026, price=Decimal(20)),
        feature("Q3", "CD", year=2026, price=Decimal(100)),
        feature("Q2", "CD", year=2026, price=Decimal(400)),
    ]
    codes = ["CD", "MAP"]
    cars = [
        vehicle("a", "Q3", codes, "OWN", "43480"),
        vehicle("b", "Q2", codes, "OLD", "35000"),
        vehicle("c", "Q1", codes, "UNKNOWN", "25000"),
        vehicle("d", "Q3", codes, "BOTH", "44000"),
        vehicle("e", "Q2", codes, "BOTH", "36000"),  # the cheaper car, and the dearer candidate
    ]
    rule = {"renames": {"MAP": "NAV"}, "adds": [{"codes": ["TOW", "RAIL"]}]}
    file = RuleFile.model_validate(
        {"target_year": 2027, "cohorts": [{"predecessor": {"model_code": "^Q"}}], "rules": [rule]}
    )
    given = [frame(spark, t.ddl, rows) for t, rows in ((models, line_up), (features, options), (inventory, cars))]
    found = records(synthetic_candidates(*given, rules=[file], settings=Settings(msrp_bucket_size=1)))
    assert {row["dealer_id"]: row["msrp_bucket"] for row in found} == {
        "OWN": 45_000,  # 43,480 + 999.90 + 600.10 + 20 - 100
        "OLD": 47_200,  # only the old Q3 prices RAIL
        "UNKNOWN": 25_600,
        "BOTH": 45_520,
    }


def test_with_no_rule_file_nothing_is_synthetic_and_nothing_is_asked(inputs):
    none = synthetic_candidates(*inputs)
    assert records(none) == []
    assert records(candidate_coverage(none, *inputs)) == []


def test_the_output_adds_real_vehicles_that_have_a_model_and_were_not_cancelled(output, synthetic):
    real = {row["inventory_id"]: row["msrp_bucket"] for row in output if not row["is_synthetic"]}
    assert real.keys() == {row["inventory_id"] for row in VEHICLES} - {"cancelled", "no model"}
    assert (real["misfiled"], real["no dealer"], real["unpriced"]) == (55_000, 55_000, None)
    assert len(output) == len(real) + len(synthetic)


def test_coverage_says_why_a_target_year_model_has_no_synthetic_candidate(coverage):
    rows = [row for row in coverage if row["requirement"] == "model_has_candidate"]
    assert {row["model_id"]: (row["candidates"], row["gap_reason"]) for row in rows} == {
        "Q5-2027": (4, None),
        "NEW-2027": (3, None),
        "FIRST-2027": (0, "no prior-year vehicles"),
        "CLASH-2027": (0, "all excluded"),
        "UNLISTED-2027": (0, "not a cohort"),
    }


def test_coverage_asks_only_for_the_options_that_an_add_could_give(coverage):
    rows = [row for row in coverage if row["requirement"] == "feature_in_candidate"]
    assert {row["feature_id"]: row["gap_reason"] for row in rows} == {
        **dict.fromkeys(["Q5/PXD", "Q5/PKG", "NEW/A", "NEW/B"]),
        "Q5/SPARE": "in no candidate",
    }


def test_the_check_reports_the_gaps_and_a_feature_on_the_wrong_model(spark, coverage):
    gaps = records(coverage_gaps(frame(spark, candidate_coverage.ddl, coverage)))
    assert len(gaps) == 3 + 1 + 1
    assert [row["feature_id"] for row in coverage if row["gap_reason"] == "not a feature of this model"] == ["NEW/A"]


def test_each_mend_pasted_into_the_rules_closes_its_gap(spark, inputs, coverage):
    file = yaml.load(RULES, yaml.BaseLoader)
    for mend in (row["mend"] for row in coverage if (row["mend"] or "").startswith("under")):
        key, entry = mend.removeprefix("under ").partition(";")[0].split(", add ")
        file[key].append(yaml.safe_load(entry.replace("LAST_YEARS_CODE", "OLD")))
    file["cohorts"].append({"model_filters": {"model_code": "UNLISTED"}, "predecessor": {"model_code": "OLD"}})
    file["rules"].append({"model_filters": {"model_code": "FIRST|UNLISTED"}, "adds": [{"codes": ["A"]}]})
    rules = [RuleFile.model_validate(file | {"target_year": 2027, "max_per_base": 64})]
    mended = candidate_coverage(synthetic_candidates(*inputs, rules=rules), *inputs, rules=rules)
    assert [row["gap_reason"] for row in records(coverage_gaps(mended))] == ["all excluded"]


def test_another_trims_token_is_warned_of_whether_a_rule_or_a_source_brings_it(spark, inputs):
    def warnings(rules, *cars):
        file = RuleFile.model_validate({"target_year": 2027, "rules": rules})
        [report] = dry_run(Plan.of([file], *inputs[:2]), frame(spark, inventory.ddl, cars), Settings())
        return [warning for warning in report.warnings if "token" in warning]

    assert warnings([{"adds": [{"codes": ["XPP"]}]}], vehicle("plain", "Q5", [])) == [
        "rule 1 puts XPP, the token of Premium Plus, on 2027 Q5; narrow its model_filters"
    ]
    assert warnings([], vehicle("plus", "Q5", ["XPP"]))[0].startswith("a source vehicle puts XPP")


def test_the_dry_run_accounts_for_every_rule_and_cohort(inputs, folder):
    [report] = map(asdict, dry_run(Plan.of(read_rules(folder), *inputs[:2]), inputs[2], Settings()))
    assert [tuple(rule.values()) for rule in report["rules"]] == [
        ("rule 1 (line 9)", ["2027 Q5", "2027 Q5 WPS"], 3),
        ("rule 2 (line 11)", ["2027 NEW"], 1),
        ("rule 3 (line 13)", ["2027 CLASH"], 1),
        ("rule 4 (line 15)", [], 0),
        ("rule 5 (line 16)", ["2027 Q5", "2027 Q5 WPS"], 0),
    ]
    counts = ("sources", "candidates", "retired_codes", "sets_excluded", "sets_over_cap")
    assert {cohort["model"]: [cohort[name] for name in counts] for cohort in report["cohorts"]} == {
        "2027 CLASH": [1, 0, {}, 1, 0],
        "2027 FIRST": [0, 0, {}, 0, 0],
        "2027 NEW": [1, 3, {}, 0, 1],
        "2027 Q5": [6, 4, {"9ZE": 1, "IN": 1, "OFF": 1}, 0, 0],
    }
    assert report["warnings"] == [
        "cohort 3 (line 6) finds no predecessor for 2027 FIRST",
        "cohort 4 (line 7) matches no 2027 model",
        "no features, so no candidates, for 2027 BARE, 2027 Q5 WPS",
        "no prior-year vehicles for 2027 FIRST; a cohort entry can name a predecessor",
        "every set is excluded for 2027 CLASH",
        "rule 1 (line 9) names GONE, which is not offered on 2027 Q5",
        "rule 4 (line 15) matches no model that is generated",
        "rule 5 (line 16) changes no vehicle",
        "rule 5 (line 16) names IN, which comes only inside a package on 2027 Q5",
        "rule 5 (line 16) names OFF, which is not available on 2027 Q5",
    ]


def test_the_command_foretells_a_run_writes_nothing_and_survives_a_year_with_no_models(audi_rules, sample, tmp_path):
    (tmp_path / "2027.yml").write_text((ROOT / "rules" / "2027.yml").read_text())
    (tmp_path / "2031.yml").write_text("target_year: 2031")
    before, published = sorted(sample.lake.rglob("*")), len(rows_of(sample.lake, "output.synthetic_candidates"))
    lines = audi_rules("--rules", tmp_path, "--lake", sample.lake).splitlines()
    assert lines[0].startswith(f"{tmp_path / '2027.yml'}: {published:,} candidates for ")
    assert any("9ZE (" in line for line in lines)
    assert lines[-1] == "warning: the file selects no 2031 model"
    report, _ = json.loads(audi_rules("--rules", tmp_path, "--lake", sample.lake, "--json"))
    assert sum(cohort["candidates"] for cohort in report["cohorts"]) == published
    assert sorted(sample.lake.rglob("*")) == before


def test_without_a_lake_the_command_checks_the_files(audi_rules, folder):
    assert "2027.yml: valid, for 2027" in audi_rules("--rules", folder)


def test_the_command_names_what_it_lacks(audi_rules, folder, tmp_path):
    with pytest.raises(AudiError, match="--rules DIR"):
        audi_rules()
    with pytest.raises(AudiError, match=r"holds no \.yml"):
        audi_rules("--rules", tmp_path)
    with pytest.raises(AudiError, match="no lake is here"):
        audi_rules("--rules", folder, "--lake", tmp_path / "typo")
    assert not (tmp_path / "typo").exists()
