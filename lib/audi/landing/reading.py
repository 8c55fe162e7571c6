"""The JSON documents of landed files."""

import codecs
from collections.abc import Iterator
from datetime import date
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

import pyarrow as pa
from isal import igzip, isal_zlib

from audi.landing.file_names import DATA_FILE

EMPTY_FILE, LARGE_FILE = "the file is empty", "the file holds more than the limit"
MEGABYTE = 1 << 20
ARROW_BATCH_BYTES, SPOOL_BYTES = 4 * MEGABYTE, 16 * MEGABYTE
MAX_DOCUMENT_MEGABYTES = 16  # a document is parsed whole, and a worker has 1 GB. That is thousands of cars to a page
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
    """Each document of a file as (line number, None, text). A file that gives none is (1, the reason, None).

    A fault at its very end spoils a file, so it is first copied aside. A large one then waits on disk, not in memory.
    """
    name = DATA_FILE.fullmatch(path.name)
    assert name
    with SpooledTemporaryFile(SPOOL_BYTES) as copy:
        try:
            with igzip.open(path) if name["zipped"] else path.open("rb") as file:
                problem = _copy(file, copy, max_megabytes, is_lines=bool(name["lines"]))
        except (igzip.BadGzipFile, EOFError, isal_zlib.error) as error:
            problem = f"broken gzip: {error}"
        if problem:
            yield 1, problem, None
            return
        copy.seek(0)
        for line_number, line in enumerate(copy if name["lines"] else [copy.read()], 1):
            if text := line.strip():
                yield line_number, None, text


def _copy(file: IO[bytes], copy: IO[bytes], max_megabytes: int, *, is_lines: bool) -> str | None:
    """Copy a file's text, a megabyte at a time and without its BOM. Gives the reason if it cannot be used."""
    utf8, size, document_size, is_blank = codecs.getincrementaldecoder("utf-8")(), 0, 0, True
    for chunk in chain(iter(partial(file.read, MEGABYTE), b""), [b""]):
        text = chunk if size else chunk.removeprefix(codecs.BOM_UTF8)
        size += len(chunk)
        if size > max_megabytes * MEGABYTE:
            return f"{LARGE_FILE} of {max_megabytes} MB (max_file_megabytes)"
        line_end = chunk.rfind(b"\n") if is_lines else -1
        document_size = document_size + len(chunk) if line_end < 0 else len(chunk) - line_end - 1
        if document_size > MAX_DOCUMENT_MEGABYTES * MEGABYTE:
            return f"it holds a JSON document of over {MAX_DOCUMENT_MEGABYTES} MB; land one page or row to a line"
        try:
            utf8.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            return f"not UTF-8: {error.reason} at byte {size - len(error.object) + error.start}"
        is_blank = is_blank and not text.strip()
        copy.write(text)
    return EMPTY_FILE if is_blank else None
