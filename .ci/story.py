"""Run an acceptance story on each engine, and check each day's tables.

PYTHONPATH=tests .venv/bin/python .ci/story.py ACCEPTANCE_DIR [--engines sail spark] [--installed PYTHON]

Spark tells it once, and is reached in another way each day: by spark-submit, through Spark Connect, and by `audi run`.
"""

import argparse
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from support import ROOT
from system.installs import call
from system.servers import SUBMIT_DRIVER, connect_server

type Flags = list[str | Path]


def on_sail(flags: Flags) -> None:
    call("audi", "run", *flags, "--engine", "sail")


def by_spark_submit(flags: Flags) -> None:
    jars = call("audi", "jars").stdout.strip()
    with TemporaryDirectory() as folder:
        call("spark-submit", *SUBMIT_DRIVER, "--jars", jars, ROOT / "jobs/all_jobs.py", *flags, cwd=folder)


def through_spark_connect(flags: Flags) -> None:
    with TemporaryDirectory() as folder, connect_server(Path(folder)) as address:
        # With no Java in reach, the client cannot fall back on a Spark of its own.
        call("audi", "run", *flags, SPARK_REMOTE=address, JAVA_HOME=folder)


def main(acceptance: Path, engines: list[str], installed: Path, work: Path) -> None:
    story = acceptance / "story"
    first, second, third = days = sorted(folder.name for folder in (story / "expected").iterdir())

    def on_own_spark(flags: Flags) -> None:
        call(installed.with_name("audi"), "run", *flags, python=installed)

    def tell(name: str, day: str, run: Callable[[Flags], None]) -> None:
        print(f"== story: {name}, {day}, {run.__name__}", flush=True)
        run(["--landing", story / "landing", "--rules", story / "rules", "--lake", work / name, "--date", day])
        print(call(sys.executable, acceptance / "check.py", work / name, story / "expected" / day).stdout, flush=True)

    if "sail" in engines:
        for day in days:
            tell("Sail day after day", day, on_sail)
        for day in (second, third):
            tell(f"Sail from empty to {day}", day, on_sail)
    if "spark" in engines:
        tell("Spark day after day", first, by_spark_submit)
        tell("Spark day after day", second, through_spark_connect)
        shutil.copytree(work / "Spark day after day", work / "Sail after Spark")
        tell("Spark day after day", third, on_own_spark)
        tell("Sail after Spark", third, on_sail)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("acceptance", type=Path)
    parser.add_argument("--engines", nargs="+", choices=["sail", "spark"], default=["sail", "spark"])
    parser.add_argument("--installed", type=Path, default=sys.executable, help="the Python of `audi run` on Spark")
    given = parser.parse_args()
    with TemporaryDirectory() as work:
        main(given.acceptance.resolve(), given.engines, given.installed.absolute(), Path(work))
