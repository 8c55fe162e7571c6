"""Spark's own servers on loopback. pip's pyspark lacks the scripts that start them, so they are started by class."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from audi.engine.jars import delta_jars
from audi.engine.tuning import DELTA, ONE_MACHINE

HOST = "127.0.0.1"
START_SECONDS = 180
SUBMIT_DRIVER = ("--driver-memory", "4g", "--driver-java-options", "-Duser.timezone=UTC")


def environment(python=sys.executable):
    """That of a shell in which `python`'s virtual environment is active."""
    foreign = ("SPARK_", "PYSPARK_", "PYTHONPATH")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    return inherited | {
        "PATH": f"{Path(python).parent}{os.pathsep}{os.environ['PATH']}",
        "SPARK_LOCAL_IP": HOST,
        # These JVMs end before the slower compiler pays off. Without it, the code cache is too small by default.
        "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m",
    }


def as_flags(settings):
    return [word for name, value in settings.items() for word in ("--conf", f"{name}={value}")]


@contextmanager
def connect_server(folder, python=sys.executable):
    """Spark Connect with Delta. Gives its address. The tables of its catalog are under `folder`/warehouse."""
    port = free_port()
    settings = {
        **DELTA,
        **ONE_MACHINE,
        "spark.connect.grpc.binding.address": HOST,
        "spark.connect.grpc.binding.port": port,
        "spark.sql.warehouse.dir": folder / "warehouse",
        "spark.ui.enabled": "false",
    }
    command = [
        *("spark-submit", "--class", "org.apache.spark.sql.connect.service.SparkConnectServer"),
        *("--driver-memory", "4g", "--driver-java-options", "-Duser.timezone=UTC -XX:+UseParallelGC"),
        *("--driver-class-path", os.pathsep.join(map(str, delta_jars()))),
        *as_flags(settings),
    ]
    pythons = {"PYSPARK_PYTHON": str(python), "PYSPARK_DRIVER_PYTHON": sys.executable}  # the latter finds Spark
    with _serving(command, port, folder / "connect.log", **pythons):
        yield f"sc://{HOST}:{port}"


@contextmanager
def standalone_cluster(folder):
    """A master and one worker of two cores. Gives its address. Executors keep their logs under `folder`/work."""
    with ExitStack() as servers:

        def start(role, *arguments):
            port = free_port()
            command = ["spark-class", f"org.apache.spark.deploy.{role.lower()}.{role}", "--host", HOST, "--port", port]
            command += ["--webui-port", free_port(), *arguments]
            no_rest = "-Dspark.master.rest.enabled=false"
            servers.enter_context(_serving(command, port, folder / f"{role}.log", SPARK_MASTER_OPTS=no_rest))
            return f"spark://{HOST}:{port}"

        master = start("Master")
        start("Worker", "--cores", 2, "--memory", "4g", "--work-dir", folder / "work", master)
        yield master


def free_port():
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def _serving(command, port, log, **variables):
    with log.open("w") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=log.parent,
            env=environment() | variables,
            stdout=output,
            stderr=output,
            start_new_session=True,  # so that its executors and Python workers end with it
        )
    try:
        deadline = time.monotonic() + START_SECONDS
        while not _is_listening(port):
            assert process.poll() is None and time.monotonic() < deadline, "the server did not start"
            time.sleep(0.2)
        yield
    except Exception as error:
        error.add_note(f"{log.name} ends:\n{log.read_text()[-6000:]}")
        raise
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
        process.wait()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
