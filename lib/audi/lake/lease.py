"""One writer at a time in a catalog, which has no file to lock. The writer holds the one row of a table instead."""

import logging
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from threading import Event, Thread
from typing import TYPE_CHECKING, Any, Self
from uuid import uuid4

from audi.engine.arrow import records
from audi.errors import AudiError
from audi.tables.columns import Field
from audi.tables.declaration import log_table

if TYPE_CHECKING:
    from audi.lake.delta import Lake

LEASE_SECONDS = 110  # a killed task's lease has lapsed when the workflow retries it, after 120
RENEW_SECONDS = 30
CREATION_SECONDS = 5  # for another writer to finish creating the table

LEASE = log_table(
    "ops.lease",
    "The process that is writing to a catalog: one row, or none. A lake in a folder has a file lock instead.",
    [
        Field("holder", "string", "Its host, its process id and a random suffix."),
        Field("expires_at", "timestamp", "When another writer may take over, unless the holder renews it first."),
    ],
)

log = logging.getLogger(__name__)


class Lease:
    """Each change reads the row and swaps it, so of two writers that read the same, Delta lets one through."""

    def __init__(self, lake: "Lake") -> None:
        self._lake = lake
        self._holder = f"{socket.gethostname()}:{os.getpid()}:{uuid4().hex[:8]}"
        self.is_lost = False  # another writer took it over. A renewal that is merely late loses nothing

    @contextmanager
    def held(self) -> Iterator[Self]:
        """Take the lease or raise AudiError, renew it from a thread, and give it back."""
        self._create_table()
        self._take()
        ended = Event()
        renewing = Thread(target=self._renew_until, args=[ended], daemon=True)
        renewing.start()
        try:
            yield self
        finally:
            ended.set()
            renewing.join()
            self._replace_own_row(renewing=False)

    def is_taken(self) -> bool:
        return self._lake.exists(LEASE) and any(map(_is_live, self._stored()))

    def _create_table(self) -> None:
        if self._lake.exists(LEASE):
            return
        try:
            self._lake.ensure(LEASE)
        except Exception:  # losing a race to create it fails in as many ways as there are steps and catalogs
            time.sleep(CREATION_SECONDS)
            if not self._lake.exists(LEASE):
                raise

    def _take(self) -> None:
        stored = self._stored()
        holders = "".join(f" ({row['holder']})" for row in stored if _is_live(row))
        if holders or not self._lake.swap(LEASE, stored, [self._new_row()]):
            raise AudiError(
                f"{self._lake.place}: another process{holders} is writing to this lake; "
                f"wait for it to end, or for {LEASE_SECONDS} seconds if it was killed"
            )

    def _renew_until(self, ended: Event) -> None:
        while not self.is_lost and not ended.wait(RENEW_SECONDS):
            self._replace_own_row(renewing=True)

    def _replace_own_row(self, *, renewing: bool) -> None:
        """A failure here stops no run: the next renewal tries again, and a lease that is not given back lapses."""
        try:
            stored = self._stored()
            self.is_lost = [row["holder"] for row in stored] != [self._holder]
            if not self.is_lost:
                self._lake.swap(LEASE, stored, [self._new_row()] if renewing else [])
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            log.warning("could not %s the lease on %s: %s", "renew" if renewing else "release", self._lake.place, cause)

    def _stored(self) -> list[dict[str, Any]]:
        return records(self._lake.read(LEASE))

    def _new_row(self) -> dict[str, Any]:
        return {"holder": self._holder, "expires_at": datetime.now(UTC) + timedelta(seconds=LEASE_SECONDS)}


def _is_live(row: dict[str, Any]) -> bool:
    return bool(row["expires_at"] > datetime.now(UTC))
