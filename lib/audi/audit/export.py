"""Rows as one CSV or Parquet file, which appears whole or not at all."""

from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
from pyarrow import compute, csv, parquet
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, MapType, StructType

from audi.errors import AudiError
from audi.landing.atomic import drafting

MAX_ROWS = 5_000_000  # the file is put together in memory
FORMULA = r"^(\s*[=+\-@]|[\t\r])"


def check_target(path: Path, overwrite: bool) -> None:
    """Call it before the slow work, too."""
    if path.suffix.lower() not in WRITERS:
        raise AudiError(f"{path}: name a {' or '.join(WRITERS)} file")
    if not path.parent.is_dir():
        raise AudiError(f"{path}: the folder {path.parent} does not exist")
    if path.exists() and not overwrite:
        raise AudiError(f"{path}: already exists; add --overwrite to replace it")


def export(rows: DataFrame, path: Path, *, overwrite: bool = False) -> int:
    """Write the file, and return its number of rows."""
    check_target(path, overwrite)
    if (count := rows.count()) > MAX_ROWS:
        raise AudiError(
            f"{path}: {count:,} rows are more than the {MAX_ROWS:,} of one export; narrow them with --where"
        )
    try:
        with drafting(path) as draft:
            WRITERS[path.suffix.lower()](rows, draft)
            check_target(path, overwrite)
    except OSError as error:
        raise AudiError(f"{path}: cannot be written: {error.strerror or error}") from None
    return count


def _write_csv(rows: DataFrame, path: Path) -> None:
    """Text is always quoted, so an empty trim code differs from a null."""
    nested = {f.name for f in rows.schema if isinstance(f.dataType, ArrayType | MapType | StructType)}
    table = rows.select(
        [F.to_json(name).alias(name) if name in nested else F.col(name) for name in rows.columns]
    ).toArrow()
    csv.write_csv(pa.table([_as_plain_text(column) for column in table.columns], table.column_names), path)


def _as_plain_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A leading apostrophe keeps a spreadsheet from running a feed's text as a formula."""
    is_text = pa.types.is_string(column.type) or pa.types.is_large_string(column.type)
    return compute.replace_substring_regex(column, FORMULA, r"'\1", max_replacements=1) if is_text else column


WRITERS: dict[str, Callable[[DataFrame, Path], None]] = {
    ".csv": _write_csv,
    ".parquet": lambda rows, path: parquet.write_table(rows.toArrow(), path),
}
