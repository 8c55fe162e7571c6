"""What a local Spark needs beside Python: Java, and Delta's JARs, which Spark's own resolver fetches once."""

import logging
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from importlib.resources import files
from pathlib import Path

from filelock import FileLock

from audi.engine.failures import cause_in
from audi.errors import AudiError

MIN_JAVA = 25
UNREACHABLE = re.compile(r"java\.net\.\w+Exception: [^)\n]*|Host \S+ not found")  # as Spark's resolver puts it

log = logging.getLogger(__name__)


@cache
def require_java() -> int:
    """Gives its version."""
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=Path(home, "bin") if home else None)
    said = subprocess.run([java, "-version"], capture_output=True, text=True).stderr if java else ""
    found = re.search(r'version "(?:1\.)?(\d+)', said)
    if not found or int(found[1]) < MIN_JAVA:
        has = f"Java {found[1]}" if found else "no Java"
        raise AudiError(
            f"Spark needs Java {MIN_JAVA} or later, and {f'JAVA_HOME ({home})' if home else 'PATH'} has {has}. "
            "Install it, or use --engine sail, which needs none"
        )
    return int(found[1])


def require_submitted_delta() -> None:
    """Asks spark-submit's JVM before there is a session, which would log a stack trace and go on without Delta."""
    from py4j.java_gateway import GatewayParameters, JavaClass, JavaGateway

    port, token = int(os.environ["PYSPARK_GATEWAY_PORT"]), os.environ["PYSPARK_GATEWAY_SECRET"]
    with closing(JavaGateway(gateway_parameters=GatewayParameters(port=port, auth_token=token))) as gateway:
        if not isinstance(gateway.jvm.io.delta.sql.DeltaSparkSessionExtension, JavaClass):
            raise AudiError('spark-submit was not given Delta\'s JARs: put --jars "$(audi jars)" before the script')


def delta_package() -> str:
    """The Maven coordinate that matches the installed pyspark and delta-spark."""
    try:
        return f"io.delta:delta-spark_{version('pyspark').rpartition('.')[0]}_2.13:{version('delta-spark')}"
    except PackageNotFoundError:
        raise AudiError("Spark needs the extra of that name: install audi-lakehouse[spark]") from None


def cache_folder() -> Path:
    """In AUDI_JARS, or else the user's cache folder."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "audi-lakehouse")
    return Path(os.environ.get("AUDI_JARS") or user_cache, delta_package().replace(":", "-")).absolute()


def are_cached() -> bool:
    return (cache_folder() / "complete").exists()


def delta_jars() -> list[Path]:
    """Delta's JARs, from the cache. Only the first call needs a network."""
    folder = cache_folder()
    if not are_cached():
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            _resolve(delta_package(), folder)
    # The others that come with them are Spark's own libraries, some of them older.
    return sorted([*folder.glob("jars/io.delta_*.jar"), *folder.glob("jars/io.unitycatalog_*.jar")])


def _resolve(package: str, folder: Path) -> None:
    require_java()
    log.info("fetching %s, once", package)
    script = folder / "nothing.py"
    script.write_text("")
    submit = Path(str(files("pyspark")), "bin", "spark-submit")
    done = subprocess.run(
        [submit, "--packages", package, "--conf", f"spark.jars.ivy={folder}", script],
        env=os.environ | {"PYSPARK_PYTHON": sys.executable, "SPARK_HOME": str(submit.parent.parent)},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        (folder / "resolve.log").write_text(said := done.stdout + done.stderr)
        unreachable = UNREACHABLE.search(said)
        cause = f"no network reaches its Maven repository ({unreachable[0]})" if unreachable else cause_in(said)
        raise AudiError(f"could not fetch {package}: {cause}. See {folder / 'resolve.log'}")
    script.rename(folder / "complete")
