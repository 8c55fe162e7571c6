"""Dealers and features."""

import pytest

from audi.audit.explain import explain
from payloads import day, hashed
from support import open_lake, rows_of


def facts_of(lake, key, section):
    return [fact for fact in explain(lake, key).records() if fact["section"] == section]


@pytest.mark.parametrize("key", ["usa01a02", "audi [b]two"])
def test_a_dealer_shows_when_each_feed_last_saw_it(story, key):
    coverage = facts_of(story.lake, key, "coverage")
    assert [(fact["source"], fact["value"], fact["first_date"], fact["last_date"]) for fact in coverage] == [
        ("onegraph", "no sightings", None, None),
        ("accessaudi", "looked", day(1), day(4)),
        ("accessaudi", "no sightings", day(5), day(12)),
    ]


def test_a_dealer_that_the_directory_lacks_still_shows_its_mass_exit(command, story):
    printed = command(story, "explain", "01A05")
    assert "the directory lacks it" in printed
    assert "10 of 24 vehicles left at once" in printed


def test_a_code_leads_to_its_features_and_a_feature_to_its_contents_and_candidates(spark, sample):
    lake, model_id = open_lake(sample.lake), hashed("model", 2027, "GUBAAY", "WPS")
    feature_id = hashed("feature", model_id, "WS2", "")
    assert ("2027 Q5 Premium Plus quattro", feature_id) in [
        (f["item"], f["value"]) for f in facts_of(lake, "ws2", "models")
    ]
    facts = {(fact["section"], fact["item"], fact["note"]): fact for fact in explain(lake, feature_id).records()}
    assert {
        ("packages", "holds", "3S2 Black roof rails"),
        ("summary", "model_id", "2027 Q5 Premium Plus quattro"),
    } <= facts.keys()
    assert facts["fields", "price", None]["source"] == "onegraph"
    having = sum(feature_id in row["feature_ids"] for row in rows_of(sample.lake, "output.synthetic_candidates"))
    assert int(facts["vehicles", "synthetic", None]["value"]) == having > 0
