"""What a command costs as a whole process, and the folders that the timed benchmarks give it."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

import psutil

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
SEED = 2  # the one that the product was tuned on

Command = Sequence[object]


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    megabytes_written: float = 0


def measure(command: Command, log: Path) -> Cost:
    """Memory is sampled twice a second."""
    start, peak = time.perf_counter(), 0
    with log.open("a") as output:
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, resident_bytes(process))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.5)
    if process.returncode:
        sys.exit(f"{shlex.join(map(str, command))} failed; see {log}")
    return Cost(time.perf_counter() - start, peak / 1e9)


def resident_bytes(process: psutil.Process) -> int:
    """Of a process and its children. One that the JVM has only just spawned still shows the JVM's memory as its own."""
    lasting = [child for child in process.children(recursive=True) if child.create_time() < time.time() - 2]
    return sum(each.memory_info().rss for each in [process, *lasting])


def bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def link_morning(landed: Path, links: Path, day: date) -> None:
    """Make `links` the landing folder as that morning finds it, with the portal's inventory a day late."""
    for folder in landed.glob("*/*"):
        link, is_late = links / folder.relative_to(landed), folder.parent.name == "accessaudi_inventory"
        if folder.name <= str(day - timedelta(is_late)) and not link.exists():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(folder)


def linked_copy(lake: Path, copy: Path) -> Path:
    """Delta never changes a file, so a copy can share them all."""
    shutil.rmtree(copy, ignore_errors=True)
    return shutil.copytree(lake, copy, copy_function=os.link)
