"""The decoder of stock pages, with no engine: what odd JSON costs, and that remembering repeats changes nothing."""

import json
from datetime import date

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audi.config.settings import Settings
from audi.landing import decoder
from audi.landing.decoder import Decoder, Records
from audi.landing.reading import DOCUMENTS
from audi.transformed.onegraph_inventory import _read_cars, _read_pages
from payloads import STOCK, car, page, vin

TEXTS = ["reject_reason", "dropped_fields", "vin", "dealer_id", "commission_number", "model_code", "exterior_color"]
SCHEMA = pa.schema(
    dict.fromkeys(TEXTS, pa.string())
    | dict.fromkeys(["line_number", "position", "sales_model_year", "search_total"], pa.int32())
    | {"msrp": pa.decimal128(12, 2), "option_codes": pa.list_(pa.string())}
)
DECODER = Decoder(
    Settings().feeds["onegraph_inventory"].fields, SCHEMA, _read_pages, Records("cars", "cars", _read_cars)
)
HOLE = "<odd>"


def decoded(*texts, batch_size=100):
    origin = {"snapshot_date": date(2026, 3, 1), "file_name": "pages.jsonl"}
    rows = [origin | {"line_number": number, "payload": text} for number, text in enumerate(texts, 1)]
    batches = pa.Table.from_pylist(rows, DOCUMENTS).to_batches(batch_size)
    return [row for batch in DECODER(batches) for row in batch.to_pylist()]


def sound_car(serial, **changes):
    stated = {"id": "8WCAAY 0 2026", "year": 2027, "options": "9VS PCV", "msrp": 50_000, "paint": "0E0E"}
    return car(vin(serial), "22C10", STOCK, **stated | changes)


@pytest.mark.parametrize(
    ("changes", "spelling", "differences"),
    [
        ({"msrp": HOLE}, "5.0E4", {}),
        ({"msrp": HOLE}, "1e400", {"msrp": None, "dropped_fields": "msrp"}),
        ({"msrp": HOLE}, "NaN", {"msrp": None, "dropped_fields": "msrp"}),
        ({"msrp": HOLE}, "9" * 5000, {"msrp": None, "dropped_fields": "msrp"}),
        ({"msrp": HOLE}, "[50000]", {"msrp": None, "dropped_fields": "msrp"}),
        ({"paint": HOLE}, "1E3", {"exterior_color": "1E3"}),
        ({"paint": HOLE}, "-Infinity", {"exterior_color": None, "dropped_fields": "exterior_color"}),
        ({"paint": HOLE}, r'"0E\ud83d"', {"exterior_color": None, "dropped_fields": "exterior_color"}),
        ({"commissionNumber": HOLE}, "700100200.0", {"commission_number": "700100200"}),
        ({"commissionNumber": HOLE}, str(2**70), {"commission_number": str(2**70)}),
        ({"year": HOLE}, "27", {"sales_model_year": 2026, "dropped_fields": "sales_model_year"}),
        ({"features": [{"pr3": "9VS"}, HOLE]}, '"PCV"', {"option_codes": ["9VS"], "dropped_fields": "option_codes"}),
        ({"features": HOLE}, '{"pr3": "9VS"}', {"option_codes": None, "dropped_fields": "option_codes"}),
        ({"features": HOLE}, "1e400", {"option_codes": None, "dropped_fields": "option_codes"}),
        ({"carPrices": HOLE}, '["list"]', {"msrp": None, "dropped_fields": "prices"}),
        ({"unknown": HOLE}, r'[1e400, NaN, "\ud83d"]', {}),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_an_odd_value_costs_its_own_field_at_most(changes, spelling, differences):
    first, second, third = decoded(json.dumps(page([sound_car(1), sound_car(2), sound_car(3)])))
    odd = json.dumps(page([sound_car(1), sound_car(2, **changes), sound_car(3)])).replace(f'"{HOLE}"', spelling)
    assert decoded(odd) == [first, second | differences, third]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{"a":', "broken JSON"),
        ("{'a': 1}", "broken JSON"),
        ('{"a": 1} {"a": 2}', "broken JSON"),
        ("<html>502 Bad Gateway</html>", "broken JSON"),
        ("[1]", "not a JSON object"),
        ("null", "not a JSON object"),
        ('{"data": "none"}', "no stock search result"),
        ("[" * 2_000_000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_document_is_one_reject_and_spares_its_neighbours(text, reason):
    sound = json.dumps(page([sound_car(1)]))
    before, reject, after = decoded(sound, text, sound)
    assert (before["vin"], after["vin"], reject["line_number"], reject["position"]) == (vin(1), vin(1), 2, None)
    assert reject["reject_reason"].startswith(reason)


def test_what_a_page_itself_lost_is_counted_once():
    rows = decoded(json.dumps(page([sound_car(1, msrp=1), sound_car(2)], total="many")))
    assert [row["dropped_fields"] for row in rows] == ["search_total,msrp", None]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["id", "code", "pr3"]), inner),
    max_leaves=4,
)


@st.composite
def damaged(draw, node):
    """The node, with any JSON value in the place of itself or of one node below it."""
    if not isinstance(node, dict | list) or not node or draw(st.integers(0, 5)) == 0:
        return draw(JSON)
    copy, key = node.copy(), draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
    copy[key] = draw(damaged(node[key]))
    return copy


@given(damaged(sound_car(2)))
def test_no_damage_to_a_car_costs_another(damaged_car):
    first, _, third = decoded(json.dumps(page([sound_car(1), sound_car(2), sound_car(3)])))
    found = decoded(json.dumps(page([sound_car(1), damaged_car, sound_car(3)])))
    assert (found[0], found[1]["position"], found[2]) == (first, 1, third)


CARS = st.builds(sound_car, st.integers(1, 3), msrp=st.sampled_from([699, 50_000, 51_000])) | st.none()


@given(st.lists(st.lists(CARS, max_size=4), max_size=6), st.integers(1, 3), st.sampled_from([0, 1000, 10**6]))
def test_pages_read_together_as_they_do_alone_whatever_is_remembered(pages, batch_size, remembered_bytes):
    texts = [json.dumps(page(cars)) for cars in pages]
    alone = [row | {"line_number": number} for number, text in enumerate(texts, 1) for row in decoded(text)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoder, "ROUND_BYTES", 1000)
        patch.setattr(decoder, "REMEMBERED_BYTES", remembered_bytes)
        assert decoded(*texts, batch_size=batch_size) == alone
