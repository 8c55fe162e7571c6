"""Whether this process and the executors can reach the lake and the landing folder."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING
from uuid import uuid4

import pyarrow as pa

from audi.config.settings import Settings
from audi.doctor.machine import check_engine
from audi.doctor.verdicts import Verdict, verdict_of
from audi.engine.failures import cause_in
from audi.errors import AudiError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

TASKS = 4  # so that more than one executor is likely to be asked
PYTHON_ERROR = re.compile(r"^\w*Error: .+", re.MULTILINE)


def check_folders(settings: Settings) -> Iterator[Verdict]:
    yield verdict_of("lake", lambda: _lake(settings))
    yield verdict_of("landing", lambda: _landing(settings))


def check_executors(settings: Settings) -> Iterator[Verdict]:
    """The checks that need a session."""
    if faults := [verdict for verdict in check_engine(settings.engine) if verdict.state == "fault"]:
        yield from faults
        yield Verdict("executors", "skipped", "the engine cannot start")
        return
    if settings.catalog:
        yield verdict_of("catalog", lambda: _catalog(settings))
    yield verdict_of("executors", lambda: _executors(settings))


def _lake(settings: Settings) -> str:
    if (settings.lake is None) == (settings.catalog is None):
        raise AudiError("name one lake: --lake DIR or --catalog NAME, or the setting of either name")
    if settings.lake is None:
        return f"the catalog {settings.catalog}, which is checked with the executors"
    with _passing_file(settings.lake):
        return f"{settings.lake} can be written"


def _landing(settings: Settings) -> str:
    """Another tool may fill it, so one that holds files need only be readable."""
    landing = _landing_folder(settings)
    try:
        with _passing_file(landing):
            return f"{landing} can be written"
    except AudiError:
        if not (landed := _landed_file(landing)):
            raise
    landed.open("rb").close()
    return f"{landing} is read-only: enough for `audi run`, but not for `audi fetch`"


def _catalog(settings: Settings) -> str:
    schema = f"`{settings.catalog}`.audi_doctor_{uuid4().hex}"
    with _session(settings) as spark:
        spark.sql(f"SHOW SCHEMAS IN `{settings.catalog}`").collect()  # Spark lists a catalog only once it is used
        if str(settings.catalog).lower() not in (catalog.name.lower() for catalog in spark.catalog.listCatalogs()):
            raise AudiError(f"the engine has no catalog {settings.catalog}")
        spark.sql(f"CREATE SCHEMA {schema}")
        spark.sql(f"DROP SCHEMA {schema}")
    return f"a schema can be created in {settings.catalog}"


def _executors(settings: Settings) -> str:
    """A file of this process's must be seen there: a folder of the same name on another machine would not do."""
    landing = _landing_folder(settings)
    landed = _landed_file(landing)
    with nullcontext(landed) if landed else _passing_file(landing) as file:
        _on_executors(settings, partial(_read, file, landing))
    if settings.lake is None:
        return f"they have the package, and can read {landing}"
    with _passing_file(settings.lake) as file:
        _on_executors(settings, partial(_write_beside, file, settings.lake))
    return f"they have the package, and can read {landing} and write {settings.lake}"


def _read(file: Path, folder: Path) -> None:
    try:
        file.open("rb").close()
    except OSError as error:
        raise AudiError(f"{folder}: an executor cannot read it ({error.strerror}); it needs the same path") from None


def _write_beside(file: Path, folder: Path) -> None:
    _read(file, folder)
    with _passing_file(file.parent):
        pass


def _on_executors(settings: Settings, action: Callable[[], None]) -> None:
    with _session(settings) as spark:
        tasks = spark.range(TASKS, numPartitions=TASKS)
        faults = tasks.mapInArrow(partial(_faults_of, action), "fault string").collect()
    if faults:
        raise AudiError(faults[0]["fault"])


def _faults_of(action: Callable[[], None], batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for _ in batches:
        try:
            action()
        except AudiError as error:
            yield pa.record_batch({"fault": [str(error)]})


@contextmanager
def _session(settings: Settings) -> Iterator["SparkSession"]:
    from audi.engine.session import get_session  # not at the top: it needs pyspark, which may be what is missing

    try:
        yield get_session(settings.engine)
    except AudiError:
        raise
    except Exception as error:  # each engine has errors of its own, and here any of them is the finding
        in_python = PYTHON_ERROR.findall(str(error))
        raise AudiError(in_python[-1] if in_python else cause_in(str(error))) from None


@contextmanager
def _passing_file(folder: Path) -> Iterator[Path]:
    """A hidden file in the folder or, if that is yet to be made, where it would be made."""
    whole = folder.expanduser().absolute()
    existing = next(path for path in (whole, *whole.parents) if os.path.lexists(path))
    with ExitStack() as stack:
        try:
            file = Path(stack.enter_context(NamedTemporaryFile(dir=existing, prefix=".audi-doctor-")).name)
        except OSError as error:
            raise AudiError(f"{folder}: cannot write in {existing}: {error.strerror}") from None
        with suppress(OSError):  # executors may be another user; a mounted volume may have no modes
            file.chmod(0o644)
        yield file


def _landing_folder(settings: Settings) -> Path:
    if settings.landing is None:
        raise AudiError("no landing folder: pass --landing, or set `landing` in the settings file")
    return settings.landing


def _landed_file(landing: Path) -> Path | None:
    return next(landing.absolute().glob("*/*/[!._]*.json*"), None)
