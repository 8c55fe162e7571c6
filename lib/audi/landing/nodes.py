"""Many parsed nodes of one group, read into columns. A column at a time is several times faster than a row."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, compress, count, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from audi.landing.json_text import INTO_LIST, Broken, Paths, attribute, steps

Reader = Callable[[object], Any]  # see values.py

PLAIN = {str, bool, type(None)}
WRONG_KIND = object()  # what a path leads to through a node that is not the object or the list that it should be


class Elements(NamedTuple):
    values: list[Any]
    owners: NDArray[np.int_]  # the row of each value
    bounds: list[int]  # a row's values lie between its own bound and the next


class Nodes:
    """Each node is a row. Reading fills `columns`, and notes what was dropped and which rows are rejected."""

    def __init__(self, paths: Paths, group: str, nodes: list[Any]) -> None:
        self._paths, self._fields = paths, paths[group]
        self.columns: dict[str, list[Any]] = {}
        self.dropped: defaultdict[int, set[str]] = defaultdict(set)  # by row: the columns that lost a value
        self.reasons = {row: node.reason for row, node in enumerate(nodes) if type(node) is Broken}
        self._reached: dict[tuple[str, ...], list[Any]] = {(): nodes}

    def __len__(self) -> int:
        return len(self._reached[()])

    def read(self, column: str, reader: Reader, field: str | None = None) -> list[Any]:
        """Fill a column from a field, by default the one of the same name."""
        self.columns[column], unreadable = meanings(self.stated(field or column), reader)
        self.drop(column, unreadable)
        return self.columns[column]

    def read_lists(self, column: str, reader: Reader, field: str | None = None) -> list[list[Any]]:
        """The same for a field with `[]` in its path. An element that is null or dropped is None in its list."""
        elements = self.elements(column, field or column)
        values, unreadable = meanings(elements.values, reader)
        self.drop(column, elements.owners[unreadable].tolist())
        self.columns[column] = [values[start:end] for start, end in pairwise(elements.bounds)]
        return self.columns[column]

    def children(self, field: str) -> tuple["Nodes", list[int]]:
        """The elements of a list that holds a group, and the row that each belongs to."""
        elements, owners, _ = self.elements(field, field)
        return Nodes(self._paths, field, elements), owners.tolist()

    def explode(self, field: str) -> "Nodes":
        """A row per element of a list that holds a group, with this row's columns. A row with no element stays.

        The column `<field>_position` is the element's place in its list, and null where there is none.
        """
        elements, _, bounds = self.elements(field, field)
        rows = [(owner, at) for owner, span in enumerate(pairwise(bounds)) for at in range(*span) or [None]]
        exploded = Nodes(self._paths, field, [None if at is None else elements[at] for _, at in rows])
        exploded.columns = {name: [values[owner] for owner, _ in rows] for name, values in self.columns.items()}
        exploded.columns[f"{field}_position"] = [None if at is None else at - bounds[owner] for owner, at in rows]
        for row, (owner, at) in enumerate(rows):
            if owner in self.reasons:
                exploded.reasons[row] = self.reasons[owner]
            if owner in self.dropped and at in (None, bounds[owner]):  # counted once
                exploded.dropped[row] = set(self.dropped[owner])
        return exploded

    def drop(self, column: str, rows: Iterable[int]) -> None:
        for row in rows:
            self.dropped[row].add(column)

    def reject(self, reason: str, verdicts: Iterable[object]) -> None:
        """Quarantine each row whose verdict is true. A row keeps the first reason that it was given."""
        for row in compress(count(), verdicts):
            self.reasons.setdefault(row, reason)

    def lack_list(self, field: str) -> list[bool]:
        return [not isinstance(node, list) for node in self.stated(field)]

    def stated(self, field: str) -> list[Any]:
        """What each node holds at a field's path; for a list, the list itself."""
        return self._reach(tuple(steps(self._fields[field].partition(INTO_LIST)[0])))

    def elements(self, column: str, field: str) -> Elements:
        """What all the rows' lists hold at a field's path, in one list. What is no list is dropped from `column`."""
        values, owners = self.stated(field), np.arange(len(self))
        path = steps(self._fields[field])
        for step in path[path.index(INTO_LIST) :] if INTO_LIST in path else [INTO_LIST]:
            if step != INTO_LIST:
                values = _at_key(values, step)
                continue
            strays = [at for at, node in enumerate(values) if type(node) is not list and node is not None]
            self.drop(column, owners[strays].tolist())
            lists = [node if type(node) is list else () for node in values]
            values, owners = list(chain.from_iterable(lists)), owners.repeat(np.fromiter(map(len, lists), int))
        return Elements(values, owners, owners.searchsorted(np.arange(len(self) + 1)).tolist())

    def _reach(self, keys: tuple[str, ...]) -> list[Any]:
        if keys not in self._reached:
            self._reached[keys] = _at_key(self._reach(keys[:-1]), keys[-1])
        return self._reached[keys]


def meanings(stated: Sequence[Any], reader: Reader) -> tuple[list[Any], list[int]]:
    """What each value means, and the places of those that are dropped. A text that repeats is read once."""
    if not set(map(type, stated)) <= PLAIN:
        # An integer becomes its digits, since 1 and true would be one key. An object or a list is no value.
        stated = [v if type(v) in PLAIN else str(v) if type(v) is int else WRONG_KIND for v in stated]
    known: dict[Any, Any] = dict.fromkeys(stated)
    unreadable = set()
    for value in known:
        try:
            known[value] = None if value is None else reader(value)
        except ValueError:
            unreadable.add(value)
    places = [at for at, value in enumerate(stated) if value in unreadable] if unreadable else []
    return list(map(known.__getitem__, stated)), places


def _at_key(nodes: list[Any], key: str) -> list[Any]:
    name = attribute(key)
    return [None if node is None else getattr(node, name, WRONG_KIND) for node in nodes]
