"""The few queries of the alerts, on either engine."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from audi.alerts.moves import Moves, moves
from audi.alerts.results import findings_in
from audi.alerts.surveying import survey
from audi.config.settings import Settings
from audi.engine.arrow import frame, records
from audi.lake.publish import Publish
from audi.pipeline.checking import advise
from audi.tables import registry
from payloads import day, vin

ONEGRAPH, LINE = "onegraph_inventory", {"sales_model_year": 2026, "model_code": "4MQAX2"}


def feed_day(number, **filled):
    counts = [{"field": field, "records": count} for field, count in filled.items()]
    return {"feed": ONEGRAPH, "snapshot_date": day(number), "records": 10, "rejected": 0, "filled": counts}


def listed(number, **line):
    return LINE | line | {"subject": "model", "source": "onegraph", "snapshot_date": day(number), "sightings": 9}


TABLES = {
    "ops.feed_days": [
        feed_day(1, stated_vin=10, vehicle_order_status=10, msrp=10, exterior_color=10),
        feed_day(2, stated_vin=10, vehicle_order_status=9, msrp=0, exterior_color=0),
    ],
    "transformed.day_summary": [listed(1), listed(2, model_code="GUBAAY")],
    "consolidated.models": [{"model_year": 2026, "model_code": "4MQAX2", "carline_name": "2026 Audi Q7"}],
}


@pytest.fixture
def read(spark):
    return lambda name, rows=None: frame(spark, registry.tables()[name].ddl, rows or TABLES.get(name, []))


@pytest.mark.system  # on Sail, every whole run has it
def test_the_checks_against_history_get_their_rows_from_the_tables(read):
    found = survey(read, SimpleNamespace(loads={}, loads_since=lambda run: []), None, day(2), Settings())
    assert [result.error for result in found.results if result.error] == []
    assert [str(finding) for finding in found.findings if finding.section == "checks"] == [
        f"cars_without_status: {ONEGRAPH}: 10% of its cars (1 of 10) have no status; "
        "each keeps the last that was stated",
        "vanished_models: 2026 Q7 (4MQAX2): OneGraph lists 0, against 9 before 2026-03-02",
    ]


def test_checks_share_a_query_and_a_broken_one_silences_no_other(read):
    share, vanished = (registry.checks()[name] for name in ("quarantine_share", "vanished_fields"))
    results = advise([share, vanished], read, {"as_of": day(2)})
    assert [result.offending_rows for result in results] == [0, 2]
    assert [finding.subject for finding in findings_in(results)] == [f"{ONEGRAPH} exterior_color", f"{ONEGRAPH} msrp"]
    broken = replace(vanished, transform=lambda days: days.select("no_such_column"))
    assert [result.offending_rows for result in advise([share, broken], read, {})] == [0, None]


def test_moves_are_what_changed_in_the_weeks_that_were_derived(read, monkeypatch):
    def inventory(*states):
        rows = [
            {"inventory_id": str(at), "listing_state": state.upper(), "last_listed_week": day(2 if at else -5)}
            | {"arrival_date": day(1) if state.isupper() else None}  # in capitals once it has arrived
            for at, state in enumerate(states)
        ]
        return read("consolidated.inventory", rows)

    before = inventory("active", "active", "ACTIVE", "active", "SOLD", "SOLD")
    after = inventory("SOLD", "ACTIVE", "SOLD", "SOLD", "ACTIVE", "SOLD", "ACTIVE")
    monkeypatch.setattr(Publish, "read_as_declared", lambda *_: before)
    run = SimpleNamespace(derived_weeks={"consolidated.inventory": [day(2)]})
    assert moves(lambda name: after, SimpleNamespace(last_publish=run), run) == Moves(arrivals=3, sales=2, reversals=1)


@pytest.mark.parametrize(("meaning", "status"), [("unknown", None), ("DEALER_STOCK", "DEALER_STOCK")])
def test_a_setting_says_what_no_status_means_on_onegraph_alone(read, meaning, status):
    spells, sighting = registry.tables()["enriched.spells"], {"is_kept": True, "vin": vin(1), "snapshot_date": day(1)}
    feeds = [read(name, [sighting]) for name in spells.inputs]
    rows = spells.apply(spells.transform, *feeds, settings=Settings(no_status_means=meaning))
    found = {
        row["source"]: row["vehicle_order_status"] for row in records(rows.select("source", "vehicle_order_status"))
    }
    assert found == {"onegraph": status, "accessaudi": None}
