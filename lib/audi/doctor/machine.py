"""Python, the engine and, for a Spark that `audi` starts, Java and Delta's JARs."""

import platform
import sys
from collections.abc import Iterator

from audi.config.settings import Settings
from audi.doctor.verdicts import Verdict, verdict_of
from audi.engine import jars
from audi.errors import AudiError

NEWEST_PYTHON = (3, 15)


def check(settings: Settings) -> Iterator[Verdict]:
    if sys.version_info[:2] > NEWEST_PYTHON:
        yield Verdict("python", "unsure", f"{platform.python_version()} is newer than any that was tested")
    else:
        yield Verdict("python", "ok", platform.python_version())
    yield from check_engine(settings.engine)


def check_engine(engine: str) -> Iterator[Verdict]:
    yield (installed := verdict_of("engine", lambda: _engine(engine)))
    if installed.state == "ok" and _starts_java(engine):
        yield verdict_of("java", lambda: f"Java {jars.require_java()}")
        yield verdict_of("jars", _jars)


def _engine(engine: str) -> str:
    from audi.engine.session import require

    if _starts_java(engine):
        return f"{engine}, started by audi"
    require(engine)
    return f"{engine}, with no Java of its own to check"


def _starts_java(engine: str) -> bool:
    from audi.engine.session import starts_java  # not at the top: it needs pyspark, which may be what is missing

    return starts_java(engine)


def _jars() -> str:
    """Fetching them would write to the cache."""
    if not jars.are_cached():
        raise AudiError(f"{jars.delta_package()} is not in {jars.cache_folder()}; `audi jars` fetches it")
    if not jars.delta_jars():
        raise AudiError(f"{jars.cache_folder()} has lost its JARs; delete it, and run `audi jars`")
    return f"{jars.delta_package()}, in {jars.cache_folder()}"
