"""One GraphQL feed: a small request and, only if that leaves a doubt, the service's schema."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from graphql import GraphQLField, GraphQLSchema, get_named_type

from audi.config.settings import Settings
from audi.doctor.paths import PathCheck
from audi.doctor.schemas import schema_of, signature
from audi.doctor.shapes import Holder, SampleShape, SchemaShape
from audi.doctor.verdicts import Verdict
from audi.errors import AudiError
from audi.sources.feed_client import Variables
from audi.sources.partial_answers import Answer
from audi.sources.queries import Query
from audi.sources.questions import client_of

SUGGESTION = re.compile(r"""Cannot query field ["'](\w+)["'][^?]*?Did you mean ["'](\w+)["']""", re.ASCII)


class LiveFeed:
    def __init__(self, name: str, settings: Settings, requests: Sequence[Variables]) -> None:
        """Sends the requests until one is answered with a record: a dealer may have no cars."""
        self._name, self._settings, self._feed = name, settings, settings.feeds[name]
        self._query = Query.of(name, self._feed)
        self.document: Any = None
        self._error = ""
        with closing(client := client_of(name, settings)):
            try:
                for variables in requests:
                    self.document = client.ask(variables)
                    if not any(map(Answer(self.document["data"]).lacks, self._query.essential)):
                        break
            except AudiError as error:
                self._error = str(error)
        self._refused, self._failed = client.refused, client.reasons

    def verdicts(self) -> Iterator[Verdict]:
        found = self._by_answer()
        schema = schema_of(self._name, self._settings.sources) if found or not self.document else None
        for verdict in self._by_schema(schema) if schema else ():
            found[verdict.subject] = verdict
        if self._error:
            yield Verdict(self._name, "fault", self._error + (self._arguments(schema) if schema else ""))
        elif not self.document:
            yield Verdict(self._name, "skipped", "the feed before it gave nothing to ask about")
        else:
            yield Verdict(self._name, "ok", "it answers" if found else "it answers, with a value at every path")
        yield from found.values()

    def _by_answer(self) -> dict[str, Verdict]:
        check = PathCheck(self._name, self._feed)
        found = list(check.verdicts("document", SampleShape([self.document]))) if self.document else []
        unasked = (field for keys, field in self._query.names.items() if keys not in self._query.fields)
        found += [Verdict(f"{self._name} {field}", "skipped", "the query leaves it out") for field in unasked]
        found += [Verdict(f"{self._name} {field}", "fault", reason) for field, reason in self._failed.items()]
        found += [self._refusal(field, refusal) for field, refusal in self._refused.items()]
        return {verdict.subject: verdict for verdict in found}

    def _refusal(self, field: str, refusal: str) -> Verdict:
        """Even a service that hides its schema may say what it has instead."""
        group, _, name = field.partition(".")
        if not name:  # only a query that was written out by hand asks for it
            return Verdict(f"{self._name} {field}", "fault", refusal)
        path = nearest = self._feed.fields[group][name]
        for unknown, known in SUGGESTION.findall(refusal):
            nearest = re.sub(rf"\b{unknown}\b", known, nearest)
        is_new = nearest.replace("[]", "") not in (read.replace("[]", "") for read in self._feed.fields[group].values())
        correction = (f"feeds.{self._name}.fields.{field}", nearest) if is_new else None
        return Verdict(f"{self._name} {field}", "fault", f"{path} is refused: {refusal}", correction)

    def _by_schema(self, schema: GraphQLSchema) -> Iterator[Verdict]:
        """Not for a selection that was written out by hand: it may have aliases, or leave out a path on purpose."""
        if "{FIELDS}" in self._feed.query and (field := self._own_field(schema)):
            answer = Holder({"data": Holder({self._own_key: SchemaShape(get_named_type(field.type))})})
            yield from PathCheck(self._name, self._feed).verdicts("document", answer)

    def _arguments(self, schema: GraphQLSchema) -> str:
        field = self._own_field(schema)
        return f". By its schema, {self._own_key} takes {signature(field)}" if field else ""

    @property
    def _own_key(self) -> str:
        return next(iter(self._query.fields))[0]

    def _own_field(self, schema: GraphQLSchema) -> GraphQLField | None:
        fields: dict[str, GraphQLField] = schema.query_type.fields if schema.query_type else {}
        return fields.get(self._query.fields[self._own_key,])
