import json
from functools import cache

import pytest
from pyspark.sql import functions as F

from audi.audit import explain_vehicle
from audi.audit.explain_vehicle import explain_vehicles
from audi.engine.arrow import records
from audi.errors import AudiError
from audi.lake.ledger import Ledger
from audi.lake.publish import Publish
from payloads import day, hashed, vin

pytestmark = pytest.mark.many_runs


@pytest.fixture(scope="module")
def told(story):
    """Some columns of one section of an explanation."""
    facts = cache(lambda key, **when: records(story.explain(key, **when)))

    def section(key, name, columns, **when):
        return [tuple(f[column] for column in columns.split()) for f in facts(key, **when) if f["section"] == name]

    return section


def test_a_sale_is_traced_to_the_looks_that_missed_the_car(told):
    assert {("listing_state", "SOLD"), ("inferred_sold_date", "2026-03-06")} < set(
        told(vin(2), "summary", "item value")
    )
    assert told(vin(2), "looks", "source first_date last_date value") == [
        ("onegraph", day(6), day(7), "incomplete search"),
        ("onegraph", day(8), day(8), "looked"),
        ("onegraph", day(9), day(12), "later looks: 4"),
        ("accessaudi", day(6), day(6), "looked"),
        ("accessaudi", day(7), day(12), "later looks: 6"),
    ]


def test_a_sale_shows_its_window_and_each_feeds_first_miss(told):
    assert ("latest_sold_date", "2026-03-06") in told(vin(2), "summary", "item value")
    dates = told(vin(2), "dates", "item onegraph accessaudi")
    assert {("missed_date", "2026-03-08", "2026-03-06"), ("is_gone", "true", "true")} < set(dates)


def test_a_mass_exit_that_spared_a_car_is_shown_with_its_numbers(told):
    note = "10 of 24 vehicles left at once, over the limit of 25%, so this is not taken for a sale"
    assert told(vin(50), "looks", "last_date item value note")[-1] == (day(3), "dealer 01A05", "mass exit", note)
    assert ("is_gone", "false") in told(vin(50), "dates", "item accessaudi")
    assert ("listing_state", "ACTIVE") in told(vin(50), "summary", "item value")


def test_a_publish_is_explained_by_the_tables_columns_and_settings_that_it_had(story, monkeypatch):
    publish, read = Publish.find(story.lake), Publish.read
    del publish.run.versions["ops.mass_exits"]
    publish.run.settings = json.dumps({"stale_after_days": 3})

    def read_another_layout(self, name):
        return read(self, name).drop("latest_sold_date").withColumnRenamed("missed_date", "other_date")

    monkeypatch.setattr(Publish, "read", read_another_layout)
    facts = {fact.item: fact for fact in explain_vehicles(publish, [vin(2)])[vin(2)]}
    assert (facts["other_date"].onegraph, facts["stale_after_days"].value) == ("2026-03-08", "3")
    assert not facts.keys() & {"latest_sold_date", "missed_date", "transit_grace_days"}


def test_a_silent_dealer_is_no_look(told):
    assert told(vin(9), "looks", "first_date last_date value note") == [(day(5), day(12), "no sightings", "not a look")]


def test_each_field_shows_both_sources_and_the_winner(told):
    columns = "item onegraph accessaudi value source"
    assert {
        ("msrp", "56300.00", "56000.00", "56300.00", "onegraph"),
        ("option_codes", None, "XPP", "XPP", "accessaudi"),
        ("model_year", "2026", "2026", "2026", "both"),
    } < set(told(vin(2), "fields", columns))
    assert ("arrival_date", "2026-03-03", None, "2026-03-03", "onegraph") in told(vin(2), "dates", columns)
    assert told(vin(2), "trim", columns)[2:] == [
        ("token", '""', "WPS", "WPS", "accessaudi"),
        ("trim_rule", None, None, "one catalog id spells the token", None),
        ("trim_code", None, None, "WPS", None),
    ]


def test_the_timeline_says_what_changed(told):
    assert [
        row[1:] for row in told(vin(1), "timeline", "source first_date last_date note") if row[0] == "onegraph"
    ] == [
        (day(1), day(8), f"first sighting: vin {vin(1)}; dealer_id 01A01"),
        (day(9), day(12), "msrp 49000.00 (was 50000.00)"),
    ]


def test_each_source_line_holds_the_vehicle(story, told):
    files = told(vin(7), "files", "item value")
    assert [file.split("/")[1] for file, _ in files] == ["2026-03-05", "2026-03-08"]
    for file, place in files:
        line = int(place.split()[1].rstrip(","))
        assert '"REUSED"' in (story.settings.landing / file).read_text().splitlines()[line - 1]


def test_of_many_changes_the_first_and_the_latest_are_traced_to_their_files(story, monkeypatch):
    monkeypatch.setattr(explain_vehicle, "FILE_DAYS", 2)  # which leaves out the new price of day 9
    files = records(story.explain(vin(1)).where("section = 'files' AND source = 'onegraph'"))
    assert [fact["item"].split("/")[1] for fact in files] == ["2026-03-01", "2026-03-12"]


def test_a_changed_rule_shows_only_in_what_no_table_keeps(story, monkeypatch):
    before, installed = records(story.explain(vin(2))), explain_vehicle.apply
    changed = dict.fromkeys(["leading_source", "listing_state", "trim_code"], F.lit("new"))
    monkeypatch.setattr(explain_vehicle, "apply", lambda *given: installed(*given).withColumns(changed))
    moved = [(fact["item"], fact["value"]) for fact in records(story.explain(vin(2))) if fact not in before]
    assert moved == [("leading_source", "new")]


@pytest.mark.parametrize(
    ("key", "subjects"),
    [
        (f" {vin(4).lower()} ", [vin(4)]),
        (hashed("vin", vin(4)).upper(), [vin(4)]),
        (hashed("order_number", "ORDER4"), [vin(4)]),
        ("reused", [vin(6), vin(7), "order REUSED"]),
    ],
)
def test_any_name_finds_the_vehicle(told, key, subjects):
    found = [row for row in told(key, "summary", "item subject value") if row[0] == "inventory_id"]
    assert [subject for _, subject, _ in found] == subjects
    assert found[0][2] == hashed("vin", subjects[0])


def test_a_vehicle_that_left_the_window_still_has_its_history(told):
    assert told(vin(10), "summary", "note") == [("not published: last sighted before window_days began",)]
    assert told(vin(10), "timeline", "last_date value") == [(day(-400), "DEALER_STOCK")]


def test_an_earlier_run_is_explained_as_it_was(told):
    assert told("ORDER4", "timeline", "subject last_date value", run=1) == [("order ORDER4", day(6), "FACTORY")]


def test_the_settings_are_those_of_the_run_not_of_the_reader(story_copy):
    ledger = Ledger(story_copy.lake)
    recorded = json.loads(ledger.runs[-1].settings) | {"source_priority": ["accessaudi", "onegraph"]}
    ledger.runs[-1].settings = json.dumps(recorded)
    ledger.save_runs()
    assert story_copy.explain(vin(1)).where("item = 'leading_source'").first()["value"] == "accessaudi"


def test_a_model_shows_its_revisions_its_line_and_its_vehicles(told):
    plus = hashed("model", 2026, "8WCAAY", "WPS")
    assert told(plus, "timeline", "first_date last_date value") == [
        (day(1), day(3), "8WCAAY0WPS_2026"),
        (day(4), day(12), "8WCAAY1WPS_2026"),
    ]
    assert ("model_name", "A4 sedan", "accessaudi") in told(plus, "fields", "item value source")
    assert told(plus, "line", "item") == [('""',), ("WPS",)]
    assert told(plus, "vehicles", "item value") == [("SOLD", "1")]
    assert [file for (file,) in told(plus, "files", "item")] == [
        "onegraph_carlines/2026-03-12/carlines.jsonl",
        "accessaudi_product_models/2026-03-12/products.jsonl",
    ]


def test_a_model_that_only_vehicles_carry_says_so(told):
    assert "no model feed states it" in told(hashed("model", 2026, "ZZZZZZ", ""), "summary", "note")[0][0]


@pytest.mark.parametrize("key", [vin(404), "0123456789abcdef", "' OR 1=1 --", ""])
def test_an_unknown_key_is_refused(story, key):
    with pytest.raises(AudiError, match="is no VIN, order number, id, dealer or option code in run 3"):
        story.explain(key)


def test_the_command_prints_every_vehicle_of_an_order_number(story, command):
    printed = command(story, "explain", "REUSED")
    assert printed.startswith("REUSED names 3 vehicles.")
    assert printed.count("Timeline") == 3
    assert "Trims of the line" in command(story, "explain", hashed("model", 2026, "8WCAAY", ""))
