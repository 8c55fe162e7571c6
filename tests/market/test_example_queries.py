import re

import pytest

from audi.tables.registry import find_table
from support import ROOT, open_lake

QUERIES = re.findall(r"^-- (.*?)\n(.*?);", (ROOT / "docs/analytics.md").read_text(), re.DOTALL | re.MULTILINE)
TABLE = r"\b(market|consolidated|days_to_lot)\.(\w+)"


@pytest.mark.system
@pytest.mark.parametrize("query", [pytest.param(query, id=title) for title, query in QUERIES])
def test_each_query_in_the_manual_finds_rows(spark, sample, query):
    lake = open_lake(sample.lake)
    tables = {name: lake.read(find_table(name)) for _, name in re.findall(TABLE, query)}
    assert spark.sql(re.sub(TABLE, r"{\2}", query), **tables).take(1)
