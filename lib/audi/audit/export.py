"""Rows as one CSV or Parquet file, which appears whole or not at all."""

from collections.abc import Callable
from pathlib import Path

import msgspec
import pyarrow as pa
from pyarrow import compute, csv, parquet
from pyspark.sql import DataFrame

from audi.errors import AudiError
from audi.landing.atomic import drafting

Finish = Callable[[pa.Table], pa.Table]

MAX_ROWS = 5_000_000  # the file is put together in memory
FORMULA = r"^(\s*[=+\-@]|[\t\r])"
JSON = msgspec.json.Encoder(decimal_format="number")


def check_target(path: Path, overwrite: bool) -> None:
    """Call it before the slow work, too."""
    if path.suffix.lower() not in WRITERS:
        raise AudiError(f"{path}: name a {' or '.join(WRITERS)} file")
    if not path.parent.is_dir():
        raise AudiError(f"{path}: the folder {path.parent} does not exist")
    if path.exists() and not overwrite:
        raise AudiError(f"{path}: already exists; add --overwrite to replace it")


def export(rows: DataFrame, path: Path, *, overwrite: bool = False, finish: Finish = lambda table: table) -> int:
    """Write the file, and return its number of rows. `finish` may add columns once they are collected."""
    check_target(path, overwrite)
    if (count := rows.count()) > MAX_ROWS:
        raise AudiError(f"{path}: {count:,} rows are more than the {MAX_ROWS:,} of one export; narrow them down")
    try:
        with drafting(path) as draft:
            WRITERS[path.suffix.lower()](finish(rows.toArrow()), draft)
            check_target(path, overwrite)
    except OSError as error:
        raise AudiError(f"{path}: cannot be written: {error.strerror or error}") from None
    except pa.ArrowException as error:
        raise AudiError(f"{path}: cannot hold one of the columns; cast it to a string ({error})") from None
    return count


def _write_csv(table: pa.Table, path: Path) -> None:
    """Text is always quoted, so an empty trim code differs from a null."""
    csv.write_csv(pa.table([_as_cells(column) for column in table.columns], table.column_names), path)


def _as_cells(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A leading apostrophe keeps a spreadsheet from running a feed's text as a formula."""
    if pa.types.is_nested(column.type):
        values = column.to_pylist(maps_as_pydicts="strict")
        return pa.array([None if value is None else JSON.encode(value) for value in values], pa.string())
    is_text = pa.types.is_string(column.type) or pa.types.is_large_string(column.type)
    return compute.replace_substring_regex(column, FORMULA, r"'\1", max_replacements=1) if is_text else column


WRITERS: dict[str, Callable[[pa.Table, Path], None]] = {".csv": _write_csv, ".parquet": parquet.write_table}
