"""The JSON documents of landed files."""

import codecs
import io
from collections.abc import Iterator
from datetime import date
from functools import partial
from itertools import islice
from pathlib import Path

import pyarrow as pa
from isal import igzip, isal_zlib

from audi.landing.file_names import DATA_FILE

EMPTY_FILE, LARGE_FILE = "the file is empty", "the file holds more than the limit"
ARROW_BATCH_BYTES = 4 << 20
DOCUMENTS = pa.schema(
    {
        "snapshot_date": pa.date32(),
        "file_name": pa.string(),
        "line_number": pa.int32(),
        "reject_reason": pa.string(),
        "payload": pa.string(),
    }
)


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
