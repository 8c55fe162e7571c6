"""Which files have landed, and whether they changed."""

import hashlib
import logging
import os
from array import array
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import Self

from audi.config.feeds import DEALER_TABLE, FEED_NAMES
from audi.errors import AudiError
from audi.landing.file_names import DATA_FILE

GZIP_RATIO = 20  # about how much these feeds grow when unzipped; it only sizes batches

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LandedDay:
    """The data files of one feed on one day."""

    feed: str
    day: date
    folder: Path
    files: tuple[str, ...]
    skipped: tuple[str, ...]
    text_bytes: int
    stamp: str  # of names, sizes and file times: cheap, and while it holds the content has not changed

    @property
    def key(self) -> tuple[str, date]:
        return self.feed, self.day

    def only(self, files: Iterable[str]) -> Self:
        return replace(self, files=tuple(files))

    def fingerprint(self) -> str:
        """A hash of names and content, which survives a copy of the folder."""
        digest = hashlib.sha256()
        for name in self.files:
            try:
                with (self.folder / name).open("rb") as file:
                    digest.update(os.fsencode(name) + hashlib.file_digest(file, "sha256").digest())
            except OSError as error:
                raise AudiError(f"{self.folder / name}: {error.strerror}") from None
        return digest.hexdigest()[:32]


def landed_days(landing: Path) -> list[LandedDay]:
    if not landing.is_dir():
        raise AudiError(f"{landing}: the landing folder does not exist")
    found = []
    try:
        for feed in _entries(landing):
            if feed.name not in FEED_NAMES or not feed.is_dir():
                log.warning("%s is not a feed's folder; skipped", feed.path)
                continue
            for folder in _entries(feed.path):
                if (day := _day_named(folder.name)) and folder.is_dir():
                    found.append(_landed_day(feed.name, day, Path(folder.path).absolute()))
                else:
                    log.warning("%s is not a folder named YYYY-MM-DD; skipped", folder.path)
    except OSError as error:
        raise AudiError(f"{error.filename}: {error.strerror}") from None
    for landed in found:
        if not landed.files:
            warn_of_skipped_files(landed)
    return [landed for landed in found if landed.files]


def warn_of_skipped_files(landed: LandedDay) -> None:
    wanted = "a dealer's table, inventory_<dealer>.jsonl" if landed.feed == "accessaudi_inventory" else "a JSON file"
    for name in landed.skipped:
        log.warning("%s is not %s; skipped", landed.folder / name, wanted)


def _entries(folder: Path | str) -> list[os.DirEntry[str]]:
    return sorted((entry for entry in os.scandir(folder) if entry.name[0] not in "._"), key=attrgetter("name"))


def _day_named(name: str) -> date | None:
    try:
        day = date.fromisoformat(name)
    except ValueError:
        return None
    return day if str(day) == name else None


def _landed_day(feed: str, day: date, folder: Path) -> LandedDay:
    """Every run looks at every landed file, a quarter of a million in a national year. So this does little for each."""
    files, skipped, marks, text_bytes = [], [], array("q"), 0
    for entry in _entries(folder):
        if (growth := _growth(feed, entry.name)) and entry.is_file():
            stat = entry.stat()
            files.append(entry.name)
            marks.extend((stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
            text_bytes += stat.st_size * growth
        else:
            skipped.append(entry.name)
    stamp = hashlib.sha256(os.fsencode("/".join(files)) + marks.tobytes()).hexdigest()[:32]
    return LandedDay(feed, day, folder, tuple(files), tuple(skipped), text_bytes, stamp)


@lru_cache(maxsize=2**14)  # the same names land every day
def _growth(feed: str, file_name: str) -> int | None:
    """How many bytes of text a byte of the file holds. None if it is no data file of the feed."""
    name = DATA_FILE.fullmatch(file_name)
    if not name or (feed == "accessaudi_inventory" and not DEALER_TABLE.fullmatch(name["stem"].lower())):
        return None
    return GZIP_RATIO if name["zipped"] else 1
