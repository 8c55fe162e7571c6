"""The schemas that the simulated services hold a query to. They are guesses, as the shipped queries are."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from typing import Any

from graphql import (
    FieldNode,
    GraphQLObjectType,
    GraphQLSchema,
    OperationDefinitionNode,
    SelectionSetNode,
    build_schema,
    get_named_type,
    graphql_sync,
    parse,
    validate,
    value_from_ast_untyped,
)

type Selection = dict[str, tuple[str, Selection]]  # by key in the answer: the key in the market's documents, and below


@dataclass(frozen=True)
class Question:
    field: str
    arguments: dict[str, Any]
    selection: Selection


@lru_cache
def schema_of(service: str, renamed: tuple[tuple[str, str | None], ...] = ()) -> GraphQLSchema:
    schema = build_schema(files("audi.simulator").joinpath(f"data/{service}.graphql").read_text(), assume_valid=True)
    for place, new in renamed:
        owner, _, old = place.partition(".")
        if isinstance(kind := schema.get_type(owner), GraphQLObjectType):
            field = kind.fields.pop(old)
            if new:
                field.extensions = {"stored_as": old}
                kind.fields[new] = field
    return schema


def question_of(schema: GraphQLSchema, query: str, variables: dict[str, Any]) -> Question:
    """Of a query with one field and no fragments. An invalid one raises an ExceptionGroup of its faults."""
    field, selection = _validated(schema, query)
    arguments = {one.name.value: value_from_ast_untyped(one.value, variables) for one in field.arguments or ()}
    return Question(field.name.value, arguments, selection)


def introspect(schema: GraphQLSchema, query: str) -> object:
    return graphql_sync(schema, query).formatted


def selected(value: Any, selection: Selection) -> Any:
    """GraphQL's own executor is far slower, and would mend the odd values that the market states on purpose."""
    if isinstance(value, list):
        return [selected(element, selection) for element in value]
    if isinstance(value, dict):
        return {key: selected(value.get(stored), below) for key, (stored, below) in selection.items()}
    return value


@lru_cache
def _validated(schema: GraphQLSchema, query: str) -> tuple[FieldNode, Selection]:
    document = parse(query)
    if errors := validate(schema, document):
        raise ExceptionGroup("invalid query", [ValueError(error.message) for error in errors])
    (operation,) = (one for one in document.definitions if isinstance(one, OperationDefinitionNode))
    (field,) = _fields(operation.selection_set)
    return field, {} if field.name.value == "__schema" else _selection(schema.query_type, operation.selection_set)


def _selection(kind: Any, selections: SelectionSetNode | None) -> Selection:
    found: Selection = {}
    for node in _fields(selections):
        field = kind.fields[node.name.value]
        below = _selection(get_named_type(field.type), node.selection_set)
        found[(node.alias or node.name).value] = field.extensions.get("stored_as", node.name.value), below
    return found


def _fields(selections: SelectionSetNode | None) -> Iterator[FieldNode]:
    return (node for node in (selections.selections if selections else ()) if isinstance(node, FieldNode))
