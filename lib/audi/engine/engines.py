"""What differs between engines once they run. Nothing else knows whether it is on Spark, Spark Connect or Sail."""

import shutil
import tempfile
import weakref
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

import pyarrow as pa
from pyarrow import parquet
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from audi.engine import checkpoint_hints
from audi.engine.arrow import arrow_schema
from audi.engine.scratch import scratch
from audi.engine.session import get_session, is_on_databricks, require, starts_java
from audi.engine.tuning import SAIL_PARQUET, SAIL_PYTHON_TASKS, SPARK_PARQUET


class Engine:
    """Spark, in any of its forms. The session starts when it is first needed."""

    parquet_options: Mapping[str, str] = SPARK_PARQUET
    can_insert_by_path = True

    def __init__(self, session: Callable[[], SparkSession]) -> None:
        self._session = session
        self._shared: dict[Hashable, DataFrame] | None = None

    @cached_property
    def spark(self) -> SparkSession:
        return self._session()

    @cached_property
    def prefers_parquet(self) -> bool:
        """To read a folder's table as a list of files. A Connect server may be Sail, which loses their partitions."""
        return self._is_classic

    @cached_property
    def is_one_machine(self) -> bool:
        """Elsewhere an executor may write to a disk of its own, and only Delta's writer would notice the loss."""
        if is_on_databricks():
            return False
        return str(self.spark.conf.get("spark.master", "local")).partition("[")[0] == "local"

    def start(self) -> None:
        """Before any thread asks for the session, or any column is named: PySpark needs a session for that too."""
        _ = self.spark

    def computed_once(self, rows: DataFrame) -> DataFrame:
        """The same rows, kept for several uses. Databricks and Spark Connect may refuse or lose them, so not there."""
        return rows.localCheckpoint() if self._is_classic and not is_on_databricks() else rows

    def computed_for_good(self, rows: DataFrame) -> DataFrame:
        """The same, for rows that a user may build on long after the result itself was dropped."""
        return self.computed_once(rows)

    def in_long_tasks(self, days: DataFrame) -> DataFrame:
        """The same rows, with many days to a task, since a task decodes a text that repeats only once."""
        return days

    def with_comments(self, rows: DataFrame, comments: Mapping[str, str]) -> DataFrame:
        """The same rows. A table that takes its columns from them gets these comments."""
        return rows.select([F.col(name).alias(name, metadata={"comment": text}) for name, text in comments.items()])

    def way_to(self, lake: Path) -> Path:
        """The path by which the engine reaches a lake's folder."""
        return lake

    def readable(self, table: Path) -> Path:
        """A folder from which the engine can read every version of a table."""
        return table

    @contextmanager
    def sharing_reads(self) -> Iterator[None]:
        """While a writer holds a lake in a folder. What `shared_read` gives in here may be of no use afterwards."""
        self._shared = {}
        try:
            yield
        finally:
            self._shared = None

    def shared_read(self, key: Callable[[], Hashable], read: Callable[[], DataFrame]) -> DataFrame:
        """What `read` gives. A run names each version of a table in many queries, and opens it only once."""
        if (shared := self._shared) is None:
            return read()
        if (wanted := key()) not in shared:
            shared[wanted] = self._opened_once(read())
        return shared[wanted]

    def _opened_once(self, rows: DataFrame) -> DataFrame:
        return rows

    @property
    def _is_classic(self) -> bool:
        return isinstance(self.spark, SparkSession)  # a Connect session is of another class


class Sail(Engine):
    parquet_options = SAIL_PARQUET
    can_insert_by_path = False
    is_one_machine = True  # it runs in this very process

    @contextmanager
    def sharing_reads(self) -> Iterator[None]:
        self._views: list[str] = []
        try:
            with super().sharing_reads():
                yield
        finally:
            with suppress(Exception):  # if the server is gone, so are they
                for name in self._views:
                    self.spark.catalog.dropTempView(name)

    def _opened_once(self, rows: DataFrame) -> DataFrame:
        """Sail lists and parses a table's whole log for each mention in each query, but only once for a view."""
        self._views.append(name := unique_name())
        rows.createTempView(name)
        return self.spark.table(name)

    def computed_once(self, rows: DataFrame) -> DataFrame:
        """In files that last while the result is held.

        Not a checkpoint: its finalizer calls the server, which hangs when garbage is collected on Sail's own thread.
        """
        folder = tempfile.mkdtemp(dir=scratch())
        once = _through_files(rows, folder)
        weakref.finalize(once, shutil.rmtree, folder, ignore_errors=True)
        return once

    def computed_for_good(self, rows: DataFrame) -> DataFrame:
        """In files that last as long as the process."""
        return _through_files(rows, tempfile.mkdtemp(dir=scratch()))

    def in_long_tasks(self, days: DataFrame) -> DataFrame:
        """Sail gives a task to each file where they hold few rows, however long those are."""
        return days.coalesce(SAIL_PYTHON_TASKS)

    def with_comments(self, rows: DataFrame, comments: Mapping[str, str]) -> DataFrame:
        """Sail takes a column's comment only from a file. An empty one lends them."""
        columns = [field.with_metadata({"comment": comments[field.name]}) for field in arrow_schema(rows.schema)]
        template = scratch() / f"{unique_name()}.parquet"
        parquet.write_table(pa.schema(columns).empty_table(), template)
        return self.spark.read.option("skipMetadata", "false").parquet(str(template)).unionByName(rows)

    def way_to(self, lake: Path) -> Path:
        """Sail would write to the percent-encoded spelling of a path, so it may go through a plainly named link."""
        if quote(str(lake)) == str(lake):
            return lake
        link = Path(tempfile.mkdtemp(dir=scratch()), "lake")
        link.symlink_to(lake)
        return link

    def readable(self, table: Path) -> Path:
        return checkpoint_hints.without_hint(table)


def engine_named(name: str, spark: SparkSession | None = None, is_small: Callable[[], bool] = lambda: False) -> Engine:
    """A session of the caller's wins over the name. `is_small` is asked of the data only when a session must start."""
    if spark:
        return Engine(lambda: spark)
    require(name)
    return (Sail if name == "sail" else Engine)(lambda: get_session(name, is_small=starts_java(name) and is_small()))


def unique_name() -> str:
    return f"audi_{uuid4().hex}"  # Spark Connect resolves a name when the query runs, so none is ever reused


def _through_files(rows: DataFrame, folder: str) -> DataFrame:
    rows.write.mode("append").parquet(folder)
    return rows.sparkSession.read.schema(rows.schema).parquet(folder)
