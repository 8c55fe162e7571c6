"""The portal's rows, from BigQuery or from an export: one spelling for each, and the file that it belongs in."""

import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import lru_cache
from itertools import groupby
from typing import Any

import msgspec

from audi.config.feeds import Feed
from audi.errors import AudiError
from audi.landing import values
from audi.landing.writing import parsed

INVENTORY, PRODUCTS = "accessaudi_inventory", "accessaudi_product_models"
PRODUCTS_TABLE = "product_models"
DEALER_TABLE_HINT = "inventory_<dealer id>, such as inventory_07B04"

# 07B04 or 04002, perhaps after USA or 4; or 4002, which lost its zero and is no year. Not final2, 01oct or 20261001.
_NAMES_A_DEALER = re.compile(r"(?ai)inventory_(?:(?:USAA?|4)?\d(?!.*[A-Z]{3})[A-Z\d]{4}|(?!20)\d{4})")
_encode = msgspec.json.Encoder(order="sorted").encode


def table_name(stated: str) -> str | None:
    """The one name of a table, however it spells its dealer; None for a lookalike, such as a backup."""
    name = stated.lower()
    if _NAMES_A_DEALER.fullmatch(name):
        return f"inventory_{values.dealer_id(name.removeprefix('inventory_'))}"
    return name if name == PRODUCTS_TABLE else None


def feed_of(table: str) -> str:
    return PRODUCTS if table == PRODUCTS_TABLE else INVENTORY


@dataclass(frozen=True)
class Snapshot:
    """All rows of one table on one day."""

    table: str
    day: date

    def __str__(self) -> str:
        return f"{self.day}/{self.table}"

    @property
    def feed(self) -> str:
        return feed_of(self.table)


def landed_row(row: Mapping[str, Any], feed: Feed) -> tuple[date, bytes]:
    """A row's day and line. The line is the same whatever types its columns had and whatever format carried it."""
    date_column, blob_column = feed.fields["document"]["fetch_date"], feed.fields["document"]["blob"]
    moment = moment_of(row.get(date_column))
    spelled = {
        column: _unwrapped(value) if column == blob_column or column.endswith("_blob") else _plain(value)
        for column, value in row.items()
    }
    spelled[date_column] = moment.date() if moment.time() == time() else moment
    return moment.date(), _encode({column: value for column, value in spelled.items() if value not in (None, "")})


def moment_of(fetch_date: object) -> datetime:
    return _moment(str(fetch_date or "").strip())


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

    def snapshots(self) -> Iterator[tuple[Snapshot, dict[int, Counter[bytes]]]]:
        """Each snapshot with its lines, by origin."""
        rows = self._db.execute("SELECT name, day, origin, line FROM spool ORDER BY name, day")
        for (table, day), group in groupby(rows, key=lambda row: row[:2]):
            by_origin: defaultdict[int, Counter[bytes]] = defaultdict(Counter)
            for *_, origin, line in group:
                by_origin[origin][line] += 1
            yield Snapshot(table, date.fromordinal(day)), by_origin

    def close(self) -> None:
        self._db.close()
