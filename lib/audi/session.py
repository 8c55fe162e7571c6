"""Where the engine is chosen. Nothing else knows whether it runs on Spark, Spark Connect or Sail."""

import atexit
import logging
import os
import shutil
import sys
import tempfile
import warnings
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

from pyspark.sql import DataFrame, SparkSession

from audi.delta import Lake
from audi.errors import AudiError
from audi.failures import cause_in
from audi.jars import delta_jars, require_java, require_submitted_delta
from audi.settings import Settings
from audi.tuning import DELTA, JAVA_OPTIONS, ONE_MACHINE, OWN_JVM, SAIL

PANDAS_WARNING = "PySpark does not yet fully support pandas"  # rows go by Arrow here, never by pandas


def lake_of(settings: Settings, spark: SparkSession | None = None) -> Lake:
    """The lake that the settings name. It fails now, before anything is written, if the engine cannot start."""
    if (settings.lake is None) == (settings.catalog is None):
        raise AudiError("name one lake: --lake DIR or --catalog NAME, or the setting of either name")
    session = (lambda: spark) if spark else partial(get_session, settings.engine)
    if not spark:
        _require(settings.engine)
    if settings.lake is None:
        return Lake(session, str(settings.catalog), computed_once=_computed_once)
    folder = settings.lake.expanduser().resolve()
    if settings.engine == "sail" and not spark:
        return _sail_lake(session, folder)
    return Lake(session, folder, computed_once=_computed_once)


def get_session(engine: str = "spark") -> SparkSession:
    """The session that Databricks, a notebook, SPARK_REMOTE or spark-submit provides; else a quiet local one."""
    for noisy in ("DataFrameQueryContextLogger", "SQLQueryContextLogger"):
        logging.getLogger(noisy).disabled = True
    warnings.filterwarnings("ignore", PANDAS_WARNING)
    if engine == "sail":
        spark = _sail()
    elif _is_provided():
        spark = SparkSession.builder.getOrCreate()
    elif _is_submitted():
        spark = _submitted_spark()
    else:
        spark = _own_spark()
    spark.conf.set("spark.sql.session.timeZone", "UTC")  # a fetch_date with no zone is UTC
    return spark


def _require(engine: str) -> None:
    if engine == "sail":
        _require_sail()
    elif _is_provided():
        return
    elif _is_submitted():
        require_submitted_delta()
    else:
        require_java()
        delta_jars()


def _require_sail() -> None:
    if find_spec("pysail"):
        return
    if sys.version_info >= (3, 15):
        raise AudiError("Sail has no build for Python 3.15 or later: use --engine spark, or install on Python 3.14")
    raise AudiError("--engine sail needs the extra of that name: install audi-lakehouse[sail]")


def _is_provided() -> bool:
    return bool({"DATABRICKS_RUNTIME_VERSION", "SPARK_REMOTE"} & os.environ.keys() or SparkSession.getActiveSession())


def _is_submitted() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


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
    require_java()
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    own = {
        "spark.driver.extraClassPath": os.pathsep.join(map(str, delta_jars())),
        "spark.driver.extraJavaOptions": " ".join([*JAVA_OPTIONS, f'"-Djava.io.tmpdir={_scratch().as_posix()}"']),
        "spark.sql.warehouse.dir": str(_scratch() / "warehouse"),
    }
    log = _scratch() / "spark.log"
    try:
        with _output_to(log):  # the JVM inherits these streams, and keeps them
            return SparkSession.builder.config(map={**DELTA, **ONE_MACHINE, **OWN_JVM, **own}).getOrCreate()
    except Exception as error:
        said = f"{log.read_text(errors='replace')}\n{error}"
        raise AudiError(f"Spark did not start: {cause_in(said)}") from None


def _computed_once(rows: DataFrame) -> DataFrame:
    """Kept on the executors, except where that may be refused or lost: on Databricks, and through Spark Connect."""
    is_classic = isinstance(rows.sparkSession, SparkSession)  # a Connect session is of another class
    return rows.localCheckpoint() if is_classic and "DATABRICKS_RUNTIME_VERSION" not in os.environ else rows


def _sail_lake(session: Callable[[], SparkSession], folder: Path) -> Lake:
    alias = None
    if quote(str(folder)) != str(folder):
        # Sail would write to the percent-encoded spelling of such a path, so it goes through a plainly named link.
        alias = Path(tempfile.mkdtemp(dir=_scratch()), "lake")
        alias.symlink_to(folder)
    return Lake(session, folder, alias, _computed_into_files, _scratch)


def _computed_into_files(rows: DataFrame) -> DataFrame:
    """They last while the result is held.

    Not a checkpoint: its finalizer calls the server, which hangs when the garbage is collected on Sail's own thread.
    """
    folder = tempfile.mkdtemp(dir=_scratch())
    rows.write.mode("append").parquet(folder)
    once = rows.sparkSession.read.schema(rows.schema).parquet(folder)
    weakref.finalize(once, shutil.rmtree, folder, ignore_errors=True)
    return once


@cache
def _sail() -> SparkSession:
    os.environ.update(SAIL | os.environ)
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
