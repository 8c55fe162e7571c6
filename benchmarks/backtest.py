"""Hold the published estimates, inferred sales and market figures against the simulator's truth, as a lake ages."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from math import floor
from pathlib import Path
from tempfile import TemporaryDirectory

from audi.cli.output import print_json, print_rows
from audi.config.settings import Settings
from audi.days_to_lot.arrivals import APPEARED, ON_THE_LOT
from audi.domain.statuses import FACTORY
from audi.engine.arrow import records
from audi.lake.locating import lake_of
from audi.pipeline import running
from audi.simulator import TASTES, Market, Truth
from audi.tables.registry import find_table
from market_scores import Read, Row, effect_scores, lot_scores, mean, supply_scores


def lakes(market: Market, ages: list[int], engine: str) -> Iterator[tuple[int, Read]]:
    """One lake, run up to each age in turn."""
    with TemporaryDirectory() as folder:
        settings = Settings.model_validate(
            {"landing": Path(folder, "landing"), "lake": Path(folder, "lake"), "engine": engine, "batch_megabytes": 600}
        )
        market.land(Path(folder, "landing"))
        lake = lake_of(settings)
        for age in ages:
            running.run(lake, settings, last=market.days[age - 1])
            yield age, lambda name: lake.read(find_table(name))


def arrival_errors(read: Read, truth: list[Truth], as_of: date) -> Iterator[Row]:
    """A row for each vehicle that the lake shows on its way, and that did arrive in the end."""
    arrived = defaultdict(list)
    for vehicle in truth:
        if vehicle.arrival_date:
            arrived[vehicle.vin].append(vehicle.arrival_date)
            arrived[vehicle.order_number].append(vehicle.arrival_date)
    medians = {(row["model_id"], row["status_code"]): row["median_days"] for row in records(read("status_codes"))}
    on_the_way = read("inventory").where("listing_state = 'ACTIVE' AND status_code != 'DEALER_STOCK'")
    vehicles = on_the_way.select("inventory_id", "vin", "order_number", "model_id")
    for row in records(read("arrivals").where("entered_date IS NOT NULL").join(vehicles, "inventory_id", "inner")):
        # An order number can be used twice, so an order's arrival is the first that follows it.
        days = [day for day in arrived[row["vin"] or row["order_number"]] if row["vin"] or day > row["entered_date"]]
        if not days:
            continue
        actual, estimate = min(days), row["estimated_arrival_date"]
        median = medians.get((row["model_id"], row["status_code"]))
        # The plain median gets the same help as the estimate: it never names a day that has passed.
        plain = median and max(row["entered_date"] + timedelta(floor(median + 0.5)), as_of + timedelta(1))
        yield {
            "is_order": row["status_code"] == FACTORY,
            "error": estimate and (estimate - actual).days,
            "plain_error": plain and (plain - actual).days,
            "is_covered": estimate and row["earliest_arrival_date"] <= actual <= row["latest_arrival_date"],
        }


def arrival_scores(errors: list[Row]) -> Row:
    estimated = [row for row in errors if row["error"] is not None]
    both = [row for row in estimated if row["plain_error"] is not None]
    return {
        "on the way": len(errors),
        "estimated": len(estimated),
        "with a plain median": len(both),
        "MAE": mean([abs(row["error"]) for row in both]),
        "plain MAE": mean([abs(row["plain_error"]) for row in both]),
        "bias": mean([row["error"] for row in both]),
        "plain bias": mean([row["plain_error"] for row in both]),
        "MAE at factory": mean([abs(row["error"]) for row in estimated if row["is_order"]]),
        "% covered": mean([100 * row["is_covered"] for row in estimated]),
    }


def past_arrival_scores(read: Read, truth: list[Truth]) -> Row:
    """For the vehicles that no feed saw on their way."""
    arrived = {vehicle.vin: vehicle.arrival_date for vehicle in truth if vehicle.vin and vehicle.arrival_date}
    rows = records(read("arrivals").join(read("inventory").select("inventory_id", "vin"), "inventory_id", "inner"))
    scores: Row = {"% with no estimate": mean(100 * (row["estimated_arrival_date"] is None) for row in rows)}
    for name, basis in {"at the start": ON_THE_LOT, "appeared": APPEARED}.items():
        found = [(row, arrived[row["vin"]]) for row in rows if row["basis"] == basis and row["vin"] in arrived]
        scores |= {
            name: len(found),
            f"{name}: MAE": mean(abs((row["estimated_arrival_date"] - day).days) for row, day in found),
            f"{name}: % covered": mean(
                100 * (row["earliest_arrival_date"] <= day <= row["latest_arrival_date"]) for row, day in found
            ),
        }
    return scores


def sale_scores(read: Read, truth: list[Truth], first: date, as_of: date) -> Row:
    """Precision is of all SOLD rows. Recall is of true sales from the second day to the start of the grace."""
    true = {vehicle.vin: vehicle.sale_date for vehicle in truth if vehicle.sale_date and vehicle.sale_date <= as_of}
    sold = read("inventory").where("listing_state = 'SOLD'").select("vin", "inferred_sold_date")
    inferred = {row["vin"]: row["inferred_sold_date"] for row in records(sold)}
    errors = [(day - true[vin]).days for vin, day in inferred.items() if vin in true]
    due = [vin for vin, day in true.items() if first < day <= as_of - timedelta(Settings().sold_grace_days)]
    return {
        "inferred": len(inferred),
        "% precision": mean([100 * (vin in true) for vin in inferred]),
        "% recall": mean([100 * (vin in inferred) for vin in due]),
        "date MAE": mean([abs(error) for error in errors]),
        "date bias": mean(errors),
        "% on the day": mean([100 * (error == 0) for error in errors]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[2, 3, 4], help="the method was chosen on seed 1")
    parser.add_argument("--ages", type=int, nargs="+", default=[30, 45, 60, 90, 180, 365], help="in days")
    parser.add_argument("--dealers", type=int, default=30)
    parser.add_argument("--engine", choices=["spark", "sail"], default="sail")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()

    scores = defaultdict(list)
    for seed in arguments.seeds:
        market = Market(dealers=arguments.dealers, days=max(arguments.ages), seed=seed, tastes=TASTES)
        truth, first = market.truth(), market.days[0]
        for age, read in lakes(market, sorted(arguments.ages), arguments.engine):
            as_of = market.days[age - 1]
            found = {
                "arrivals": arrival_scores(list(arrival_errors(read, truth, as_of))),
                "past arrivals": past_arrival_scores(read, truth),
                "sales": sale_scores(read, truth, first, as_of),
                "days on lot": lot_scores(read, truth, first, as_of),
                "supply": supply_scores(read, truth, market.days, as_of),
                "option effects": effect_scores(read),
            }
            for name, row in found.items():
                scores[name].append({"seed": seed, "age": age} | row)
    if arguments.json:
        return print_json(scores)
    for name, rows in scores.items():
        print_rows(rows, f"\n{name.capitalize()}")


if __name__ == "__main__":
    main()
