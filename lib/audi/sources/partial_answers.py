"""An answer that holds both data and errors: what the errors cost, and how two such answers make one."""

from dataclasses import dataclass
from typing import Any

from audi.sources.queries import Keys


@dataclass(frozen=True)
class FieldError:
    reason: str  # with any secret hidden
    path: tuple[str | int, ...] = ()  # keys and list positions
    kind: str = ""  # the service's own code for it
    unknown_field: str | None = None  # the name of one that the schema lacks

    @property
    def keys(self) -> Keys:
        return _keys(self.path)

    @property
    def position(self) -> int | None:
        """Of the record at fault, in the outermost list."""
        return next((step for step in self.path if isinstance(step, int)), None)


@dataclass(frozen=True)
class Answer:
    data: Any
    errors: tuple[FieldError, ...] = ()

    def nulled_by(self, error: FieldError) -> Keys:
        """The field that failed or, where that may not be null, the one above it that was nulled instead."""
        node = self.data
        for depth, step in enumerate(error.path):
            if node is None:
                return _keys(error.path[:depth])
            try:
                node = node[step]
            except (LookupError, TypeError):
                break
        return error.keys

    def values(self, keys: Keys) -> list[Any]:
        """A field's value in each record, None where the way to it is null."""
        nodes = [self.data]
        for key in keys:
            found = (node.get(key) if isinstance(node, dict) else None for node in nodes)
            nodes = [element for value in found for element in (value if isinstance(value, list) else [value])]
        return nodes

    def lacks(self, keys: Keys) -> bool:
        """Whether no record has a value for the field."""
        return all(value is None for value in self.values(keys))


def restored(lean: Any, earlier: Any) -> Any:
    """An answer to fewer fields, with the others taken from an earlier answer for each record that is the same."""
    if isinstance(lean, dict) and isinstance(earlier, dict):
        return earlier | {key: restored(value, earlier.get(key)) for key, value in lean.items()}
    if isinstance(lean, list) and isinstance(earlier, list) and len(lean) == len(earlier):
        return [restored(new, old) if _agree(new, old) else new for new, old in zip(lean, earlier, strict=True)]
    return lean


def _agree(lean: Any, earlier: Any) -> bool:
    """A list may have moved between two requests, so a place in it does not identify a record."""
    if isinstance(lean, dict) and isinstance(earlier, dict):
        return all(_agree(value, earlier.get(key)) for key, value in lean.items())
    if isinstance(lean, list) and isinstance(earlier, list):
        return len(lean) == len(earlier) and all(map(_agree, lean, earlier))
    return earlier is None or bool(lean == earlier)


def _keys(path: tuple[str | int, ...]) -> Keys:
    return tuple(step for step in path if isinstance(step, str) and step != "@")  # a gateway's "every element"
