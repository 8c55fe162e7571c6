import re

import pytest

from audi.lake.publish import Publish
from audi.report.page import render

pytestmark = pytest.mark.many_runs


def text_of(publish):
    return " ".join(re.sub(r"<[^>]+>", " ", render(publish)).split())


def test_the_report_keeps_delistings_and_mass_exits_apart_from_sales(story):
    text = text_of(Publish.find(story.lake, run=1))
    assert "Delisted on the way, and not counted as sold: 2." in text
    assert "01A05 Portal Mar 2, 2026 Mar 3, 2026 10 24" in text


def test_a_publish_without_that_table_still_has_a_report(story):
    publish = Publish.find(story.lake)
    del publish.run.versions["ops.mass_exits"]
    text = text_of(publish)
    assert ("Candidate coverage" in text, "Mass exits" in text) == (True, False)
