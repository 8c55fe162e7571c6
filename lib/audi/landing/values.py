"""What one stated value means.

Each reader takes a JSON value that is not null. It gives None for a blank, and raises ValueError for a value that is
unreadable or absurd, which costs that field alone.
"""

import re
from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Decimal

from dateutil import parser

YEARS = range(1980, 2040)
LOWEST_PRICE, HIGHEST_PRICE = 10_000, 1_000_000
MAX_NUMBER = 10**9  # whatever is smaller fits an int column, and a money column
CENT = Decimal("0.01")
NUMBER = re.compile(r"[+-]?\$? ?((\d{1,3}(,\d{3})+|\d+)(\.\d*)?|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
VIN = re.compile(r"[A-HJ-NPR-Z0-9]{17}")
VIN_YEAR_LETTERS = "ABCDEFGHJKLMNPRSTVWXY123456789"
FLAGS = {"TRUE": True, "T": True, "YES": True, "Y": True, "1": True}
FLAGS |= {"FALSE": False, "F": False, "NO": False, "N": False, "0": False}


def words(stated: object) -> str | None:
    """Text as it was stated."""
    if type(stated) not in (str, int):
        raise ValueError("not text")
    text = str(stated)
    return text if text.strip() else None


def code(stated: object) -> str | None:
    if (text := words(stated)) is None:
        return None
    text = text.strip().upper()
    if not text.isprintable() or "\N{REPLACEMENT CHARACTER}" in text:
        raise ValueError("damaged text")
    return text


def dealer_id(stated: object) -> str | None:
    """The last five characters. An id that passed through a number has lost its leading zeros."""
    if (text := code(stated)) is None:
        return None
    return (text.zfill(5) if text.isdecimal() else text)[-5:]


def status(stated: object) -> str | None:
    text = code(stated)
    return text and re.sub("[^A-Z0-9]+", "_", text)


def flag(stated: object) -> bool | None:
    if isinstance(stated, bool):
        return stated
    if (text := code(stated)) is None:
        return None
    if text not in FLAGS:
        raise ValueError("neither true nor false")
    return FLAGS[text]


def number(stated: object) -> Decimal | None:
    """In US spelling: 52400.0 or $52,400.00."""
    if (text := words(stated)) is None:
        return None
    if not NUMBER.fullmatch(text.strip()):
        raise ValueError("not a number")
    value = Decimal(text.replace("$", "").replace(",", "").replace(" ", ""))
    if value.copy_abs() >= MAX_NUMBER:
        raise ValueError("too large")
    return value


def integer(stated: object) -> int | None:
    if (value := number(stated)) is None:
        return None
    if value != int(value):
        raise ValueError("not whole")
    return int(value)


def degrees(stated: object) -> float | None:
    value = number(stated)
    return None if value is None else float(value)


def money(stated: object) -> Decimal | None:
    value = number(stated)
    return None if value is None else value.quantize(CENT, ROUND_HALF_UP)


def vehicle_price(stated: object) -> Decimal | None:
    price = money(stated)
    if price is not None and not LOWEST_PRICE <= price <= HIGHEST_PRICE:
        raise ValueError("a monthly payment, cents or a placeholder")
    return price


def sales_year(stated: object) -> int | None:
    year = integer(stated)
    if year is not None and year not in YEARS:
        raise ValueError("no model year")
    return year


def vin(stated: object) -> str | None:
    text = code(stated)
    if text and not is_valid_vin(text):
        raise ValueError("no VIN")
    return text


def is_valid_vin(text: str) -> bool:
    is_filler = text.endswith(("000000", "XXXXXX")) or text == text[:1] * len(text)
    return not is_filler and VIN.fullmatch(text) is not None


def vin_year(vin: str | None) -> int | None:
    """Position 10 repeats every 30 years. A letter in position 7 marks the cycle that began in 2010."""
    if vin is None or (place := VIN_YEAR_LETTERS.find(vin[9])) < 0:
        return None
    return place + (2010 if vin[6].isalpha() else 1980)


def moment(stated: object) -> datetime | None:
    """A date or a time, in any spelling with one reading. With no zone it is UTC."""
    if (text := words(stated)) is None:
        return None
    starts_with_year = bool(re.match(r"\s*\d{4}", text))
    try:
        # Parsing twice, with opposite assumptions, exposes a guess.
        one, other = (
            parser.parse(text, default=default, dayfirst=flip, yearfirst=flip, tzinfos=_known_zone).astimezone(UTC)
            for default, flip in ((datetime(2000, 1, 1), False), (datetime(2004, 3, 3), not starts_with_year))
        )
    except (ValueError, ArithmeticError):
        raise ValueError("is not a date or a UTC time") from None
    if one != other:
        raise ValueError("could be more than one day")
    return one


def _known_zone(name: str | None, offset: int | None) -> int:
    if name and offset is None:
        raise ValueError(name)
    return offset or 0
