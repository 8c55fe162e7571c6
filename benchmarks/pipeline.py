"""Whole-process times and peak memory of the product, beside a peer's, on simulated markets.

    python benchmarks/pipeline.py --work DIR [--peer "COMMAND"] [--sizes month year] [--engines spark sail]

The peer is called as `COMMAND run --landing DIR --lake DIR --rules DIR`, with `--date` or `--from` and `--to`.
Markets are landed under DIR once and kept, so give each seed a DIR of its own. The lakes stay too, for comparing.
Without the steps `backfill` and `a week`, the later ones go on from the last benchmark that had them.
The peer, the engines and the sizes take each step by turns, so that a machine whose speed drifts treats them alike.
The daily run is taken three times, and gives its medians. In the size `restless`, every listing changes every day.
"""

import argparse
import gzip
import os
import re
import shutil
import statistics
import sys
from collections import defaultdict
from itertools import zip_longest
from pathlib import Path

import yaml

from audi.simulator import Market
from steps import CLI, INTERFACES, LOADING, STEPS, Runner, Step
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


def costs_of(runners: list[Runner], given: argparse.Namespace) -> dict[tuple[str, str, str, str], list[Cost]]:
    """What each wanted step cost, by size, step, runner and interface."""
    costs = defaultdict(list)
    for runner in runners if set(given.steps) & set(LOADING) else []:
        shutil.rmtree(runner.lake, ignore_errors=True)
        if "backfill" not in given.steps:
            linked_copy(runner.history, runner.lake)
    wanted = [set(given.steps) & set(given.peer_steps if runner.peer else STEPS) for runner in runners]
    for turn in zip_longest(*map(Runner.steps, runners, wanted)):
        for runner, step in zip(runners, turn, strict=True):
            if step and step.interface in given.interfaces:
                key = (runner.folder.name, step.name, runner.name, step.interface)
                costs[key].append(cost := cost_of(runner, step))
                print(*key, *map("{:.1f}".format, cost), file=sys.stderr)
    return costs


def cost_of(runner: Runner, step: Step) -> Cost:
    before = bytes_in(step.lake)
    cost = measure(step.command, runner.lake.with_suffix(".log"))
    if step.name == "a week":
        linked_copy(runner.lake, runner.history)
    return cost._replace(megabytes_written=(bytes_in(step.lake) - before) / 1e6)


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
    if "a week" in given.steps and "backfill" not in given.steps:
        parser.error("`a week` needs `backfill`: the lake that the last benchmark kept already has that week")
    os.environ["PYSPARK_PYTHON"] = sys.executable  # by which spark-submit finds Spark
    work = given.work.absolute()
    rules = shared_rules(work / "rules")

    folders = [work / size for size in given.sizes]
    for folder in folders:
        if not (folder / "landing").exists():
            land(folder, given.seed)

    runners = [Runner("peer", folder, rules, given.peer) for folder in folders if given.peer]
    runners += [Runner(engine, folder, rules) for engine in given.engines for folder in folders]
    taken = costs_of(runners, given)
    medians = {key: Cost(*map(statistics.median, zip(*costs, strict=True))) for key, costs in taken.items()}

    print("| size | step | runner | through | seconds | peak GB | MB written | time over the peer's |")
    print("|---|---|---|---|--:|--:|--:|--:|")
    for key in sorted(medians, key=lambda key: (key[0], STEPS.index(key[1]), key[2:])):
        cost, peers = medians[key], medians.get((*key[:2], "peer", CLI))
        ratio = f"{cost.seconds / peers.seconds:.2f}" if peers else ""
        print("|", " | ".join([*key, *map("{:.1f}".format, cost), ratio]), "|")


if __name__ == "__main__":
    main()
