"""The portal's rows, from BigQuery or from an export: one spelling for each, and the file that it belongs in."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import lru_cache
from itertools import groupby
from typing import Any

import msgspec

from audi.decoding import values
from audi.errors import AudiError
from audi.feeds import DEALER_TABLE, Feed
from audi.settings import Settings
from audi.sources.landing import DayFolder, parsed
from audi.sources.report import Report

INVENTORY, PRODUCTS = "accessaudi_inventory", "accessaudi_product_models"
PRODUCTS_TABLE = "product_models"

_encode = msgspec.json.Encoder(order="sorted").encode


def table_name(stated: str) -> str | None:
    """The landed name of a table; None for one that only looks like the portal's, such as a backup."""
    name = stated.lower()
    if DEALER_TABLE.fullmatch(name):
        return "inventory_" + name.removeprefix("inventory_").upper()
    return name if name == PRODUCTS_TABLE else None


def feed_of(table: str) -> str:
    return PRODUCTS if table == PRODUCTS_TABLE else INVENTORY


@dataclass(frozen=True)
class Snapshot:
    """All rows of one table on one day."""

    table: str
    day: date

    def landed(self, settings: Settings) -> list[bytes]:
        return self._folder(settings).texts(self._stem)

    def land(self, settings: Settings, lines: Iterable[bytes], report: Report) -> None:
        outcome, folder = report.of(feed_of(self.table)), self._folder(settings)
        try:
            path = folder.write(f"{self.table}.jsonl.gz", sorted(lines), folder.files(self._stem))
        except AudiError as error:
            outcome.failures[f"{self.day}/{self.table}"] = str(error)
        else:
            outcome.landed.append(path)

    @property
    def _stem(self) -> str | None:
        return None if self.table == PRODUCTS_TABLE else self.table  # any file of the products' day is theirs

    def _folder(self, settings: Settings) -> DayFolder:
        return DayFolder.of(settings, feed_of(self.table), self.day)


def landed_row(row: Mapping[str, Any], feed: Feed) -> tuple[date, bytes]:
    """A row's day and line. The line is the same whatever types its columns had and whatever format carried it."""
    date_column, blob_column = feed.fields["document"]["fetch_date"], feed.fields["document"]["blob"]
    moment = _moment(str(row.get(date_column) or "").strip())
    spelled = {
        column: _unwrapped(value) if column == blob_column or column.endswith("_blob") else _plain(value)
        for column, value in row.items()
    }
    spelled[date_column] = moment.date() if moment.time() == time() else moment
    return moment.date(), _encode({column: value for column, value in spelled.items() if value not in (None, "")})


def _plain(value: Any) -> Any:
    return value if value is None or isinstance(value, dict | list) else str(value).strip()


def _unwrapped(blob: Any) -> Any:
    """A blob that is not JSON stays text, for `audi run` to quarantine."""
    while isinstance(blob, str | bytes) and (inner := parsed(blob)) is not None:
        blob = inner
    return blob


@lru_cache(maxsize=4096)
def _moment(text: str) -> datetime:
    try:
        moment = values.moment(text)
    except ValueError as error:
        raise AudiError(f"fetch_date {text[:40]!r} {error}; write it as YYYY-MM-DD") from None
    if moment is None:
        raise AudiError("fetch_date is empty")
    return moment


class Spool:
    """Sorts any number of rows into snapshots, on local disk. Nothing lands until all of them have been read."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")  # a temporary file, deleted on close
        self._db.execute("CREATE TABLE spool (name, day, origin, line)")

    def add(self, table: str, day: date, line: bytes, origin: int = 0) -> None:
        self._db.execute("INSERT INTO spool VALUES (?, ?, ?, ?)", (table, day.toordinal(), origin, line))

    def snapshots(self) -> Iterator[tuple[Snapshot, Counter[bytes]]]:
        """A row that several origins hold, as overlapping exports do, counts as often as in any one of them."""
        rows = self._db.execute("SELECT name, day, origin, line FROM spool ORDER BY name, day")
        for (table, day), group in groupby(rows, key=lambda row: row[:2]):
            by_origin: defaultdict[int, Counter[bytes]] = defaultdict(Counter)
            for *_, origin, line in group:
                by_origin[origin][line] += 1
            lines: Counter[bytes] = Counter()
            for counted in by_origin.values():
                lines |= counted
            yield Snapshot(table, date.fromordinal(day)), lines

    def close(self) -> None:
        self._db.close()
