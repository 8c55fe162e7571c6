"""What a GraphQL service says of itself, if it will."""

from contextlib import closing
from typing import Any

from graphql import (
    GraphQLError,
    GraphQLField,
    GraphQLInputObjectType,
    GraphQLSchema,
    build_client_schema,
    get_introspection_query,
    get_named_type,
)

from audi.config.services import Sources
from audi.errors import AudiError
from audi.sources.questions import service_of


def schema_of(feed: str, sources: Sources) -> GraphQLSchema | None:
    """None if the feed's service keeps it to itself, as many do."""
    try:
        with closing(service_of(feed, sources.model_copy(update={"attempts": 1}))) as service:
            answer = service.ask(get_introspection_query(descriptions=False), {}, lambda _: False)
        return build_client_schema(answer.data, assume_valid=True)
    except (AudiError, GraphQLError, LookupError, TypeError):
        return None


def signature(field: GraphQLField) -> str:
    """Its arguments, each input spelled out one level down."""
    return ", ".join(f"{name}: {_spelled(argument.type)}" for name, argument in field.args.items()) or "no arguments"


def _spelled(kind: Any) -> str:
    if not isinstance(named := get_named_type(kind), GraphQLInputObjectType):
        return str(kind)
    return f"{kind} {{{', '.join(f'{name}: {field.type}' for name, field in named.fields.items())}}}"
