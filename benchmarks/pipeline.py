"""Whole-process times and peak memory of the product, beside a peer's, on simulated markets.

    python benchmarks/pipeline.py --work DIR [--peer "COMMAND"] [--sizes month year] [--engines spark sail]

The peer is called as `COMMAND run --landing DIR --lake DIR --rules DIR`, with `--date` or `--from` and `--to`.
Markets are landed under DIR once and kept; so are the lakes of the last benchmark, for comparing.
The sizes take each step by turns, so that a machine whose speed drifts treats them alike. A step that is taken three
times, as the daily run is, gives its medians.
"""

import argparse
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

import psutil
import yaml
from deltalake import DeltaTable
from pyarrow import parquet

from audi.engine.jars import delta_jars
from audi.simulator import Market
from audi.simulator.market import LAST_DAY
from audi.tables.declaration import JOBS

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
SEED = 2
BEYOND_A_PEER = ["formatted price", "empty file", "missing file"]  # left out, so that the lakes can be compared
SIZES = {"demo": (12, 60), "fortnight": (300, 14), "month": (300, 31), "year": (300, 365), "tenfold": (3000, 14)}
QUESTIONS = {
    "sql": ["sql", "SELECT model_id, count(*) FROM market.vehicle_history WHERE price_change < 0 GROUP BY model_id"],
    "metrics": ["metrics", "--by", "model,package"],
    "status": ["status"],
}
STEPS = ["start-up", "backfill", "a week", "daily", "rerun", "explain", "diff", "report", *QUESTIONS, "correction"]
ON_REQUEST = ["daily, Python", "daily, spark-submit", "all days at once"]

Command = Sequence[object]


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    megabytes_written: float = 0


def measure(commands: Sequence[Command], log: Path) -> Cost:
    """Memory is sampled twice a second."""
    start, peak = time.perf_counter(), 0
    for command in commands:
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


def steps(runner: str, peer: str, landing: Path, rules: Path, lake: Path) -> Iterator[tuple[str, list[Command]]]:
    """Each step's commands. The history ends in a week and three days of their own, as that of a lake in use does."""
    week_old, last_published = LAST_DAY - timedelta(7), LAST_DAY - timedelta(1)
    places = ["--landing", landing, "--lake", lake, "--rules", rules]
    engine = ["--engine", runner]
    run = [*shlex.split(peer), "run", *places] if runner == "peer" else [BIN / "audi", "run", *places, *engine]
    shutil.rmtree(landing, ignore_errors=True)
    for step, days_ago in (("backfill", 10), ("a week", 3), ("daily", 2), ("daily", 1), ("daily", 0)):
        link_morning(landing.with_name("landing"), landing, LAST_DAY - timedelta(days_ago))
        yield step, [[*run, "--date", LAST_DAY - timedelta(days_ago)]]
    yield "rerun", [[*run, "--date", LAST_DAY]]
    if runner != "peer" and lake.exists():
        start_up = f"import audi; audi.open_lake({str(lake)!r}, engine='{runner}').spark.range(1).collect()"
        yield "start-up", [[sys.executable, "-c", start_up]]
        yield "explain", [[BIN / "audi", "explain", a_sold_vin(lake), "--lake", lake, *engine]]
        yield "diff", [[BIN / "audi", "diff", last_published, LAST_DAY, "--lake", lake, *engine]]
        yield "report", [[BIN / "audi", "report", "--lake", lake, "--out", lake.with_suffix(".html"), *engine]]
        yield from ((step, [[BIN / "audi", *words, "--lake", lake, *engine]]) for step, words in QUESTIONS.items())
    # Naming the day is what the peer needs, since it does not notice changed files. The work is the same.
    yield "correction", [[*run, "--from", week_old, "--to", week_old]]
    if runner != "peer":
        again = ["--from", LAST_DAY, "--to", LAST_DAY]
        given = {"landing": str(landing), "rules": str(rules), "engine": runner}
        call = f"import audi; audi.open_lake({str(lake)!r}, **{given!r}).run('{LAST_DAY}', reload_from='{LAST_DAY}')"
        yield "daily, Python", [[sys.executable, "-c", call]]
    if runner == "spark":
        jars = ",".join(map(str, delta_jars()))
        submit = [BIN / "spark-submit", "--driver-memory", "4g", "--jars", jars]
        yield "daily, spark-submit", [[*submit, ROOT / f"jobs/{job}.py", *places, *again] for job in JOBS]
    shutil.rmtree(fresh := lake.with_name(f"{lake.name}-at-once"), ignore_errors=True)
    yield "all days at once", [[*(fresh if word == lake else word for word in run), "--date", LAST_DAY]]


def a_sold_vin(lake: Path) -> str:
    files = DeltaTable(lake / "consolidated/inventory").file_uris()
    rows = parquet.read_table(files, columns=["vin", "days_on_lot"], partitioning=None).drop_null()
    return str(rows.sort_by([("days_on_lot", "descending"), ("vin", "ascending")])["vin"][0])


def shared_rules(folder: Path) -> Path:
    """The example rules without predecessors, which a peer may not know."""
    rules = yaml.load((ROOT / "rules/2027.yml").read_bytes(), yaml.BaseLoader)
    del rules["cohorts"]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "2027.yml").write_text(yaml.dump(rules))
    return folder


def costs_of(
    runner: str, folders: list[Path], rules: Path, given: argparse.Namespace
) -> dict[tuple[str, str], list[Cost]]:
    """What each wanted step cost one runner, by size."""
    costs = defaultdict(list)
    reuses = given.reuse_backfill and runner in given.engines["backfill" in given.steps :]
    for folder in folders:
        shutil.rmtree(folder / runner, ignore_errors=True)
        if reuses:
            shutil.copytree(folder / "history", folder / runner, copy_function=os.link)
    plans = [steps(runner, given.peer, folder / "morning", rules, folder / runner) for folder in folders]
    for turn in zip(*plans, strict=True):
        for folder, (step, commands) in zip(folders, turn, strict=True):
            if step not in given.steps or (reuses and step in ("backfill", "a week")):
                continue
            before = bytes_in(lake := folder / runner)
            cost = measure(commands, lake.with_suffix(".log"))
            costs[folder.name, step].append(cost._replace(megabytes_written=(bytes_in(lake) - before) / 1e6))
            if step == "a week" and runner == given.engines[0]:
                shutil.rmtree(folder / "history", ignore_errors=True)
                shutil.copytree(lake, folder / "history", copy_function=os.link)  # Delta never changes a file
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--peer", default="")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["demo", "month", "year"])
    parser.add_argument("--engines", nargs="+", choices=["spark", "sail"], default=["spark", "sail"])
    parser.add_argument("--steps", nargs="+", choices=STEPS + ON_REQUEST, default=STEPS)
    parser.add_argument("--reuse-backfill", action="store_true", help="start from the last lake that was backfilled")
    given = parser.parse_args()
    os.environ["PYSPARK_PYTHON"] = sys.executable  # by which spark-submit finds Spark
    work = given.work.absolute()
    rules = shared_rules(work / "rules")

    folders = [work / size for size in given.sizes]
    for folder in folders:
        if not (folder / "landing").exists():
            Market(*SIZES[folder.name], seed=SEED, without=BEYOND_A_PEER).land(folder / "unfinished")
            (folder / "unfinished").rename(folder / "landing")

    print("| size | runner | step | seconds | peak GB | MB written | time over the peer's |")
    print("|---|---|---|--:|--:|--:|--:|")
    peers: dict[tuple[str, str], Cost] = {}
    for runner in ["peer"] * bool(given.peer) + given.engines:
        for (size, step), costs in costs_of(runner, folders, rules, given).items():
            cost = Cost(*map(statistics.median, zip(*costs, strict=True)))
            peers |= {(size, step): cost} if runner == "peer" else {}
            against = peers.get((size, step.partition(",")[0]))
            ratio = f"{cost.seconds / against.seconds:.2f}" if against else ""
            figures = " | ".join(f"{figure:.1f}" for figure in cost)
            print(f"| {size} | {runner} | {step} | {figures} | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
