"""How arriving rows meet a landed snapshot: which they replace, and when it is unclear whether they should.

A *collection* is a snapshot's rows of one fetch_date, to the minute, since a spreadsheet drops the seconds.
A row replaces those of its collection that share its VIN, its order number or, for a product, its year and code.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any, NamedTuple

from audi.config.feeds import Feed
from audi.errors import AudiError
from audi.landing import values
from audi.sources import answers
from audi.sources.portal import moment_of


class Key(NamedTuple):
    collection: datetime
    subject: str  # in words, such as "order AB1234"


def collection_at(fetch_date: object) -> datetime:
    return moment_of(fetch_date).replace(second=0, microsecond=0)


def collection_of(line: bytes, feed: Feed) -> datetime | None:
    return _collection(_decoded(line), feed)


@dataclass(frozen=True)
class Rows:
    """Lines of one snapshot. One that the pipeline would quarantine has no key, and so is never replaced."""

    lines: Counter[bytes]
    by_key: dict[Key, set[bytes]]

    @classmethod
    def of(cls, lines: Counter[bytes], feed: Feed) -> "Rows":
        by_key = defaultdict(set)
        for line in lines:
            for key in _keys(line, feed):
                by_key[key].add(line)
        return cls(lines, dict(by_key))

    @property
    def keyless(self) -> int:
        return len(self.lines.keys() - self.lines_with(self.by_key))

    def lines_with(self, keys: Iterable[Key]) -> set[bytes]:
        return {line for key in keys for line in self.by_key.get(key, ())}

    def unknown_to(self, other: "Rows", collections: set[datetime]) -> set[bytes]:
        """The lines of these collections whose vehicle or product `other` does not have there."""
        return self.lines_with(k for k in self.by_key if k.collection in collections) - self.lines_with(other.by_key)

    def disputed_by(self, other: "Rows") -> list[Key]:
        return [key for key in sorted(self.by_key.keys() & other.by_key) if self.by_key[key] != other.by_key[key]]

    def undated_beside(self, other: "Rows") -> list[Key]:
        """Keys with no time of day that `other` has only with one. As midnight's, their rows would lose unseen."""
        timed = {key.subject for key in other.by_key if key.collection.time() != time()}
        undated = (key for key in self.by_key if key.collection.time() == time())
        return sorted(key for key in undated if key.subject in timed and key not in other.by_key)


@dataclass(frozen=True)
class Merge:
    lines: Counter[bytes]  # what the snapshot then holds
    replaced: int  # the landed rows that it no longer does
    doubt: str | None = None  # why the arriving rows may be meant to replace more than that
    needs_choice: bool = False  # the doubt is too strong to settle with a warning


def merge_rows(landed: Rows, arriving: Rows) -> Merge:
    """The arriving rows, and the landed ones that they do not replace."""
    outdated = landed.lines_with(arriving.by_key) - arriving.lines.keys()
    kept = Counter({line: count for line, count in landed.lines.items() if line not in outdated})
    lines, replaced = kept | arriving.lines, landed.lines.total() - kept.total()
    if undated := arriving.undated_beside(landed):
        doubt = f"{undated[0].subject} comes with no time of day, and was landed with one"
        return Merge(lines, replaced, doubt, needs_choice=True)

    overlapping = {key.collection for key in landed.by_key.keys() & arriving.by_key}
    lacked, added = landed.unknown_to(arriving, overlapping), arriving.unknown_to(landed, overlapping)
    if lacked and (replaced or added):
        # Exports that only overlap also add and lack rows, but they change none.
        doubt = f"of a landed collection, the new rows change {replaced}, add {len(added)} and lack {len(lacked)}"
        if arriving.keyless:
            doubt += f" (unreadable new rows: {arriving.keyless})"
        return Merge(lines, replaced, doubt, needs_choice=bool(replaced))
    return Merge(lines, replaced)


def _keys(line: bytes, feed: Feed) -> list[Key]:
    row = _decoded(line)
    collection = _collection(row, feed)
    return [Key(collection, subject) for subject in _subjects(row, feed)] if collection else []


def _collection(row: Any, feed: Feed) -> datetime | None:
    try:
        return collection_at(feed.value(row, "document", "fetch_date"))
    except AudiError:
        return None


def _subjects(row: Any, feed: Feed) -> Iterator[str]:
    if "order" in feed.fields:
        order = _decoded(feed.value(row, "document", "blob"))
        if values.is_valid_vin(vin := answers.code(feed.value(order, "order", "vin"))):
            yield f"VIN {vin}"
        if number := answers.code(feed.value(order, "order", "order_number")):
            yield f"order {number}"
    else:
        year = answers.integer(feed.value(row, "document", "sales_year"))
        if year and (model_code := answers.code(feed.value(row, "document", "model_code"))):
            yield f"product {year} {model_code}"


def _decoded(value: Any) -> Any:
    """As leniently as the pipeline reads it: a NaN costs a row no key, and 1234.0 is the order 1234."""
    with suppress(ValueError, RecursionError):
        if isinstance(value, str | bytes):
            return json.loads(value, parse_float=lambda number: number.removesuffix(".0"))
    return value
