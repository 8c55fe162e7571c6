"""The few values that a client must read from an answer in order to ask its next question."""

from collections.abc import Callable
from typing import Any

from audi.landing import values


def code(value: Any) -> str:
    return _read(values.code, value) or ""


def dealer_id(value: Any) -> str:
    return _read(values.dealer_id, value) or ""


def integer(value: Any) -> int | None:
    return _read(values.integer, value)


def _read[Value](reader: Callable[[object], Value], stated: Any) -> Value | None:
    try:
        return None if stated is None else reader(str(stated))
    except ValueError:
        return None
