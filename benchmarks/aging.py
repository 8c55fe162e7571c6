"""Whether a day's cost grows with a lake's age: a small market, run morning by morning with the portal a day late.

    python benchmarks/aging.py --work DIR [--days 400] [--dealers 12] [--engine sail]

The mornings share one process, which on Sail grows with each. If it is stopped, the same command goes
on from the morning that it had reached.
The young morning and the last are then run again by turns, each on a copy of the lake as it found it, so that a
machine whose speed drifts treats both alike. At the end, the tables are compared with those of one backfill.
"""

import argparse
import shutil
import statistics
import sys
from pathlib import Path

import audi
from audi.simulator import Market
from audi.tables import registry
from timing import BIN, ROOT, SEED, bytes_in, link_morning, measure

YOUNG, REPEATS = 30, 7


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--days", type=int, default=400)
    parser.add_argument("--dealers", type=int, default=12)
    parser.add_argument("--engine", choices=["spark", "sail"], default="sail")
    given = parser.parse_args()
    work, market = given.work.absolute(), Market(given.dealers, given.days, seed=SEED)
    if not (work / "landing").exists():
        market.land(work / "landed")
    options = {"landing": work / "landing", "rules": ROOT / "rules", "engine": given.engine}
    lake, timed = audi.open_lake(work / "lake", **options), (YOUNG, given.days)

    done = len(list(work.glob("done/*")))
    for number, day in list(enumerate(market.days, 1))[done:]:
        link_morning(work / "landed", work / "landing", day)
        if number in timed and not (work / f"morning {number}").exists():
            shutil.copytree(work / "lake", work / f"morning {number}/before")
            link_morning(work / "landed", work / f"morning {number}/landing", day)
        for reason in lake.run(day).run.rebuild_reasons:
            print(f"morning {number} rebuilt {reason}", flush=True)
        (work / f"done/{day}").mkdir(parents=True)

    costs = [{number: again(work / f"morning {number}", given.engine) for number in timed} for _ in range(REPEATS)]
    print("| morning | seconds | MB written | MB in the lake |\n|--:|--:|--:|--:|")
    for number in timed:
        before, after = (bytes_in(work / f"morning {number}" / name) / 1e6 for name in ("before", "lake"))
        seconds = statistics.median(cost[number] for cost in costs)
        print(f"| {number} | {seconds:.1f} | {after - before:.1f} | {after:.0f} |")
    print(f"The last over the young one: {statistics.median(cost[given.days] / cost[YOUNG] for cost in costs):.2f}")

    backfill = audi.open_lake(work / "backfill", **options)
    backfill.run()
    if differing := [name for name in registry.tables() if rows(lake, name) != rows(backfill, name)]:
        sys.exit(f"These differ from a backfill's: {', '.join(differing)}")
    size = bytes_in(work / "backfill") / 1e6
    print(f"All {len(registry.tables())} tables equal those of a backfill, which takes {size:.0f} MB.")


def again(morning: Path, engine: str) -> float:
    shutil.rmtree(morning / "lake", ignore_errors=True)
    shutil.copytree(morning / "before", morning / "lake")
    command = [BIN / "audi", "run", "--landing", morning / "landing", "--lake", morning / "lake", "--engine", engine]
    return measure(command, morning / "log").seconds


def rows(lake: audi.Lakehouse, name: str) -> list[int]:
    hashes = lake.read(name).selectExpr("xxhash64(to_json(struct(*))) AS hash").toArrow()["hash"]
    return sorted(hashes.to_pylist())


if __name__ == "__main__":
    main()
