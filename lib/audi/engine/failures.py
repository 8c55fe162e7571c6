"""Finds the real cause of a failure in what an engine, a JVM or the system says of it."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from traceback import format_exception

from audi.errors import AudiError

# Engines wrap the system's error in their own, and only its words come through.
FULL_DISK = re.compile("No space left on device|Disk quota exceeded")
JAVA_PREAMBLES = ("WARNING:", "Picked up ", "Error occurred during initialization")
JAVA_CAUSE = re.compile(r"^Caused by: (.+)", re.MULTILINE)
JAVA_ERROR = re.compile(r"(?:\w+\.)+\w*(?:Exception|Error): .+")


@contextmanager
def naming_causes() -> Iterator[None]:
    """Turns a failure that is the machine's into an AudiError. Any other is a bug, and keeps its traceback."""
    try:
        yield
    except AudiError:
        raise
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "pyspark":
            raise AudiError("no engine is installed: install audi-lakehouse[spark] or audi-lakehouse[sail]") from None
        if full := FULL_DISK.search("".join(format_exception(error))):
            places = f"where the command writes, or in {tempfile.gettempdir()}"
            raise AudiError(f"a disk is full ({full[0]}): make room {places}, and run it again") from error
        raise


def cause_in(output: str) -> str:
    """The one line of a failed JVM's output that says why: its deepest cause, its first error, or its first words."""
    lines = [line for line in output.splitlines() if line.strip() and not line.startswith(JAVA_PREAMBLES)]
    likeliest: list[str] = [*reversed(JAVA_CAUSE.findall(output)), *JAVA_ERROR.findall(output), *lines, "no output"]
    return likeliest[0].strip()
