"""Delta tables: where each lives, how it is written, and its versions. `folder_log` keeps a local one's log."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any

from deltalake.exceptions import DeltaError
from filelock import FileLock, Timeout
from pyarrow import compute
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from audi.engine import checkpoint_hints
from audi.engine.arrow import as_records, frame, records, struct_type
from audi.engine.engines import Engine, unique_name
from audi.errors import AudiError
from audi.lake import folder_log
from audi.lake.folder_log import FolderLog
from audi.lake.lease import Lease
from audi.tables.declaration import DAY, WEEK, Table

FORMAT_VERSION = 4
AUDIT_DAYS = 400  # how long a publish can be read again
# Delta counts a version's age from its commit, and a quiet table's last commit is older than the publish that names it.
# So a run renews a table that has been quiet this long, and Delta keeps both spans and a long pause between runs.
QUIET_DAYS = 30
RETENTION_DAYS = AUDIT_DAYS + QUIET_DAYS + 120
EXPIRED = (
    "DELTA_UNSUPPORTED_TIME_TRAVEL_BEYOND_DELETED_FILE_RETENTION_DURATION",
    "DELTA_VERSION_NOT_FOUND",
    "DELTA_TRUNCATED_TRANSACTION_LOG",
    "No table version found",  # as deltalake says it
    "PATH_NOT_FOUND",  # its files were vacuumed
)
STALE = "audi: the table no longer holds the rows that were read"
PATTERN = re.compile(r"[][{}*?\\]")  # Spark takes a Parquet path with one of these for a pattern
CONFLICTS = (STALE, "DELTA_CONCURRENT_", "DELTA_METADATA_CHANGED")
HOUSEKEEPING = ("OPTIMIZE", "VACUUM START", "VACUUM END", "SET TBLPROPERTIES")  # these commits change no row
FORMAT = {"audi.formatVersion": str(FORMAT_VERSION)}
RETENTION = {  # Delta refuses to travel past either of these, even where nothing was vacuumed
    "delta.deletedFileRetentionDuration": f"interval {RETENTION_DAYS} days",
    "delta.logRetentionDuration": f"interval {RETENTION_DAYS} days",
}
PROPERTIES = {
    **FORMAT,
    **RETENTION,
    # Each of these three would lock out other readers, and Databricks turns some on by default.
    "delta.enableDeletionVectors": "false",
    "delta.columnMapping.mode": "none",
    "delta.checkpointPolicy": "classic",
    # Files are not clustered on later columns, so statistics on them would cost time and skip nothing.
    "delta.dataSkippingNumIndexedCols": "1",
}

Vet = Callable[[DataFrame], None]


class ExpiredError(AudiError):
    """Delta refused to read a version because of its age."""


class Lake:
    """Delta tables under a folder, or in a catalog."""

    def __init__(self, engine: Engine, place: Path | str) -> None:
        """`place` is a folder as a Path, or a catalog's name."""
        self.engine, self.place = engine, place
        self._folder = engine.way_to(place) if isinstance(place, Path) else None
        self._lease: Lease | None = None
        self._open_logs: dict[str, FolderLog] | None = None

    def __repr__(self) -> str:
        return f"Lake({str(self.place)!r})"

    @property
    def spark(self) -> SparkSession:
        return self.engine.spark

    def exists(self, table: Table) -> bool:
        return bool(self._commits(table)) if self._folder else self.spark.catalog.tableExists(self._sql_name(table))

    def version(self, table: Table) -> int:
        if self._folder:
            return max(self._commits(table))
        return int(self.spark.sql(f"DESCRIBE HISTORY {self._sql_name(table)} LIMIT 1").collect()[0]["version"])

    def was_written_since(self, table: Table, version: int) -> bool:
        """Whether the table's newest rows may differ from those of a version."""
        if self._folder:
            operations = [self._operation(table, commit) for commit in self._commits(table) if commit > version]
        else:
            history = self.spark.sql(f"DESCRIBE HISTORY {self._sql_name(table)}").where(F.col("version") > version)
            operations = [row["operation"] for row in history.select("operation").collect()]
        return any(operation not in HOUSEKEEPING for operation in operations)

    def read(self, table: Table, version: int | None = None) -> DataFrame:
        """The table's newest rows, or those of a version. No file of the lake changes."""
        return self.engine.shared_read(
            key=lambda: (table.name, self.version(table) if version is None else version),
            read=lambda: self._open(table, version),
        )

    def rows(self, table: Table, run_id: int | None = None) -> list[dict[str, Any]]:
        """A small table such as the ledger's, or one run's part of it. A folder needs no engine for that."""
        if not self.exists(table):
            return []
        if log := self._log(table):
            return as_records(log.rows() if run_id is None else log.rows().filter(compute.field("run_id") == run_id))
        return records(self.read(table).where("true" if run_id is None else f"run_id = {run_id}"))

    def save_rows(self, table: Table, rows: Sequence[dict[str, Any]], run_id: int | None = None) -> None:
        """Make these all the rows of a small table, or all those of one run."""
        self.ensure(table)
        if log := self._log(table):
            log.replace_rows(rows, None if run_id is None else log.rows().filter(compute.field("run_id") != run_id))
            return
        new = frame(self.spark, table.ddl, rows)
        every = new if run_id is None else self.read(table).where(f"run_id != {run_id}").unionByName(new)
        self.replace(table, every.coalesce(1))

    def count(self, table: Table, weeks: Collection[date] | None = None) -> int:
        """The table's newest rows, or those of some weeks. A folder's log knows that without a query."""
        if (log := self._log(table)) and (count := log.count(weeks)) is not None:
            return count
        return self.read(table).where("true" if weeks is None else in_weeks(weeks)).count()

    def _open(self, table: Table, version: int | None) -> DataFrame:
        can_name_files = self.engine.prefers_parquet and not PATTERN.search(self._path(table))
        if can_name_files and (log := self._log(table, version)):
            return self._files_as_rows(table, log)
        return self._through_delta(table, version)

    def _files_as_rows(self, table: Table, log: FolderLog) -> DataFrame:
        columns, files = log.columns, log.files
        reader = self.spark.read.schema(columns).option("basePath", self._path(table))
        rows = reader.parquet(*map(str, files)) if files else frame(self.spark, columns.toDDL(), [])
        return rows.select(columns.names)  # or a partition column would come last

    def _through_delta(self, table: Table, version: int | None) -> DataFrame:
        reader = self.spark.read.format("delta")
        if version is not None:
            reader = reader.option("versionAsOf", version)
        if not self._folder:
            return reader.table(self._sql_name(table))
        return reader.load(str(self.engine.readable(Path(self._path(table)))))

    def read_version(self, table: Table, version: int) -> DataFrame:
        """The same, but a version that is too old for Delta raises ExpiredError, and does so now."""
        try:
            rows = self._open(table, version)
            return rows.select(rows.columns)  # under Spark Connect, only this asks the server
        except (PySparkException, DeltaError) as error:
            if any(refusal in str(error) for refusal in EXPIRED):
                raise ExpiredError(f"Delta no longer keeps version {version} of {table.name}") from None
            raise

    def ensure(self, table: Table) -> None:
        """Create the table if it is not there."""
        if self.exists(table):
            return
        if self._folder:
            columns = frame(self.spark, table.ddl, []).schema
            for column, field in zip(columns, table.fields, strict=True):
                column.metadata = {"comment": field.description}
            folder_log.create(Path(self._path(table)), columns, table.partition_by, table.description, PROPERTIES)
        else:
            self.spark.sql(f"CREATE SCHEMA IF NOT EXISTS {self._sql_name(table).rpartition('.')[0]}")
            self.spark.sql(f"CREATE TABLE {self._sql_name(table)} {_definition(table)}")

    def define(self, table: Table) -> None:
        """Create the table, or give a stored one the declared columns in one commit. Its earlier versions stay."""
        self._require_lease()
        if not self.exists(table):
            return self.ensure(table)
        stored = self._through_delta(table, None)
        if dict(stored.dtypes) == {field.name: field.dataType.simpleString() for field in struct_type(table.ddl)}:
            return
        if table.is_derived_in_batches:  # too long a history to copy, and about to be derived anew
            with self._name_of(table) as name:
                self.spark.sql(f"CREATE OR REPLACE TABLE {name} {_definition(table)} {self._location(table)}")
        else:
            self._rewrite_as_declared(table, table.conform(table.with_missing_columns(stored)))
        self._drop_checkpoint_hint(table)

    def renew(self, table: Table, properties: Mapping[str, str] = FORMAT) -> None:
        """Commit some properties, changed or not, which gives the same rows a new version."""
        with self._name_of(table) as name:
            self.spark.sql(f"ALTER TABLE {name} SET {_properties(properties)}")
        self._drop_checkpoint_hint(table)

    def replace(
        self, table: Table, rows: DataFrame, on: Collection[date] | None = None, vet: Vet | None = None
    ) -> None:
        """Put `rows` in place of the whole table, or of its rows `on` some days or weeks, in one commit.

        `vet` is shown the rows first, and may raise.
        """
        self._require_lease()
        if on is not None and not table.partition_by:
            # Such a table is small. Rewriting it keeps it one file, where a file a day would slow every read.
            rows, on = self.read(table).where(f"NOT ({on_days(on)})").unionByName(rows).repartition(1), None
        if table.sorted_by:
            rows = rows.sortWithinPartitions(*filter(None, [table.partition_by]), *table.sorted_by)
        if self._folder and self.engine.is_one_machine and (log := self._log(table)):
            self._replace_files(table, log, rows, on, vet)
        elif self.engine.can_insert_by_path:
            self._replace_through_delta(table, rows, on, vet)
        else:
            raise AudiError(f"{self.place}: another program gave {table.name} a Delta feature; use --engine spark")

    def _replace_through_delta(
        self, table: Table, rows: DataFrame, on: Collection[date] | None, vet: Vet | None
    ) -> None:
        if vet:
            vet(rows := self.engine.computed_once(rows))
        rows, name = rows.select(self.read(table).columns), self._sql_name(table)  # an INSERT goes by position
        if on is None:  # saveAsTable would redefine the table
            rows.write.format("delta").mode("overwrite").insertInto(name, overwrite=True)
        else:  # SQL, since Databricks does not document replaceWhere for insertInto. Ignored, it would empty the table.
            with self._view(rows) as source:
                where = _on_dates(str(table.partition_by), on)
                self.spark.sql(f"INSERT INTO {name} REPLACE WHERE {where} SELECT * FROM {source}")
        self._drop_checkpoint_hint(table)

    def _replace_files(
        self, table: Table, log: FolderLog, rows: DataFrame, on: Collection[date] | None, vet: Vet | None
    ) -> None:
        """The rows are derived once, and vetted as they lie in their files."""
        columns = log.columns
        as_stored = rows.select([F.col(column.name).cast(column.dataType).alias(column.name) for column in columns])
        with log.staging() as staged:
            as_stored.write.options(**self.engine.parquet_options).parquet(str(staged), partitionBy=table.partition_by)
            if not staged.exists() and not as_stored.isEmpty():  # or the commit would empty the table
                raise AudiError(f"{self.place}: the engine sees another folder by this name; use a shared mount")
            if vet:
                is_empty = not any(staged.rglob("*.parquet"))
                vet(as_stored.limit(0) if is_empty else self.spark.read.schema(columns).parquet(_escaped(staged)))
            log.replace(staged, on)

    def swap(self, table: Table, before: Sequence[dict[str, Any]], after: Sequence[dict[str, Any]]) -> bool:
        """Put `after` in place of all the rows of a small table, unless they are no longer `before`. False if so.

        The comparison is inside the MERGE, and Delta fails its commit if another came first. It compares rows and not
        versions, since Databricks adds commits of its own. A folder needs none of this: its lock cannot lapse.
        """
        if self._folder:
            self.save_rows(table, after)
            return True
        self._require_lease()
        both = [row | {"was_read": was_read} for was_read, rows in ((True, before), (False, after)) for row in rows]
        try:
            with self._view(frame(self.spark, f"{table.ddl}, was_read boolean", both)) as source:
                self.spark.sql(_swap_statement(table, self._sql_name(table), source))
        except Exception as error:  # classic Spark hands on Delta's conflicts as errors of Py4J
            if any(conflict in str(error) for conflict in CONFLICTS):
                return False
            raise
        return True

    def merge(self, table: Table, rows: DataFrame, weeks: Collection[date] | None = None) -> None:
        """Make the table, or some weeks of it, equal to `rows`: insert what is new, update or delete the rest."""
        self._require_lease()
        same_key = " AND ".join(f"old.`{column}` = new.`{column}`" for column in table.key)
        stored = self.read(table)
        if weeks is not None:  # in the condition, it has Delta pass over the files of every other week
            stored, same_key = stored.where(in_weeks(weeks)), f"{in_weeks(weeks, f'old.{WEEK}')} AND {same_key}"
        # MERGE passes over its source several times, so it is given only the rows that change.
        changes = self.engine.computed_once(_changes(table, stored, rows))
        if table.upkeep == "whole" and changes.isEmpty():  # most days, and finding that out is quicker than a MERGE
            return
        with self._view(changes) as source:
            self.spark.sql(f"""
                MERGE INTO {self._sql_name(table)} AS old USING {source} AS new ON {same_key}
                WHEN MATCHED AND new.has_left THEN DELETE
                WHEN MATCHED THEN UPDATE SET *
                WHEN NOT MATCHED THEN INSERT *""")
        self._drop_checkpoint_hint(table)

    def compact(self, table: Table) -> None:
        self.spark.sql(f"OPTIMIZE {self._sql_name(table)}")
        self._drop_checkpoint_hint(table)

    def vacuum(self, table: Table) -> None:
        """Delete the files that no version within the audit horizon needs."""
        self.spark.sql(f"VACUUM {self._sql_name(table)} RETAIN {RETENTION_DAYS * 24} HOURS")
        self._drop_checkpoint_hint(table)  # it commits its start and its end

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the lake for one writer, or raise AudiError: a folder by a file lock, and a catalog by a lease."""
        if not isinstance(self.place, Path):
            with Lease(self).held() as self._lease:
                try:
                    yield
                finally:
                    self._lease = None
            return
        try:
            self.place.mkdir(parents=True, exist_ok=True)
            held = self._lock().acquire()
        except Timeout:
            raise AudiError(f"{self.place}: another process is writing to this lake; wait for it to end") from None
        except OSError as error:
            raise AudiError(f"{self.place}: cannot write a lake here: {error.strerror}") from None
        with held, self.engine.sharing_reads():
            for table in self.place.glob("*/*"):  # a kill or another program may have left one
                checkpoint_hints.drop(table)
            self._open_logs = {}
            try:
                yield
            finally:
                self._open_logs = None

    def has_writer(self) -> bool:
        """Whether a process holds the lake now. In a catalog, a killed one does until its lease lapses."""
        if not isinstance(self.place, Path):
            return Lease(self).is_taken()
        import fcntl  # not on Windows. FileLock itself would create the file, and needs the right to write

        try:
            with Path(self._lock().lock_file).open("rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def _require_lease(self) -> None:
        if self._lease and self._lease.is_lost:
            raise AudiError(f"{self.place}: another process took over this lake; run again when it has ended")

    def _rewrite_as_declared(self, table: Table, rows: DataFrame) -> None:
        rows = self.engine.with_comments(rows, {field.name: field.description for field in table.fields})
        if self._folder:  # not every engine has the statement below
            writer = rows.write.format("delta").mode("overwrite").option("overwriteSchema", "true")
            writer.save(self._path(table), partitionBy=table.partition_by)
            return
        with self._view(rows) as source:
            self.spark.sql(f"CREATE OR REPLACE TABLE {self._sql_name(table)} {_about(table)} AS SELECT * FROM {source}")

    @contextmanager
    def _name_of(self, table: Table) -> Iterator[str]:
        """A folder's table gets a passing name, since not every engine creates or alters one by path."""
        if not self._folder:
            yield self._sql_name(table)
            return
        name = unique_name()
        self.spark.sql(f"CREATE TABLE {name} USING delta {self._location(table)}")
        try:
            yield name
        finally:
            self.spark.sql(f"DROP TABLE {name}")  # the files stay

    def _location(self, table: Table) -> str:
        return f"LOCATION {_text(self._path(table))}" if self._folder else ""

    @contextmanager
    def _view(self, rows: DataFrame) -> Iterator[str]:
        name = unique_name()
        rows.createOrReplaceTempView(name)
        try:
            yield name
        finally:
            self.spark.catalog.dropTempView(name)

    def _drop_checkpoint_hint(self, table: Table) -> None:
        if self._folder:
            checkpoint_hints.drop(Path(self._path(table)))

    def _log(self, table: Table, version: int | None = None) -> FolderLog | None:
        """None where only the engine's own Delta will do: in a catalog, or for a table that is more than its files."""
        if not self._folder:
            return None
        # While a writer holds the lake, it keeps each table's newest log open.
        open_logs = self._open_logs if self._open_logs is not None and version is None else {}
        if log := open_logs.get(table.name):
            log.catch_up()
        else:
            log = open_logs[table.name] = FolderLog(Path(self._path(table)), version)
        return log if log.is_plain_parquet else None

    def _lock(self) -> FileLock:
        return FileLock(Path(self.place) / ".lock", timeout=0.2)  # has_writer holds it for an instant

    def _path(self, table: Table) -> str:
        return str(Path(self._folder or "", *table.name.split(".")))

    def _sql_name(self, table: Table) -> str:
        if self._folder:
            return f"delta.{_identifier(self._path(table))}"
        return ".".join(map(_identifier, [str(self.place), *table.name.split(".")]))

    def _commits(self, table: Table) -> list[int]:
        log = Path(self._path(table), "_delta_log")
        names = os.listdir(log) if log.is_dir() else []  # noqa: PTH208 (a Path for each of a thousand files is slow)
        return [int(name[:-5]) for name in names if name.endswith(".json") and name[:-5].isdigit()]

    def _operation(self, table: Table, commit: int) -> str | None:
        actions = map(json.loads, Path(self._path(table), f"_delta_log/{commit:020}.json").read_bytes().splitlines())
        return next((action["commitInfo"].get("operation") for action in actions if "commitInfo" in action), None)


def on_days(days: Collection[date]) -> str:
    """A SQL condition for the rows of some snapshot days."""
    return _on_dates(DAY, days)


def in_weeks(weeks: Collection[date], column: str = WEEK) -> str:
    """A SQL condition for the rows of some weeks, in a table that is kept by vehicle."""
    return _on_dates(column, weeks)


def _on_dates(column: str, days: Collection[date]) -> str:
    return f"{column} IN ({', '.join(f'DATE {_text(str(day))}' for day in sorted(days))})" if days else "false"


def _changes(table: Table, old: DataFrame, new: DataFrame) -> DataFrame:
    """The rows that are new or differ, and the keys that have left."""
    values = F.struct(*(name for name in table.columns if name not in table.key))
    before = old.select(*table.key, values.alias("before"))
    both = new.withColumn("is_stated", F.lit(True)).join(before, list(table.key), "full")
    has_left = F.col("is_stated").isNull()
    return both.where(has_left | ~values.eqNullSafe(F.col("before"))).select(*table.columns, has_left.alias("has_left"))


def _swap_statement(table: Table, target: str, source: str) -> str:
    """Delete the rows that were read and insert the others. A row that was read and is gone, or is new, fails it.

    The errors are values, since Delta evaluates a clause's condition even for rows that the clause does not take.
    """
    stale = f"raise_error({_text(STALE)})"
    first, *others = columns = [f"`{column}`" for column in table.columns]
    values = [f"if(new.was_read, {stale}, new.{first})", *(f"new.{column}" for column in others)]
    return f"""
        MERGE INTO {target} AS old USING {source} AS new
        ON new.was_read AND {_as_json(table, "old")} = {_as_json(table, "new")}
        WHEN MATCHED THEN DELETE
        WHEN NOT MATCHED THEN INSERT ({", ".join(columns)}) VALUES ({", ".join(values)})
        WHEN NOT MATCHED BY SOURCE THEN UPDATE SET {first} = {stale}"""


def _as_json(table: Table, alias: str) -> str:
    """A whole row as text, since maps cannot be compared."""
    return f"to_json(struct({', '.join(f'{alias}.`{column}`' for column in table.columns)}))"


def _definition(table: Table) -> str:
    columns = ", ".join(f"`{f.name}` {f.type} COMMENT {_text(f.description)}" for f in table.fields)
    return f"({columns}) {_about(table)}"


def _about(table: Table) -> str:
    partitions = f"PARTITIONED BY ({table.partition_by})" if table.partition_by else ""
    return f"USING delta {partitions} COMMENT {_text(table.description)} {_properties(PROPERTIES)}"


def _properties(properties: Mapping[str, str]) -> str:
    return f"TBLPROPERTIES ({', '.join(f'{_text(name)} = {_text(value)}' for name, value in properties.items())})"


def _escaped(path: Path) -> str:
    return PATTERN.sub(r"\\\g<0>", str(path))


def _identifier(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _text(value: str) -> str:
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
