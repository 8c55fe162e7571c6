"""The fields that a service really has, as its schema or some of its records show them."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from graphql import GraphQLList, get_named_type, get_nullable_type, is_leaf_type, is_required_argument

type Shape = Holder | SchemaShape | SampleShape


@dataclass(frozen=True)
class Holder:
    """An object of which only some fields matter."""

    below: dict[str, Shape]  # by step of a path, such as `dealer` or `features[]`
    is_value = False


@dataclass(frozen=True)
class SchemaShape:
    kind: Any  # a named type

    @property
    def is_value(self) -> bool:
        return bool(is_leaf_type(self.kind))

    @cached_property
    def below(self) -> dict[str, Shape]:
        """A path cannot give a field an argument, so those that need one are left out."""
        return {
            name + "[]" * isinstance(get_nullable_type(field.type), GraphQLList): SchemaShape(
                get_named_type(field.type)
            )
            for name, field in getattr(self.kind, "fields", {}).items()
            if not any(map(is_required_argument, field.args.values()))
        }


@dataclass(frozen=True)
class SampleShape:
    values: list[Any]  # what each record has at one place

    @property
    def is_value(self) -> bool:
        return not any(isinstance(value, dict) for value in self.values)

    @property
    def is_empty(self) -> bool:
        return all(value is None for value in self.values)

    @cached_property
    def below(self) -> dict[str, Shape]:
        found: defaultdict[str, list[Any]] = defaultdict(list)
        for node in self.values:
            for key, value in node.items() if isinstance(node, dict) else ():
                found[key + "[]" * isinstance(value, list)] += value if isinstance(value, list) else [value]
        return {step: SampleShape(values) for step, values in found.items()}


def follow(shape: Shape, path: str) -> tuple[list[str], Shape]:
    """The steps of a path that exist, and where they lead."""
    taken = []
    for step in path.split("."):
        if step not in shape.below:
            break
        taken.append(step)
        shape = shape.below[step]
    return taken, shape
