from datetime import UTC, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audi.landing import values
from audi.landing.nodes import meanings

DROPPED = "dropped"
EVENING = datetime(2026, 3, 2, 17, 30, tzinfo=UTC)
CASES = {
    values.words: {" Audi é ": " Audi é ", 7052: "7052", " ": None, True: DROPPED},
    values.code: {" pxc\t": "PXC", "\xa0pxc": "PXC", "010": "010", 123: "123", " \r\n": None}
    | dict.fromkeys(["P\x00C", "PX\ufffd", False], DROPPED),
    values.dealer_id: dict.fromkeys(["USA22C10", "422C10", " 22c10 ", "USAA22C10"], "22C10")
    | {1234: "01234", "234": "00234", "401234": "01234", "2C10": "2C10", " ": None},
    values.status: {"Center Stock": "CENTER_STOCK", "Held - Port 2": "HELD_PORT_2", " ": None},
    values.flag: {True: True, "False": False, " yes": True, 0: False, "": None, "maybe": DROPPED},
    values.integer: {"2026": 2026, "2026.0": 2026, " 2026 ": 2026, 0: 0, "": None}
    | dict.fromkeys(["n/a", "49.6", "9999999999", "1e400", "1_000", "\N{ARABIC-INDIC DIGIT ONE}"], DROPPED),
    values.sales_year: {1980: 1980, "2039": 2039} | dict.fromkeys([26, 1979, 2040, "MY26"], DROPPED),
    values.money: {0: 0, "-1,250": -1250, "-$500": -500, "0.005": Decimal("0.01"), "0.015": Decimal("0.02")},
    values.vehicle_price: dict.fromkeys([48900, "48900.0", "$48,900.00", " $ 48900 ", "+48900.", "4.89E4"], 48900)
    | {"48900.55": Decimal("48900.55"), 10_000: 10_000, 1_000_000: 1_000_000}
    | dict.fromkeys([0, -48900, 699, "9999.99", 1_000_001, 4_890_000, "NaN", "1e30", "call us"], DROPPED)
    | dict.fromkeys(["48.900", "48900,00", "48 900", "4,89,00", "0xBF04", "48900d"], DROPPED),
    values.moment: {
        "2026-03-02": datetime(2026, 3, 2, tzinfo=UTC),
        "2026-03-02 17:30:00.25 UTC": EVENING.replace(microsecond=250_000),
    }
    | dict.fromkeys(["2026-03-02T17:30:00Z", "2026-03-02 17:30:00 UTC", "2026/3/2 17:30"], EVENING)
    | {"2026-03-02T12:30:00-05:00": EVENING}
    | dict.fromkeys(["soon", "now", "17:30", "2026", "03/02/2026", "2026-03-02 17:30 PST", 1772472600], DROPPED),
    values.vin: {" wauzzzf50ta000001": "WAUZZZF50TA000001", "WAUZZZF50TA100000": "WAUZZZF50TA100000", "": None}
    | dict.fromkeys(["TBD", "WAUZZZF50TA00001", "WAUZZZF50TA0000001"], DROPPED)
    | dict.fromkeys([f"WAUZZZF50TA00000{last}" for last in "IOQ-"], DROPPED)
    | dict.fromkeys(["WAUZZZF50TA000000", "WAUZZZF50TAXXXXXX", "1" * 17, "Z" * 17], DROPPED),
}


@pytest.mark.parametrize("reader", CASES, ids=lambda reader: reader.__name__)
def test_a_stated_value_is_read_or_dropped(reader):
    stated = list(CASES[reader])
    found, dropped = meanings(stated, reader)
    assert {value: DROPPED if at in dropped else found[at] for at, value in enumerate(stated)} == CASES[reader]


@pytest.mark.parametrize("reader", CASES, ids=lambda reader: reader.__name__)
def test_null_is_no_value_and_an_object_or_a_list_is_dropped(reader):
    assert meanings([None, {"a": 1}, [1]], reader) == ([None] * 3, [1, 2])


def test_one_and_true_are_not_taken_for_each_other():
    assert meanings([1, True], values.code) == (["1", None], [1])


@given(st.text() | st.text("0123456789+-.,:$eE TZ/") | st.integers())
def test_no_text_makes_a_reader_fail(stated):
    for reader in CASES:
        [found], dropped = meanings([stated], reader)
        assert not (dropped and found is not None)


@given(st.decimals(10_000, 1_000_000, places=2))
def test_a_price_reads_the_same_with_a_dollar_sign_and_commas(price):
    assert values.vehicle_price(f"${price:,}") == values.vehicle_price(str(price)) == price


def test_position_ten_gives_the_year_in_the_cycle_that_position_seven_marks():
    years = {"A": 2010, "J": 2018, "P": 2023, "R": 2024, "V": 2027, "Y": 2030, "1": 2031, "9": 2039}
    assert {letter: values.vin_year(f"WAUZZZF50{letter}A000001") for letter in years} == years
    assert [values.vin_year(f"WAUZZZ850{letter}A000001") for letter in "A90UZ"] == [1980, 2009, None, None, None]
