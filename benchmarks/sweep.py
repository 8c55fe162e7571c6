"""Time `audi fetch` of the four live feeds against a simulated national market on loopback."""

import argparse
import os
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from audi.config.settings import load_settings
from audi.simulator import Market
from audi.simulator.server import CLIENT_ID, Faults, Server
from audi.sources import Report, fetch
from audi.sources.fetching import LIVE


def sweep(landing: Path, addresses: dict[str, str]) -> tuple[Report, float, float]:
    """The report, seconds and peak megabytes. It runs in a process of its own, so the server's memory is left out."""
    os.environ["AUDI_PSS_CLIENT_ID"] = CLIENT_ID
    started = time.perf_counter()
    report = fetch(load_settings(landing=landing, sources=addresses | {"requests_per_second": 0}), LIVE)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return report, time.perf_counter() - started, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dealers", type=int, default=300)
    parser.add_argument("--latency", type=float, default=0.1, help="seconds")
    arguments = parser.parse_args()

    with ProcessPoolExecutor(1, get_context("spawn")) as client, TemporaryDirectory() as landing:
        client.submit(os.getpid).result()  # started before the market exists: a child inherits its parent's peak
        market = Market(dealers=arguments.dealers, days=1, troubles=False)
        with Server(market, faults=Faults(latency_seconds=arguments.latency)) as server:
            report, seconds, megabytes = client.submit(sweep, Path(landing), server.sources).result()
    print(*report.summary(), *report.problems(), sep="\n")
    report.raise_for_failures(strict=True)
    cars = sum(market.stock(server.day, dealer).total for dealer in market.dealer_ids)
    print(f"{cars:,} cars in {server.requests.total():,} requests: {seconds:.1f} s, {megabytes:.0f} MB at peak")


if __name__ == "__main__":
    main()
