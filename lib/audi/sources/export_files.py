"""The rows of one exported file: newline-delimited JSON, CSV or Parquet, zipped or not."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import pyarrow
from pyarrow import parquet

from audi.config.feeds import Feed
from audi.errors import AudiError
from audi.landing.writing import parsed

TITLE_LINES = 50  # how far down the header may be
GZIP_MAGIC = b"\x1f\x8b"
SPREADSHEET_CELL = 32_767  # the characters at which Excel cuts a cell

Rows = Iterator[tuple[str, dict[str, Any]]]  # each with its place in the file


def read_export(path: Path, feed: Feed, max_megabytes: int) -> Rows:
    """Rows with their columns spelled as the feed spells them. `max_megabytes` bounds what is held at once."""
    name = path.name.lower()
    reader = READERS[Path(name.removesuffix(".gz")).suffix]
    columns = {_folded(column): column for column in feed.fields["document"].values()}
    stated: set[str] = set()
    try:
        with gzip.open(path) if name.endswith(".gz") else path.open("rb") as file:
            if file.read(len(GZIP_MAGIC)) == GZIP_MAGIC:  # BigQuery zips an export without adding .gz to its name
                twice = name.endswith(".gz")
                raise AudiError(
                    "gzipped twice; unzip it once" if twice else f"it is gzipped; rename it to {path.name}.gz"
                )
            file.seek(0)
            for place, row in reader(file, feed, max_megabytes << 20):  # type: ignore[arg-type]
                row = {columns.get(_folded(key), _folded(key)): value for key, value in row.items()}
                stated |= row.keys()
                yield place, row
    except UnicodeDecodeError:
        raise AudiError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except (OSError, EOFError, zlib.error, pyarrow.ArrowException) as error:
        raise AudiError(f"{path}: cannot be read ({error})") from None
    except AudiError as error:
        raise AudiError(f"{path}: {error}") from None
    may_omit_nulls = reader is _json
    if stated and not may_omit_nulls and (missing := [column for column in columns.values() if column not in stated]):
        raise AudiError(f"{path}: no column {', '.join(missing)}; it has {', '.join(sorted(stated))}")


def _json(file: IO[bytes], feed: Feed, max_size: int) -> Rows:
    lines = _lines(file, max_size)
    filled = ((f"line {number}", line) for number, line in enumerate(lines, 1) if line.strip())
    for place, line in filled:
        if line.lstrip().startswith("["):  # the console saves query results as one array
            text = io.StringIO()
            for part in chain([line], lines):
                text.write(part)
                if text.tell() > max_size:
                    raise AudiError("one JSON array larger than max_file_megabytes; export newline-delimited JSON")
            array = parsed(text.getvalue())
            if array is None:
                raise AudiError(f"{place}: the JSON array that starts here is broken")
            rows = [(f"row {number}", row) for number, row in enumerate(array, 1)]
        else:
            rows = [(place, parsed(line))]
        for where, row in rows:
            if not isinstance(row, dict):
                raise AudiError(f"{where}: not a whole JSON object; expected one row to a line")
            yield where, row


def _csv(file: IO[bytes], feed: Feed, max_size: int) -> Rows:
    lines = _lines(file, max_size)
    header_line, delimiter, header = _header(lines, feed.fields["document"]["fetch_date"])
    csv.field_size_limit(max_size)
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    try:
        for cells in reader:
            place = f"line {header_line + reader.line_num}"
            if not any(cell.strip() for cell in cells) or [_folded(cell[:99]) for cell in cells] == header:
                continue
            if any(cell.strip() for cell in cells[len(header) :]):
                raise AudiError(f"{place}: more cells than the header has; a blob must be in double quotes")
            if any(len(cell) == SPREADSHEET_CELL and parsed(cell) is None for cell in cells):
                raise AudiError(f"{place}: a spreadsheet cut a cell at {SPREADSHEET_CELL} characters; use the original")
            yield place, {column: cell for column, cell in zip(header, cells, strict=False) if column}
    except csv.Error as error:
        raise AudiError(f"line {header_line + reader.line_num}: broken quoting ({error})") from None


def _header(lines: Iterator[str], date_column: str) -> tuple[int, str, list[str]]:
    """The line that names the date column is the header, and shows the separator."""
    for number, line in enumerate(islice(lines, TITLE_LINES), 1):
        for delimiter in ",;\t|":
            header = [_folded(cell) for cell in line.split(delimiter)]
            if len(header) > 1 and _folded(date_column) in header:
                if repeated := [column for column in header if column and header.count(column) > 1]:
                    raise AudiError(f"line {number}: two columns are named {repeated[0]}")
                return number, delimiter, header
    raise AudiError(f"no header with a {date_column} column in the first {TITLE_LINES} lines")


def _parquet(file: IO[bytes], feed: Feed, max_size: int) -> Rows:
    batches = parquet.ParquetFile(file).iter_batches(batch_size=1000)
    for number, row in enumerate(chain.from_iterable(batch.to_pylist() for batch in batches), 1):
        yield f"row {number}", row


def _lines(file: IO[bytes], max_size: int) -> Iterator[str]:
    with io.TextIOWrapper(file, "utf-8-sig") as text:
        while line := text.readline(max_size):
            if len(line) == max_size:
                raise AudiError("a line is larger than max_file_megabytes")
            yield line


def _folded(column: str) -> str:
    """`Fetch Date` and `fetch_date` are one column."""
    return "_".join(re.findall(r"\w+", column.lower()))


READERS: dict[str, Callable[[IO[bytes], Feed, int], Rows]] = {
    ".json": _json,
    ".jsonl": _json,
    ".ndjson": _json,
    ".csv": _csv,
    ".tsv": _csv,
    ".parquet": _parquet,
}
