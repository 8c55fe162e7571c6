"""Finds or starts the session of an engine."""

import atexit
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession

from audi.engine.failures import cause_in
from audi.engine.jars import delta_jars, require_java, require_submitted_delta
from audi.engine.scratch import scratch
from audi.engine.tuning import DELTA, JAVA_OPTIONS, ONE_MACHINE, OWN_JVM, QUICK_COMPILER_ONLY, SAIL
from audi.errors import AudiError

PANDAS_WARNING = "PySpark does not yet fully support pandas"  # rows go by Arrow here, never by pandas


def get_session(engine: str = "spark", *, is_small: bool = False) -> SparkSession:
    """The session that Databricks, a notebook, SPARK_REMOTE or spark-submit provides; else a quiet local one.

    `is_small` has a local Spark tuned for little data. The first call of a process settles that.
    """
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
        spark = _own_spark(is_small)
    spark.conf.set("spark.sql.session.timeZone", "UTC")  # a fetch_date with no zone is UTC
    return spark


def require(engine: str) -> None:
    """Fail now, before anything is written, if the engine could not start."""
    if engine == "sail":
        _require_sail()
    elif _is_provided():
        return
    elif _is_submitted():
        require_submitted_delta()
    else:
        require_java()
        delta_jars()


def starts_java(engine: str) -> bool:
    """Whether a session would be a Spark of this process's own, on its Java and with the cached JARs."""
    return engine != "sail" and not _is_provided() and not _is_submitted()


def _require_sail() -> None:
    if find_spec("pysail"):
        return
    if sys.version_info >= (3, 15):
        raise AudiError("Sail has no build for Python 3.15 or later: use --engine spark, or install on Python 3.14")
    raise AudiError("--engine sail needs the extra of that name: install audi-lakehouse[sail]")


def is_on_databricks() -> bool:
    return "DATABRICKS_RUNTIME_VERSION" in os.environ


def _is_provided() -> bool:
    return is_on_databricks() or "SPARK_REMOTE" in os.environ or bool(SparkSession.getActiveSession())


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


def _own_spark(is_small: bool) -> SparkSession:
    with suppress(PySparkRuntimeError):
        return SparkSession.active()  # one that another thread started
    require_java()
    java_options = [*JAVA_OPTIONS, QUICK_COMPILER_ONLY] if is_small else JAVA_OPTIONS
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    own = {
        "spark.driver.extraClassPath": os.pathsep.join(map(str, delta_jars())),
        "spark.driver.extraJavaOptions": " ".join([*java_options, f'"-Djava.io.tmpdir={scratch().as_posix()}"']),
        "spark.sql.warehouse.dir": str(scratch() / "warehouse"),
    }
    log = scratch() / "spark.log"
    try:
        with _output_to(log):  # the JVM inherits these streams, and keeps them
            return SparkSession.builder.config(map={**DELTA, **ONE_MACHINE, **OWN_JVM, **own}).getOrCreate()
    except Exception as error:
        said = f"{log.read_text(errors='replace')}\n{error}"
        raise AudiError(f"Spark did not start: {cause_in(said)}") from None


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
