"""A feed's GraphQL query: the fields that it selects, and the same query without some of them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from graphql import (
    REMOVE,
    FieldNode,
    GraphQLError,
    InlineFragmentNode,
    Visitor,
    parse,
    print_ast,
    visit,
)

from audi.config.feeds import ESSENTIAL_FIELDS, Feed
from audi.errors import AudiError

type Keys = tuple[
    str, ...
]  # the way to a field from an answer's `data`, as GraphQL's errors give it, less list positions


@dataclass(frozen=True)
class Query:
    text: str
    names: dict[Keys, str]  # of the fields in the settings, such as cars.vin; a list comes before its own
    essential: frozenset[Keys]

    @classmethod
    def of(cls, name: str, feed: Feed) -> Self:
        names = dict(_names_in(feed, "document", ()))
        # The text states the query's own field, together with its arguments.
        text = feed.query.replace("{FIELDS}", _selection([keys[1:] for keys in names]))
        try:
            parse(text)
        except GraphQLError as error:
            raise AudiError(f"setting feeds.{name}.query: {error.message}") from None
        return cls(text, names, frozenset(keys for keys in names if names[keys] in ESSENTIAL_FIELDS[name]))

    @cached_property
    def fields(self) -> dict[Keys, str]:
        """Each selected field, with its name in the schema. Those of a named fragment are never left out."""
        finder = _Finder()
        visit(parse(self.text), finder)
        return finder.fields

    @property
    def optional(self) -> list[Keys]:
        """The innermost fields that the query can do without."""
        parents = {keys[:-1] for keys in self.fields}
        return [keys for keys in self.fields if keys not in parents and self.can_spare(keys)]

    def can_spare(self, keys: Keys) -> bool:
        return keys in self.fields and not any(is_within(needed, keys) for needed in self.essential)

    def without(self, unwanted: Collection[Keys]) -> Self:
        return replace(self, text=print_ast(visit(parse(self.text), _Pruner(unwanted)))) if unwanted else self

    def values_within(self, outer: Keys) -> list[Keys]:
        """The fields of the settings at or below `outer`, less the lists of records."""
        within = [keys for keys in self.names if is_within(keys, outer)]
        return [keys for keys in within if sum(is_within(other, keys) for other in within) == 1]

    def names_within(self, outer: Keys) -> list[str]:
        """Of those fields, with a list standing for all that it holds."""
        within = [keys for keys in self.names if is_within(keys, outer)]
        return [self.names[keys] for keys in within if sum(is_within(keys, other) for other in within) == 1]


def is_within(keys: Keys, outer: Keys) -> bool:
    return keys[: len(outer)] == outer


def _names_in(feed: Feed, group: str, above: Keys) -> Iterator[tuple[Keys, str]]:
    for name, path in feed.fields[group].items():
        keys = (*above, *path.replace("[]", "").split("."))
        yield keys[1:], f"{group}.{name}"
        if name in feed.fields:
            yield from _names_in(feed, name, keys)


def _selection(wanted: list[Keys]) -> str:
    below: dict[str, list[Keys]] = {}
    for keys in filter(None, wanted):
        below.setdefault(keys[0], []).append(keys[1:])
    return "{ " + " ".join(f"{key} {_selection(rest)}" if any(rest) else key for key, rest in below.items()) + " }"


class _Walker(Visitor):
    def enter_fragment_definition(self, *_: Any) -> Any:
        return self.SKIP

    @staticmethod
    def keys_of(node: FieldNode, ancestors: list[Any]) -> Keys:
        return tuple((one.alias or one.name).value for one in (*ancestors, node) if isinstance(one, FieldNode))


class _Finder(_Walker):
    def __init__(self) -> None:
        super().__init__()
        self.fields: dict[Keys, str] = {}

    def enter_field(self, node: FieldNode, _key: Any, _parent: Any, _path: Any, ancestors: list[Any]) -> None:
        self.fields[self.keys_of(node, ancestors)] = node.name.value


class _Pruner(_Walker):
    def __init__(self, unwanted: Collection[Keys]) -> None:
        super().__init__()
        self._unwanted = unwanted

    def enter_field(self, node: FieldNode, _key: Any, _parent: Any, _path: Any, ancestors: list[Any]) -> Any:
        return REMOVE if self.keys_of(node, ancestors) in self._unwanted else None

    def leave_field(self, node: FieldNode | InlineFragmentNode, *_: Any) -> Any:
        """An empty selection is not GraphQL."""
        return REMOVE if node.selection_set and not node.selection_set.selections else None

    leave_inline_fragment = leave_field
