"""Whole-process times and peak memory of the product, beside a peer's, on simulated markets.

    python benchmarks/pipeline.py --work DIR [--peer "COMMAND"] [--sizes month year] [--engines spark sail]

The peer is called as `COMMAND run --landing DIR --lake DIR --rules DIR`, with `--date` or `--from` and `--to`.
Markets are landed under DIR once and kept, so give each seed a DIR of its own. The lakes stay too, for comparing.
Without the steps `backfill` and `a week`, the later ones go on from the last benchmark that had them.
The sizes take each step by turns, so that a machine whose speed drifts treats them alike. A step that is taken three
times, as the daily run is, gives its medians. In the size `restless`, every listing changes every day.
"""

import argparse
import gzip
import os
import re
import shutil
import statistics
import sys
from collections import defaultdict
from pathlib import Path

import yaml

from audi.simulator import Market
from steps import INTERFACES, LOADING, STEPS, Runner
from timing import ROOT, SEED, Cost, bytes_in, linked_copy, measure

BEYOND_A_PEER = ["formatted price", "empty file", "missing file"]  # left out, so that the lakes can be compared
SIZES = {
    "demo": (12, 60),
    "fortnight": (300, 14),
    "month": (300, 31),
    "restless": (300, 31),
    "year": (300, 365),
    "tenfold": (3000, 14),
}
PRICE = re.compile(rb'((?:msrp|value)\\?":[\\"]*)(\d{5,6})')  # also within a quoted blob


def land(folder: Path, seed: int) -> None:
    Market(*SIZES[folder.name], seed=seed, without=BEYOND_A_PEER).land(unfinished := folder / "unfinished")
    if folder.name == "restless":
        for file in unfinished.glob("*_inventory/*/*.gz"):
            file.write_bytes(gzip.compress(repriced(gzip.decompress(file.read_bytes()), int(file.parent.name[-2:])), 1))
    unfinished.rename(folder / "landing")


def repriced(text: bytes, dollars: int) -> bytes:
    return PRICE.sub(lambda price: b"%b%d" % (price[1], int(price[2]) + dollars), text)


def shared_rules(folder: Path) -> Path:
    """The example rules without predecessors, which a peer may not know."""
    rules = yaml.load((ROOT / "rules/2027.yml").read_bytes(), yaml.BaseLoader)
    del rules["cohorts"]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "2027.yml").write_text(yaml.dump(rules))
    return folder


def costs_of(runners: list[Runner], given: argparse.Namespace) -> dict[tuple[str, str, str], list[Cost]]:
    """What each wanted step cost one engine or the peer, by size, step and interface."""
    costs, first = defaultdict(list), runners[0]
    wanted = set(given.steps) & set(given.peer_steps if first.peer else STEPS)
    for runner in runners if wanted & set(LOADING) else []:
        shutil.rmtree(runner.lake, ignore_errors=True)
        if "backfill" not in wanted:
            linked_copy(runner.history, runner.lake)
    for turn in zip(*(runner.steps(wanted) for runner in runners), strict=True):
        for runner, step in zip(runners, turn, strict=True):
            if step.interface not in given.interfaces:
                continue
            before = bytes_in(step.lake)
            cost = measure(step.command, runner.lake.with_suffix(".log"))
            cost = cost._replace(megabytes_written=(bytes_in(step.lake) - before) / 1e6)
            costs[runner.folder.name, step.name, step.interface].append(cost)
            figures = map("{:.1f}".format, cost)
            print(runner.folder.name, runner.name, step.name, step.interface, *figures, file=sys.stderr)
            if step.name == "a week":
                linked_copy(runner.lake, runner.history)
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--peer", default="")
    parser.add_argument("--peer-steps", nargs="+", choices=[*LOADING, "demo"], default=LOADING)
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["demo", "month", "year"])
    parser.add_argument("--engines", nargs="*", choices=["spark", "sail"], default=["spark", "sail"])
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=INTERFACES)
    given = parser.parse_args()
    os.environ["PYSPARK_PYTHON"] = sys.executable  # by which spark-submit finds Spark
    work = given.work.absolute()
    rules = shared_rules(work / "rules")

    folders = [work / size for size in given.sizes]
    for folder in folders:
        if not (folder / "landing").exists():
            land(folder, given.seed)

    print("| size | runner | step | through | seconds | peak GB | MB written | time over the peer's |")
    print("|---|---|---|---|--:|--:|--:|--:|")
    peers: dict[tuple[str, str], Cost] = {}
    for name in ["peer"] * bool(given.peer) + given.engines:
        runners = [Runner(name, folder, rules, given.peer if name == "peer" else "") for folder in folders]
        for (size, step, interface), costs in costs_of(runners, given).items():
            cost = Cost(*map(statistics.median, zip(*costs, strict=True)))
            peers |= {(size, step): cost} if name == "peer" else {}
            ratio = f"{cost.seconds / peers[size, step].seconds:.2f}" if (size, step) in peers else ""
            figures = " | ".join(f"{figure:.1f}" for figure in cost)
            print(f"| {size} | {name} | {step} | {interface} | {figures} | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
