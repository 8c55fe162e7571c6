import csv
import json

import pytest

from audi.audit.sql import MAX_LENGTH, query
from audi.errors import AudiError
from audi.tables.registry import find_table
from payloads import day, hashed, vin

SOLD = f"SELECT listing_state FROM consolidated.inventory WHERE vin = '{vin(3)}'"


def test_every_table_is_of_the_publish_that_was_named(story):
    states = [story.sql(SOLD, **when).first()[0] for when in ({"run": 1}, {"as_of": day(6)}, {})]
    assert states == ["SOLD", "SOLD", "ACTIVE"]


def test_what_was_written_after_the_publish_is_not_seen(story_copy):
    lake, dealers = story_copy.lake, find_table("dealers")
    lake.replace(dealers, lake.read(dealers).limit(0))
    assert story_copy.sql("select count(*) from dealers").first()[0] == 2


def test_only_the_names_of_tables_are_touched(story):
    text = """-- consolidated.models {t0}
        WITH models AS (SELECT 'from market.vehicles; {x}' AS text)
        SELECT text, dealers.dealer_id, r.run_id, r.run_id
        FROM models, `Consolidated`.DEALERS, ops.runs r
        WHERE dealers.dealer_id IN (SELECT dealer_id FROM vehicles) AND r.outcome = 'published'
        ORDER BY 2 DESC, 3 DESC LIMIT 1; -- the end"""
    assert story.sql(text).first().asDict() == {
        "text": "from market.vehicles; {x}",
        "dealer_id": "01A02",
        "run_id": 3,
        "run_id_2": 3,
    }
    assert story.sql("SELECT '{}'").first()[0] == "{}"


def test_the_command_prints_and_exports_in_order_with_names(command, story, tmp_path):
    text = "-- Who?\nSELECT DISTINCT dealer_id FROM inventory WHERE dealer_id < '01A04' ORDER BY dealer_id DESC"
    answer = json.loads(command(story, "sql", text, "--json", "--limit", 2))
    assert (answer["run_id"], answer["row_count"]) == (3, 3)
    assert answer["rows"] == [
        {"dealer_id": "01A03", "dealer_name": None},
        {"dealer_id": "01A02", "dealer_name": "Audi [b]Two"},
    ]
    command(story, "sql", text, "--out", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open() as file:
        assert list(csv.reader(file))[-1] == ["01A01", "'=HYPERLINK(1)"]
    assert "Two" not in command(story, "sql", text, "--no-names")


def test_show_names_models_and_lists_of_features(command, story):
    where = f"inventory_id = '{hashed('vin', vin(2))}'"
    [row] = json.loads(command(story, "show", "candidates_output", "--where", where, "--json"))["rows"]
    assert (row["model_label"], row["feature_names"]) == ("2026 A4 sedan, Premium Plus", "XPP")


def test_a_mistake_is_named_without_a_traceback(story):
    with pytest.raises(AudiError, match=r"did you mean market\.vehicles\?"):
        story.sql("SELECT * FROM market.vehicle")
    with pytest.raises(AudiError, match=r"the query: .*colour"):
        story.sql("SELECT colour FROM market.vehicles")
    with pytest.raises(AudiError, match="no table is named delta"):
        story.sql(f"SELECT * FROM delta.`{story.settings.lake}/ops/runs`")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("DELETE FROM consolidated.inventory", "one SELECT"),
        ("WITH one AS (SELECT 1) INSERT INTO consolidated.dealers SELECT * FROM one", "one SELECT"),
        ("INSERT OVERWRITE DIRECTORY 'out' USING csv SELECT 1", "one SELECT|cannot be read"),
        ("CREATE TABLE copy AS SELECT 1", "one SELECT"),
        ("SELECT 1 INTO copy", "one SELECT"),
        ("SELECT 1; DROP TABLE consolidated.dealers", "one SELECT"),
        ("SET spark.sql.session.timeZone = EST", "one SELECT"),
        ("VACUUM consolidated.inventory", "one SELECT|cannot be read"),
        (" ; ", "one SELECT"),
        ("SELECT `Reflect` /* */ ('java.util.UUID', 'randomUUID')", "Java method"),
        ("SELECT IDENTIFIER('ab' || 's')(1)", "IDENTIFIER|cannot be read"),
        ("SELECT TRANSFORM(a) USING 'cat' AS (b) FROM (SELECT 1 AS a)", "a script"),
        ("SELECT * FORM market.vehicles", "cannot be read near line 1"),
        ("SELECT 'open", "not closed"),
        pytest.param("SELECT " + "(" * 2000 + "1" + ")" * 2000, "nested too deeply|cannot be read", id="deep"),
        pytest.param("SELECT 1" + " " * MAX_LENGTH, "the most is 100,000", id="long"),
    ],
)
def test_all_but_one_select_is_refused_before_the_lake_is_touched(text, cause):
    with pytest.raises(AudiError, match=cause):
        query(None, text)
