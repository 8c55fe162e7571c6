"""Asks a feed's query, and asks again without the fields that the service refuses or fails on."""

import threading
from collections.abc import Iterable
from functools import partial
from typing import Any

from audi.config.feeds import lookup
from audi.errors import AudiError
from audi.sources.graphql import Client, Refusal
from audi.sources.partial_answers import Answer, restored
from audi.sources.queries import Keys, Query

type Variables = dict[str, Any]

MISSING = "missing"  # beside `data` in a landed document: the fields that it lacks, wholly or for some records


def missing_from(documents: Iterable[Any]) -> set[str]:
    stated = (lookup(document, f"{MISSING}[]") or [] for document in documents)
    return {str(name) for names in stated for name in names}


class FeedClient:
    """Threads share one. A refused field stays out of all later requests, and one that failed only out of its own."""

    def __init__(self, client: Client, query: Query) -> None:
        self._client, self._query = client, query
        self._has_asked = False
        self._first, self._mending = threading.Lock(), threading.Lock()
        self.refused: dict[str, str] = {}  # the reason, by the field's name in the settings, or else its keys
        self.reasons: dict[str, str] = {}  # for each field that any document lacks

    def close(self) -> None:
        self._client.close()

    def ask(self, variables: Variables) -> dict[str, Any]:
        """A document to land. The service's errors are left behind: they may echo the request's headers."""
        with self._first:  # it goes alone, or every thread would send the query that is about to be refused
            if not self._has_asked:
                self._has_asked = True
                return self._document(variables)
        return self._document(variables)

    def _document(self, variables: Variables) -> dict[str, Any]:
        dropped: dict[Keys, str] = {}
        answer = self._accepted(variables, dropped)
        while at_fault := self._at_fault(self._query.without(dropped), answer):
            try:
                lean = self._accepted(variables, dropped | at_fault)
            except AudiError:
                if not self._has_records(answer):
                    raise
                break
            answer, dropped = Answer(restored(lean.data, answer.data), lean.errors), dropped | at_fault

        missing = self._lost(answer, dropped) | self.refused
        self.reasons.update(missing)
        return {"data": answer.data} | ({MISSING: sorted(missing)} if missing else {})

    def _lost(self, answer: Answer, dropped: dict[Keys, str]) -> dict[str, str]:
        """The fields that errors left null in some record, each with the reason."""
        query = self._query
        lost: dict[str, str] = {}
        for outer, reason in (dropped | {answer.nulled_by(error): error.reason for error in answer.errors}).items():
            suspects = query.values_within(outer) if query.can_spare(outer) else []
            # An error's path may be vague or absent, so a record with no key is put down to any.
            lost |= {query.names[keys]: reason for keys in (*suspects, *query.essential) if None in answer.values(keys)}
        return lost

    def _at_fault(self, query: Query, answer: Answer) -> dict[Keys, str]:
        """The fields whose failure cost more than their own value, and which the query can do without."""
        spread = (error for error in answer.errors if answer.nulled_by(error) != error.keys)
        return {error.keys: error.reason for error in spread if query.can_spare(error.keys)}

    def _has_records(self, answer: Answer) -> bool:
        return not any(map(answer.lacks, self._query.essential))

    def _send(self, query: Query, variables: Variables) -> Answer:
        return self._client.ask(
            query.text, variables, lambda answer: self._has_records(answer) or bool(self._at_fault(query, answer))
        )

    def _accepted(self, variables: Variables, dropped: dict[Keys, str]) -> Answer:
        while True:
            query = self._query
            try:
                return self._send(query.without(dropped), variables)
            except Refusal as refusal:
                with self._mending:
                    if query is self._query:  # or else another thread has mended it meanwhile
                        self._mend(refusal, variables)

    def _mend(self, refusal: Refusal, variables: Variables) -> None:
        """Take the refused fields out of the query, or raise if that would not help."""
        query = self._query
        unknown = refusal.unknown_fields
        named = {keys: unknown[name] for keys, name in query.fields.items() if name in unknown}
        is_clear = named and len(named) == len(unknown)  # a name such as `code` has several places
        refused = named if is_clear else self._search(refusal, variables)
        for outer, cause in refused.items():
            names = query.names_within(outer) or ["/".join(outer)]
            self.refused = self.refused | dict.fromkeys(names, cause)  # a new one, since other threads read it
        for outer, cause in refused.items():
            if not query.can_spare(outer):
                needed = sorted(query.names[keys] for keys in query.essential.intersection(query.values_within(outer)))
                raise self._client.stop(f"{cause}, and the feed means nothing without {', '.join(needed)}")
        self._query = query.without(refused)

    def _search(self, refusal: Refusal, variables: Variables) -> dict[Keys, str]:
        """Find the refused fields by asking for fewer, which works whatever words a service refuses in."""
        optional = self._query.optional
        refusal_of = partial(self._refusal_of, variables)
        if bare := refusal_of([]) if optional else refusal:
            # With no sign that the text is at fault, it may be this one dealer or model.
            raise self._client.stop(str(bare)) if bare.is_of_the_text else bare

        def among(suspects: list[Keys]) -> dict[Keys, str]:
            if len(suspects) > 1:
                halves = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
                return {k: v for half in halves if len(half) == 1 or refusal_of(half) for k, v in among(half).items()}
            return {suspects[0]: str(cause)} if (cause := refusal_of(suspects)) else {}

        if refused := among(optional):
            return refused
        raise refusal

    def _refusal_of(self, variables: Variables, optional: list[Keys]) -> Refusal | None:
        """Of the essential fields together with these."""
        try:
            self._send(self._query.without(set(self._query.optional).difference(optional)), variables)
        except Refusal as refusal:
            return refusal
        return None
