"""The one module that reads landed files: which there are, whether they changed, and their JSON documents."""

import codecs
import hashlib
import io
import logging
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Self

import pyarrow as pa
from isal import igzip, isal_zlib

from audi.errors import AudiError
from audi.feeds import DEALER_TABLE, FEED_NAMES

EMPTY_FILE, LARGE_FILE = "the file is empty", "the file holds more than the limit"
GZIP_RATIO = 20  # about how much these feeds grow when unzipped; it only sizes batches
ARROW_BATCH_BYTES = 4 << 20
DATA_FILE = re.compile(r"(?P<stem>.+)\.json(?P<lines>l)?(?P<zipped>\.gz)?", re.IGNORECASE)
DOCUMENTS = pa.schema(
    {
        "snapshot_date": pa.date32(),
        "file_name": pa.string(),
        "line_number": pa.int32(),
        "reject_reason": pa.string(),
        "payload": pa.string(),
    }
)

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


def stem(file_name: str) -> str:
    """What stays of a file's name when it is zipped, or saved as lines."""
    name = DATA_FILE.fullmatch(file_name)
    return (name["stem"] if name else file_name).lower()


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
    return sorted((entry for entry in os.scandir(folder) if entry.name[0] not in "._"), key=lambda entry: entry.name)


def _day_named(name: str) -> date | None:
    try:
        day = date.fromisoformat(name)
    except ValueError:
        return None
    return day if str(day) == name else None


def _landed_day(feed: str, day: date, folder: Path) -> LandedDay:
    files, skipped, marks, text_bytes = [], [], [], 0
    for entry in _entries(folder):
        name = DATA_FILE.fullmatch(entry.name)
        if (
            name
            and entry.is_file()
            and (feed != "accessaudi_inventory" or DEALER_TABLE.fullmatch(name["stem"].lower()))
        ):
            stat = entry.stat()
            files.append(entry.name)
            marks.append((entry.name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
            text_bytes += stat.st_size * (GZIP_RATIO if name["zipped"] else 1)
        else:
            skipped.append(entry.name)
    stamp = hashlib.sha256(ascii(marks).encode()).hexdigest()[:32]
    return LandedDay(feed, day, folder, tuple(files), tuple(skipped), text_bytes, stamp)


def read_files(files: Iterator[pa.RecordBatch], max_megabytes: int) -> Iterator[pa.RecordBatch]:
    """From rows of (snapshot_date, path) to rows of DOCUMENTS. It runs on the executors."""
    rows: list[tuple[date, str, int, str | None, bytes | None]] = []
    size = 0
    for file in (file for batch in files for file in batch.to_pylist()):
        path = Path(file["path"])
        day, name = file["snapshot_date"], path.name
        for line_number, problem, payload in documents(path, max_megabytes):
            rows.append((day, name, line_number, problem, payload))
            size += 100 + len(payload or b"")
            if size >= ARROW_BATCH_BYTES:
                yield pa.record_batch(list(zip(*rows, strict=True)), schema=DOCUMENTS)
                rows, size = [], 0
    if rows:
        yield pa.record_batch(list(zip(*rows, strict=True)), schema=DOCUMENTS)


def documents(path: Path, max_megabytes: int) -> Iterator[tuple[int, str | None, bytes | None]]:
    """Each document of a file as (line number, None, text). A file that gives none is (1, the reason, None)."""
    name = DATA_FILE.fullmatch(path.name)
    assert name
    try:
        with igzip.open(path) if name["zipped"] else path.open("rb") as file:
            # A megabyte at a time: one read up to the limit would allocate all of it, for every small file.
            data = b"".join(islice(iter(partial(file.read, 1 << 20), b""), max_megabytes + 1))
        if len(data) > max_megabytes << 20:
            yield 1, f"{LARGE_FILE} of {max_megabytes} MB (max_file_megabytes)", None
            return
        if not data.isascii():
            data.decode()
    except (igzip.BadGzipFile, EOFError, isal_zlib.error) as error:
        yield 1, f"broken gzip: {error}", None
        return
    except UnicodeDecodeError as error:
        yield 1, f"not UTF-8: {error.reason} at byte {error.start}", None
        return
    data = data.removeprefix(codecs.BOM_UTF8)
    if not data or data.isspace():
        yield 1, EMPTY_FILE, None
        return
    for line_number, line in enumerate(io.BytesIO(data) if name["lines"] else [data], 1):
        if text := line.strip():
            yield line_number, None, text
