import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from audi.errors import AudiError
from audi.synthetic.authoring import RuleFile, read_rules

YEAR = "target_year: 2027\n"
CLEAN = (
    YEAR
    + "rules:\n  - renames: {PXC: PXD}\n    swaps:\n      - {from: [40R], to: [010, 1E3, NO, ON], optional: true}\n"
)


def read(folder, text):
    (folder / "2027.yml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_rules(folder)[0]


def optional_adds(count, filters="{}"):
    adds = ", ".join(f"{{codes: [X{n}], optional: true}}" for n in range(count))
    return f"  - {{model_filters: {filters}, adds: [{adds}]}}\n"


def test_codes_stay_as_typed(tmp_path):
    assert read(tmp_path, CLEAN).rules[0].swaps[0].gains == ("010", "1E3", "NO", "ON")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.lower(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-16"),
        "---\n# next year\n\n" + CLEAN,
        CLEAN.replace("[40R]", "' 40R '").replace("true", "Yes"),
        CLEAN + "    adds:\ncohorts:\nmax_per_base:\n",
    ],
)
def test_the_way_a_file_is_typed_or_saved_changes_nothing(tmp_path, text):
    assert read(tmp_path, text).model_dump_json() == read(tmp_path, CLEAN).model_dump_json()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: target_year: is required"),
        ("- 2027", "line 1: expected `key: value` pairs"),
        ("target_year: 27", "line 1: target_year: should be greater than or equal to 1981"),
        (
            YEAR + "rules:\n  - renames: {A: B\n",
            "line 4: expected ',' or '}', but got '<stream end>' (while parsing a flow mapping, from line 3)",
        ),
        (YEAR + "rules:\n\t- {}", "line 3: found character '\\t'"),
        ("target_year:\xa02027\nmax_per_base: 3", "retype the no-break space on line 1"),
        (YEAR + "cohorts:\n- model_filters: {drive: \u201cAWD\u201d}", "is in curly quotes"),
        (YEAR + "rules:\n- adds: [{codes: [\u201c010\u201d]}]", "is not one option code"),
        (YEAR + "rules: []\nrules: []", "line 3: duplicate key rules"),
        (YEAR + "max_per_bse: 3", "line 2: unknown key max_per_bse; did you mean max_per_base?"),
        (YEAR + "max_per_base: 0", "line 2: max_per_base: should be greater than or equal to 1"),
        (YEAR + "max_per_base: 1.5", "line 2: max_per_base: expected a whole number"),
        (YEAR + "rules:\n- {}\n- adds: []\n  swap: []", "line 5: rules #2: unknown key swap; did you mean swaps?"),
        (
            YEAR + "rules:\n- model_filters: {trimcode: WPS}",
            "rules #1 > model_filters > trimcode: consolidated.models has no column trimcode; did you mean trim_code?",
        ),
        (YEAR + "cohorts:\n- predecessor: {code: FY}", "cohorts #1 > predecessor > code: consolidated.models has no"),
        (
            YEAR + "cohorts:\n- model_filters: {drive: '('}",
            "line 3: cohorts #1 > model_filters > drive: '(' is not a regular expression",
        ),
        (YEAR + "cohorts:\n- model_filters: {trim_code: ''}", 'write "^$" for empty text'),
        (YEAR + "cohorts:\n- model_filters: {trim_code: [WPS, WPT]}", "trim_code: expected one value"),
        (YEAR + "rules:\n- renames: {pxc: A, PXC: B}", "line 3: rules #1 > renames: PXC is renamed to both A and B"),
        (
            YEAR + "rules:\n- renames: {A: B}\n- {renames: {a: C}, model_filters: {drive: AWD}}",
            "rule 1 (line 3) renames A to B and rule 2 (line 4) renames it to C",
        ),
        (YEAR + "rules:\n- renames: {A: }", "'' is not one option code"),
        (YEAR + "rules:\n- adds: [{codes: [WS2 3S2]}]", "'WS2 3S2' is not one option code"),
        (YEAR + "rules:\n- adds: [{codes: [A], optional: maybe}]", "optional: expected true or false"),
        (YEAR + "rules:\n- swaps: [{from: [], to: [A]}]", "swaps #1 > from: needs at least one code"),
        (YEAR + "rules:\n- swaps: [{from: [A]}]", "line 3: rules #1 > swaps #1 > to: is required"),
        (YEAR + "rules:\n- exclusive: [A, B]", "a group needs two or more different codes"),
        (YEAR + "rules: {renames: {A: B}}", "line 2: rules: expected a list"),
        (
            YEAR + "rules:\n" + optional_adds(11) + optional_adds(10, "{drive: AWD}"),
            "past the limit of 2^20: 11 in rule 1 (line 3), 10 in rule 2 (line 4)",
        ),
        (YEAR + "rules: &loop [*loop]", "nested too deeply"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)),
            "limit of 100,000 values",
        ),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_file_is_refused_with_its_place_and_cause(tmp_path, text, message):
    with pytest.raises(AudiError) as refusal:
        read(tmp_path, text)
    assert str(refusal.value).startswith(str(tmp_path / "2027.yml"))
    assert message in str(refusal.value)


def test_a_recorded_file_reads_back_the_same(tmp_path):
    file = read(tmp_path, CLEAN)
    assert RuleFile.model_validate_json(file.model_dump_json(by_alias=True)).rules == file.rules


def test_twenty_optional_steps_are_allowed_on_each_model(tmp_path):
    text = YEAR + "rules:\n" + optional_adds(20, "{model_code: ^GU}") + optional_adds(20, "{model_code: ^4M}")
    assert [rule.optional_steps for rule in read(tmp_path, text).rules] == [20, 20]


def test_two_files_for_one_year_are_refused(tmp_path):
    (tmp_path / "copy.YAML").write_text(YEAR)
    with pytest.raises(AudiError, match=r"2027\.yml and .*copy\.YAML both have target_year 2027"):
        read(tmp_path, YEAR)


def test_only_visible_yaml_files_are_read_in_order_of_year(tmp_path):
    files = {"a.yaml": "target_year: 2028", "b.yml": YEAR, "._b.yml": "\0", "notes.txt": "["}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert [file.target_year for file in read_rules(tmp_path)] == [2027, 2028]


def test_no_folder_or_an_empty_one_is_no_rules_but_a_missing_one_is_an_error(tmp_path):
    assert read_rules(None) == read_rules(tmp_path) == ()
    with pytest.raises(AudiError, match="typo: cannot read the rules folder"):
        read_rules(tmp_path / "typo")


SHIPPED = Path(__file__).parents[2] / "rules"


def test_the_shipped_schema_is_current():
    shipped = json.loads((SHIPPED / "schema.json").read_text())
    assert shipped == RuleFile.model_json_schema(), "run: audi rules --schema > rules/schema.json"


def test_the_schema_accepts_the_example_and_rejects_a_misspelt_column():
    editor = jsonschema.Draft202012Validator(RuleFile.model_json_schema())
    assert editor.is_valid(yaml.safe_load((SHIPPED / "2027.yml").read_text()))
    assert not editor.is_valid({"target_year": 2027, "rules": [{"model_filters": {"trim": "WPS"}}]})
