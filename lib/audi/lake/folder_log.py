"""The Delta log of a table in a folder, kept by the deltalake library. The engine only reads and writes Parquet.

Spark runs jobs on the log for each commit, and for each mention of a table in each query. On one machine that takes
longer than the day's own work. Sail's Delta writer cannot use zstd, which halves a table of hashed ids.
"""

import json
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from uuid import uuid4
from zlib import crc32

import pyarrow as pa
from deltalake import DeltaTable, PostCommitHookProperties, Schema
from deltalake.transaction import AddAction
from pyarrow import parquet
from pyspark.sql.types import StructType

from audi.engine import checkpoint_hints

CHECKPOINT_EVERY = 10  # versions, as both engines have it
# Commit by renaming, since some mounts have no hard links. That is safe while the lake's lock admits one writer.
STORAGE = {"MOUNT_ALLOW_UNSAFE_RENAME": "true"}
NO_HOOKS = PostCommitHookProperties(create_checkpoint=False, cleanup_expired_logs=False)


def create(
    folder: Path, columns: StructType, partition_by: str | None, description: str, properties: Mapping[str, str]
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    DeltaTable.create(
        folder,
        Schema.from_json(columns.json()),
        partition_by=partition_by,
        description=description,
        configuration=properties,
        storage_options=STORAGE,
        raise_if_key_not_exists=False,  # one property is our own
    )


class FolderLog:
    """One version of a table: by default, its newest."""

    def __init__(self, folder: Path, version: int | None = None) -> None:
        self._folder = folder
        self._table = DeltaTable(folder, version, STORAGE)

    def catch_up(self) -> None:
        """Go on to the newest version. Opening the log anew would list all of it."""
        self._table.update_incremental()

    @property
    def columns(self) -> StructType:
        return StructType.fromJson(json.loads(self._table.schema().to_json()))

    @property
    def is_plain_parquet(self) -> bool:
        """False once another program has turned on a feature such as deletion vectors, which only Delta reads."""
        return self._table.protocol().min_reader_version == 1

    @property
    def files(self) -> list[Path]:
        return [self._folder / unquote(path) for path in self._additions["path"].to_pylist()]

    def count(self, partitions: Collection[date] | None = None) -> int | None:
        """The rows of the table, or of some partitions. None if the log does not say."""
        files = self._additions
        counts = files["num_records"].to_pylist()
        if partitions is not None and counts:
            dates = files[f"partition.{self._partition_by}"].to_pylist()
            counts = [count for count, day in zip(counts, dates, strict=True) if day in partitions]
        return sum(counts) if None not in counts else None

    def rows(self) -> pa.Table:
        """Of a table that is small, and not partitioned."""
        columns = pa.schema(self._table.schema().to_arrow())
        parts = [parquet.ParquetFile(file).read() for file in self.files]
        return pa.concat_tables([columns.empty_table(), *(part.select(columns.names).cast(columns) for part in parts)])

    def replace_rows(self, rows: Sequence[dict[str, Any]], kept: pa.Table | None = None) -> None:
        """Make such a table hold these rows, after those of its own that are `kept`."""
        new = pa.Table.from_pylist(rows, pa.schema(self._table.schema().to_arrow()))
        every = pa.concat_tables([kept, new]) if kept else new
        with self.staging() as staged:
            staged.mkdir()
            parquet.write_table(every, staged / "rows.parquet", compression="zstd", store_schema=False)
            self.replace(staged)

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """A new folder to write Parquet into, partitioned as the table is. No reader sees it."""
        for left_by_a_kill in self._folder.glob("staging-*"):
            shutil.rmtree(left_by_a_kill)
        staged = self._folder / f"staging-{uuid4().hex}"
        try:
            yield staged
        finally:
            shutil.rmtree(staged, ignore_errors=True)

    def replace(self, staged: Path, partitions: Collection[date] | None = None) -> None:
        """Commit the staged files in place of all the table's, or of those of some partitions."""
        files = {path: rows for path in sorted(staged.rglob("*.parquet")) if (rows := _rows_in(path))}
        dates = None if partitions is None else sorted(map(str, partitions))
        if outside := [path for path in files if dates is not None and _partition_of(path) not in dates]:
            raise ValueError(f"a row lies outside the part of the table to replace, in {outside[0].parent.name}")
        self._table.create_write_transaction(
            [self._moved_in(path, staged, rows) for path, rows in files.items()],
            mode="overwrite",
            schema=self._table.schema(),
            partition_by=self._partition_by,
            partition_filters=None if dates is None else [(str(self._partition_by), "in", dates)],
            post_commithook_properties=NO_HOOKS,
        )
        self.catch_up()
        turn = crc32(self._folder.name.encode())  # or every tenth morning would checkpoint every table
        if (self._table.version() + turn) % CHECKPOINT_EVERY == 0:
            self._table.create_checkpoint()
            self._table.cleanup_metadata()  # of what is past the log's retention
        checkpoint_hints.drop(self._folder)

    @property
    def _partition_by(self) -> str | None:
        return next(iter(self._table.metadata().partition_columns), None)

    @property
    def _additions(self) -> pa.Table:
        return pa.table(self._table.get_add_actions(flatten=True))

    def _moved_in(self, path: Path, staged: Path, rows: int) -> AddAction:
        name = path.relative_to(staged).with_name(f"part-{uuid4()}.zstd.parquet")
        (self._folder / name.parent).mkdir(exist_ok=True)
        stat = path.rename(self._folder / name).stat()
        values = {self._partition_by: _partition_of(path)} if self._partition_by else {}
        written_at, statistics = stat.st_mtime_ns // 10**6, json.dumps({"numRecords": rows})
        return AddAction(name.as_posix(), stat.st_size, values, written_at, True, statistics)


def _rows_in(file: Path) -> int:
    rows: int = parquet.read_metadata(file).num_rows
    return rows


def _partition_of(file: Path) -> str:
    """Its folder is named as in snapshot_date=2026-10-01."""
    return file.parent.name.partition("=")[2]
