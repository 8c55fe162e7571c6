"""JSON text to objects that hold only what a feed's field paths name.

Any node may be of any kind, so that a stray string or list costs its own field and not its document.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

Paths = Mapping[str, Mapping[str, str]]  # by group, then by field: `fields` in feeds.yml

INTO_LIST = "[]"
BROKEN_JSON = "broken JSON"


class JsonObject(msgspec.Struct, gc=False):
    """Its attributes are named by `attribute`."""


@dataclass(frozen=True)
class Broken:
    """In the place of a text that is not JSON."""

    reason: str


def steps(path: str) -> list[str]:
    """`a.b[].c` is a, b, [], c."""
    return [step for step in path.replace(INTO_LIST, f".{INTO_LIST}").split(".") if step]


def attribute(key: str) -> str:
    """No string, number or list has an attribute of such a name."""
    return f"at_{key}"


class Parser:
    """Parses texts of one group. The field named `unparsed` stays text, to be parsed only if it is new."""

    def __init__(self, paths: Paths, group: str, unparsed: str | None = None) -> None:
        shape = _Shape()
        shape.add_group(paths, group, unparsed)
        self._decode = msgspec.json.Decoder(shape.as_type(), float_hook=_as_written).decode

    def __call__(self, text: bytes) -> Any:
        try:
            return self._decode(text)
        except (ValueError, RecursionError):
            return self._parse_mended(text)

    def _parse_mended(self, text: bytes) -> Any:
        """One NaN, or half an emoji, would otherwise cost a page of 200 cars."""
        try:
            value = json.loads(text.decode(), parse_float=_as_written, parse_int=str, parse_constant=lambda _: {})
            spelled = json.dumps(value, ensure_ascii=False).encode("utf-16", "surrogatepass")
            return self._decode(spelled.decode("utf-16", "replace"))
        except ValueError as error:
            return Broken(f"{BROKEN_JSON}: {error}")
        except RecursionError:
            return Broken("nested too deeply")


def _as_written(number: str) -> str:
    """The code 1E3 is not 1000, and a price is exact. An id that passed through a float loses its `.0` again."""
    return number.removesuffix(".0")


@dataclass
class _Shape:
    """What the paths reach below one node."""

    below: dict[str, "_Shape"] = field(default_factory=dict)
    stays_text: bool = False

    def add_group(self, paths: Paths, group: str, unparsed: str | None) -> None:
        for name, path in paths[group].items():
            end = self
            for step in steps(path):
                end = end.below.setdefault(step, _Shape())
            if name == unparsed:
                end.stays_text = True
            elif name in paths:
                end.add_group(paths, name, unparsed)

    def as_type(self) -> Any:
        if self.stays_text:
            return msgspec.Raw
        if not self.below:
            return Any
        types = {key: shape.as_type() for key, shape in self.below.items()}
        element = types.pop(INTO_LIST, Any)
        fields = [(attribute(key), kind, None) for key, kind in types.items()]
        keys = {attribute(key): key for key in types}
        as_object = msgspec.defstruct("Object", fields, bases=(JsonObject,), rename=keys)
        return as_object | list[element] | str | int | float | bool | None  # type: ignore[valid-type]
