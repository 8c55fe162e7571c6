"""What the manual says to type, run as printed."""

import json
import re
import shlex

import pytest

import audi
import support
from support import ROOT, rows_of


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)


QUESTIONS = blocks("questions.md", "sh")
QUERIES = [query for page in sorted((ROOT / "docs").glob("*.md")) for query in blocks(page.name, "sql")]


@pytest.fixture
def opened(spark, sample):
    return audi.open_lake(sample.lake, engine=support.ENGINE)


@pytest.mark.parametrize("number", range(10))
def test_each_of_the_ten_questions_has_an_answer(command, opened, number):
    answer = json.loads(command(opened, *shlex.split(QUESTIONS[number])[1:], "--json"))
    assert answer["rows"]
    for column in (name for name in answer["rows"][0] if not name.startswith("median_days_on_lot")):
        assert any(row[column] is not None for row in answer["rows"]), column


@pytest.mark.parametrize("query", QUERIES)
def test_each_query_finds_rows(opened, query):
    assert opened.sql(query).take(1)


def test_duckdb_reads_the_last_publish(sample):
    [script], names = blocks("connecting.md", "python"), {}
    exec(script.replace("out/demo/lake", str(sample.lake)), names)
    assert sum(count for _, count in names["stock"]) == sum(
        v["is_listed"] for v in rows_of(sample.lake, "market.vehicles")
    )
