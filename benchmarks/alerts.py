"""How often `audi status --check` pages on a healthy market, and how soon it pages for a fault.

    python benchmarks/alerts.py --work DIR [--seed 4] [--dealers 12] [--mornings 60] [--engine sail]

After a backfill, each morning lands a day, runs, and reads the status. Halfway, each fault is tried on a copy of the
lake. It is found if a page that the healthy lake lacks holds the words of its cause.
"""

import argparse
import gzip
import json
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import audi
from audi.simulator import Market, Stock, Trouble

HISTORY_DAYS, MOST_PAGES, CAP = 35, 2, 100
# These two are faults below: a dark dealer, and a hidden model. The market has every other trouble.
FAULTY_TROUBLES: tuple[Trouble, ...] = ("outage", "line exit")
ONEGRAPH, PORTAL = "onegraph_inventory", "accessaudi_inventory"

Cars = list[dict[str, Any]]


@dataclass(frozen=True)
class Fault:
    name: str
    spoil: Callable[[Path, date], object]  # given a landing folder and a day of it
    cause: tuple[str, ...]
    days: int = 2  # that it lasts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=Path, required=True, help="A new folder.")
    parser.add_argument("--seed", type=int, default=4)
    parser.add_argument("--dealers", type=int, default=12)
    parser.add_argument("--mornings", type=int, default=60)
    parser.add_argument("--engine", choices=["spark", "sail"], default="sail")
    given = parser.parse_args()
    if given.work.exists() or given.mornings < 3:
        parser.error("name a new folder, and three mornings or more")
    market = Market(given.dealers, HISTORY_DAYS + given.mornings, given.seed, without=FAULTY_TROUBLES)
    mornings = market.days[HISTORY_DAYS:]
    onset = mornings[len(mornings) // 2]

    healthy = given.work / "healthy"
    market.land(healthy / "landing", market.days[:HISTORY_DAYS])
    opened(healthy, given.engine).run()
    paged, warnings = {}, 0
    for day in mornings:
        if day == onset:
            shutil.copytree(healthy / "lake", given.work / "before the faults")
        shutil.rmtree(healthy / "landing")
        market.land(healthy / "landing", [day])
        paged[day], news = morning(opened(healthy, given.engine), day)
        warnings += len(news)
        print(day, "pages:", paged[day], "new warnings:", news, file=sys.stderr, flush=True)
    pages = sum(map(bool, paged.values()))
    print(f"Seed {given.seed}: {pages} of {len(mornings)} healthy mornings paged. New warnings: {warnings}.")

    print("\n| fault | pages on morning | with |\n|---|--:|---|")
    missed = 0
    for fault in faults(market, onset):
        folder = given.work / fault.name
        shutil.copytree(given.work / "before the faults", folder / "lake")
        found = next(pages_naming(fault, market, onset, folder, given.engine, paged), None)
        print("| {} | {} | {} |".format(fault.name, *found or ("missed", "")), flush=True)
        missed += found is None
    sys.exit(bool(missed or pages > MOST_PAGES))


def opened(folder: Path, engine: str) -> audi.Lakehouse:
    return audi.open_lake(folder / "lake", landing=folder / "landing", engine=engine)


def morning(lake: audi.Lakehouse, day: date) -> tuple[list[str], list[str]]:
    """What `status --check` would page for after the day's run, and the run's new warnings."""
    warnings = [str(finding) for finding in lake.run(day).new_findings if finding.is_ok]
    pages = lake.status(day).where("NOT is_ok").collect()
    return [": ".join(filter(None, (page.check_name, page.subject, page.detail))) for page in pages], warnings


def pages_naming(
    fault: Fault, market: Market, onset: date, folder: Path, engine: str, healthy: dict[date, list[str]]
) -> Iterator[tuple[int, str]]:
    market.land(folder / "landing", [onset - timedelta(1)])
    for number in (1, 2):
        market.land(folder / "landing", [day := onset + timedelta(number - 1)])
        if number <= fault.days:
            fault.spoil(folder / "landing", day)
        for page in morning(opened(folder, engine), day)[0]:
            if page not in healthy[day] and all(word in page for word in fault.cause):
                yield number, page


def faults(market: Market, onset: date) -> list[Fault]:
    """The dealer and the model line that they strike are of median size."""
    stock = {dealer: market.stock(onset - timedelta(1), dealer).cars for dealer in market.dealer_ids}
    dealer = sorted(stock, key=lambda dealer: len(stock[dealer]))[len(stock) // 2]
    codes = Counter(model_code(json.loads(car)) for cars in stock.values() for car in cars)
    code = codes.most_common()[len(codes) // 2 - 1][0]

    def darken(landing: Path, day: date) -> None:
        for file in landing.glob(f"*_inventory/{day}/*{dealer.lstrip('0')}.*"):
            file.unlink()

    def lose(*feeds: str) -> Callable[[Path, date], object]:
        return lambda landing, day: [shutil.rmtree(landing / feed / str(day), ignore_errors=True) for feed in feeds]

    def freeze(landing: Path, day: date) -> None:
        lose(ONEGRAPH)(landing, day)
        shutil.copytree(landing / ONEGRAPH / str(day - timedelta(1)), landing / ONEGRAPH / str(day))

    def searches(change: Callable[[Cars], Cars]) -> Callable[[Path, date], object]:
        """Each search states the total that it now holds, so none looks incomplete."""

        def spoil(landing: Path, day: date) -> None:
            for dealer_id in market.dealer_ids:
                if not (found := market.stock(day, dealer_id)).failed:
                    cars = list(map(json.dumps, change(list(map(json.loads, found.cars)))))
                    text = "\n".join(Stock(cars, len(cars)).pages())
                    file = landing / ONEGRAPH / str(day) / f"dealer_{dealer_id}.jsonl.gz"
                    file.write_bytes(gzip.compress(text.encode()))

        return spoil

    def renamed(field: str) -> Callable[[Path, date], object]:
        return searches(lambda cars: json.loads(json.dumps(cars).replace(f'"{field}"', f'"{field}V2"')))

    hide = searches(lambda cars: [car for car in cars if model_code(car) != code])
    return [
        Fault("a dark dealer", darken, ("dark_dealers", dealer)),
        Fault("a missing day", lose(ONEGRAPH), ("missing_days", str(onset)), days=1),
        Fault("neither inventory feed lands", lose(ONEGRAPH, PORTAL), ("no stock", str(onset - timedelta(1)))),
        Fault("a frozen day", freeze, (ONEGRAPH, "repeat"), days=1),
        Fault("a capped day", searches(lambda cars: cars[:CAP]), (ONEGRAPH, "capped"), days=1),
        Fault("a hidden model", hide, ("vanished_models", str(code))),
        Fault("prices in cents", searches(in_cents), (ONEGRAPH, "cents")),
        Fault("a renamed status field", renamed("orderStatusText"), ("status", "renamed")),
        Fault("a renamed color field", renamed("exteriorColor"), ("vanished_fields", "exterior_color", "renamed")),
    ]


def model_code(car: dict[str, Any]) -> str | None:
    model = car["stockCar"]["model"]
    return model and model["id"]["code"]


def in_cents(cars: Cars) -> Cars:
    for price in (entry["price"] for car in cars for entry in car["stockCar"]["carPrices"]):
        price["value"] = round(100 * float(str(price["value"]).strip("$").replace(",", "")))
    return cars


if __name__ == "__main__":
    main()
