"""Where the engine is chosen. Nothing else knows whether it runs on Spark, Spark Connect or Sail."""

import atexit
import logging
import os
import shutil
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

from pyspark.sql import SparkSession

from audi.delta import Lake
from audi.errors import AudiError
from audi.jars import delta_jars, require_java
from audi.settings import Settings

PANDAS_WARNING = "PySpark does not yet fully support pandas"  # rows go by Arrow here, never by pandas
DELTA = {
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.session.timeZone": "UTC",
    "spark.python.sql.dataFrameDebugging.enabled": "false",  # it inspects the Python stack for every Column
}
# Spark's defaults suit a cluster. On one machine, the fixed cost of each task and commit is what counts.
ONE_MACHINE = {
    "spark.sql.shuffle.partitions": str(os.cpu_count() or 2),
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.maxConcurrentOutputFileWriters": "400",  # spares a sort of every payload by its day
    "spark.sql.sources.parallelPartitionDiscovery.threshold": "10000",
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "2",  # or VACUUM lists files in 10,000 tasks
    "spark.sql.parquet.columnarReaderBatchSize": "512",  # in rows, and a raw row can be a page of 200 cars
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.icu.caseMappings.enabled": "false",  # codes are ASCII
    "spark.databricks.delta.stats.skipping": "false",  # days are partitions, and statistics would skip no more
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.databricks.delta.allFilesInCrc.thresholdNumFiles": "1000",  # spares replaying the log of a year of days
    "spark.databricks.delta.replaceWhere.dataColumns.enabled": "false",  # only whole partitions are ever replaced
    "spark.databricks.delta.merge.materializeSource": "all",  # or MERGE computes its source twice
}
OWN_JVM = {
    "spark.master": "local[*]",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.driver.memory": "4g",
    "spark.log.level": "WARN",  # or each INFO line is built, then dropped
    "spark.buffer.pageSize": "4m",  # each sort and aggregate clears a page, of 64 MB by default
    "spark.sql.artifact.isolation.enabled": "false",  # so that generated code is compiled once, not once per session
    "spark.sql.codegen.cache.maxEntries": "3000",
    "spark.hadoop.parquet.enable.dictionary#payload": "false",  # no two payloads are alike
    "spark.hadoop.parquet.column.statistics.enabled#payload": "false",
    # No .crc beside each file: they double the writes, and go stale when another engine replaces the file.
    "spark.hadoop.fs.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem",
    "spark.hadoop.fs.AbstractFileSystem.file.impl": "org.apache.hadoop.fs.local.RawLocalFs",
}
JAVA_OPTIONS = (
    "-Duser.timezone=UTC",
    "-XX:+IgnoreUnrecognizedVMOptions -XX:+UseTransparentHugePages",  # which only Linux has
    "-XX:+UseParallelGC -Xms4g -Xmn2g -XX:MetaspaceSize=512m -XX:ReservedCodeCacheSize=400m",
    # The optimizing compiler is kept for loops over data. Left alone, it spends a third of a run on the planner.
    f'-XX:+UnlockDiagnosticVMOptions "-XX:CompilerDirectivesFile={Path(__file__).with_name("jit.json").as_posix()}"',
    "-XX:Tier4InvocationThreshold=100000 -XX:Tier4MinInvocationThreshold=20000",
    "-XX:Tier4CompileThreshold=200000 -XX:Tier4BackEdgeThreshold=400000",
)
SAIL = {
    "RUST_LOG": "off",
    "SAIL_PARQUET__COMPRESSION": "snappy",
    "SAIL_EXECUTION__BATCH_SIZE": "8192",
}


def lake_of(settings: Settings, spark: SparkSession | None = None) -> Lake:
    """The lake that the settings name. It fails now, before anything is written, if the engine cannot start."""
    if (settings.lake is None) == (settings.catalog is None):
        raise AudiError("name one lake: --lake DIR or --catalog NAME, or the setting of either name")
    session = (lambda: spark) if spark else partial(get_session, settings.engine)
    if not spark and settings.engine == "spark" and _needs_own_jvm():
        require_java()
        delta_jars()
    if not spark and settings.engine == "sail" and not find_spec("pysail"):
        raise AudiError("--engine sail needs the extra of that name: install audi-lakehouse[sail]")
    if settings.lake is None:
        return Lake(session, str(settings.catalog))
    folder = settings.lake.expanduser().resolve()
    return _sail_lake(session, folder) if settings.engine == "sail" and not spark else Lake(session, folder)


def get_session(engine: str = "spark") -> SparkSession:
    """The session that Databricks, a notebook, SPARK_REMOTE or spark-submit provides; else a quiet local one."""
    for noisy in ("DataFrameQueryContextLogger", "SQLQueryContextLogger"):
        logging.getLogger(noisy).disabled = True
    warnings.filterwarnings("ignore", PANDAS_WARNING)
    if engine == "sail":
        spark = _sail()
    elif _is_provided():
        spark = SparkSession.builder.getOrCreate()
    elif _needs_own_jvm():
        spark = _own_spark()
    else:
        spark = _submitted_spark()
    spark.conf.set("spark.sql.session.timeZone", "UTC")  # a fetch_date with no zone is UTC
    return spark


def _is_provided() -> bool:
    return bool({"DATABRICKS_RUNTIME_VERSION", "SPARK_REMOTE"} & os.environ.keys() or SparkSession.getActiveSession())


def _needs_own_jvm() -> bool:
    return not _is_provided() and "PYSPARK_GATEWAY_PORT" not in os.environ


def _submitted_spark() -> SparkSession:
    spark = SparkSession.builder.config(map=dict(DELTA)).getOrCreate()
    if str(spark.conf.get("spark.master")).startswith("local"):
        given = spark.conf.getAll  # what spark-submit was told wins
        for name, value in ONE_MACHINE.items():
            if name not in given:
                spark.conf.set(name, value)
    return spark


@cache
def _own_spark() -> SparkSession:
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    own = {
        "spark.driver.extraClassPath": os.pathsep.join(map(str, delta_jars())),
        "spark.driver.extraJavaOptions": " ".join(JAVA_OPTIONS),
        "spark.sql.warehouse.dir": str(_scratch() / "warehouse"),
    }
    log = _scratch() / "spark.log"
    try:
        with _output_to(log):  # the JVM inherits these streams, and keeps them
            return SparkSession.builder.config(map={**DELTA, **ONE_MACHINE, **OWN_JVM, **own}).getOrCreate()
    except Exception as error:
        raise AudiError(f"Spark did not start: {log.read_text(errors='replace').strip()[-600:] or error}") from None


def _sail_lake(session: Callable[[], SparkSession], folder: Path) -> Lake:
    alias = None
    if quote(str(folder)) != str(folder):
        # Sail would write to the percent-encoded spelling of such a path, so it goes through a plainly named link.
        alias = Path(tempfile.mkdtemp(dir=_scratch()), "lake")
        alias.symlink_to(folder)
    # Delta on Spark keeps a MERGE's source itself. Sail would compute it three times.
    return Lake(session, folder, alias, lambda rows: rows.localCheckpoint())


@cache
def _sail() -> SparkSession:
    os.environ.update(SAIL | {"SAIL_EXECUTION__CHECKPOINT__PATH": str(_scratch() / "checkpoints")} | os.environ)
    from pysail.spark import SparkConnectServer

    if SparkSession.getActiveSession():
        raise AudiError("Sail cannot start beside the Spark session that this process already has")
    server = SparkConnectServer()
    server.start()
    atexit.register(server.stop)
    host, port = server.listening_address or ("", 0)
    spark = SparkSession.builder.remote(f"sc://{host}:{port}").getOrCreate()
    spark.conf.set("spark.python.sql.dataFrameDebugging.enabled", "false")
    return spark


@cache
def _scratch() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="audi-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@contextmanager
def _output_to(path: Path) -> Iterator[None]:
    saved = {stream: os.dup(stream) for stream in (1, 2)}
    try:
        with path.open("wb") as file:
            for stream in saved:
                os.dup2(file.fileno(), stream)
            yield
    finally:
        for stream, original in saved.items():
            os.dup2(original, stream)
            os.close(original)
