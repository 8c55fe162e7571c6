"""The market's published figures against the simulator's truth. `backtest.py` runs these."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from datetime import date, timedelta
from functools import cache
from statistics import correlation, fmean, median
from typing import Any

from pyspark.sql import DataFrame

from audi.config.settings import Settings
from audi.engine.arrow import records
from audi.market.metrics import metrics
from audi.market.option_effects import FASTER, SLOWER
from audi.market.survival import ARRIVAL_DAYS
from audi.market.watching import sales_window
from audi.simulator import TASTES, Market, Truth

Row = dict[str, Any]
Read = Callable[[str], DataFrame]

RANKED_SALES = 10  # a model with fewer has no supply to speak of
LARGE_LINE = 500  # vehicles


def mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return fmean(listed) if listed else None


@cache
def line_medians() -> dict[str, float]:
    """Each line's true median days on the lot, from a larger market that shares no vehicle with the lake."""
    market, stays = Market(dealers=100, days=365, seed=0, troubles=False, tastes=TASTES), defaultdict(list)
    for vehicle in _arrived(market.truth(), market.days[0], date.max):
        stays[vehicle.model_code].append(_days_on_lot(vehicle))
    return {line: median(days) for line, days in stays.items()}


def lot_scores(read: Read, truth: list[Truth], first: date, as_of: date) -> Row:
    """The market's truth is the median whole stay of all that arrived in the same days, whenever they sold."""
    arrived = _arrived(truth, max(first, as_of - timedelta(ARRIVAL_DAYS - 1)), as_of)
    true, market = median(map(_days_on_lot, arrived)), _whole_market(read, as_of)
    models = [row | {"true": line_medians()[row["model_code"]]} for row in _models(read) if row["stays"]]
    stated = [row for row in models if row["median_days_on_lot"] is not None]
    ended = read("inventory").where("days_on_lot IS NOT NULL").selectExpr("median(days_on_lot) AS days")
    return {
        "true median": true,
        "median": market["median_days_on_lot"],
        "% error": market["median_days_on_lot"] and 100 * (market["median_days_on_lot"] / true - 1),
        "of ended stays": records(ended)[0]["days"],
        "models": len(models),
        "with a median": len(stated),
        "rank correlation": _ranks(stated, "median_days_on_lot", "true"),
        "% covered": mean(100 * _covers(row, "median_days_on_lot", row["true"]) for row in models),
        "% covered, with a median": mean(100 * _covers(row, "median_days_on_lot", row["true"]) for row in stated),
    }


def supply_scores(read: Read, truth: list[Truth], days: list[date], as_of: date) -> Row:
    """The interval is for luck, so a dealer's is held against its stock over its true rate on all the market's days."""
    first, last = sales_window(as_of, Settings())
    first = max(first, days[1])
    on_lot = [v for v in _arrived(truth, date.min, as_of) if v.sale_date and v.sale_date > as_of]
    sold = [v for v in truth if v.sale_date and first <= v.sale_date <= last]
    period = (last - first).days + 1

    def identity(vehicle: Truth) -> tuple[int, str, str]:
        return vehicle.model_year, vehicle.model_code, vehicle.trim_code

    stock, sales = Counter(map(identity, on_lot)), Counter(map(identity, sold))
    models = [
        row | {"true": stock[key] * period / sales[key]}
        for row in _models(read)
        if sales[key := (row["model_year"], row["model_code"], row["trim_code"])] >= RANKED_SALES and row["sales"]
    ]
    ever = Counter(v.dealer_id for v in truth if v.sale_date and days[0] < v.sale_date <= days[-1])
    dealers = [row for row in records(read("dealer_metrics")) if row["days_supply"]]
    true, found = len(on_lot) * period / len(sold), _whole_market(read, as_of)["days_supply"]
    return {
        "true supply": true,
        "supply": found,
        "% error": 100 * (found / true - 1),
        "models": len(models),
        "rank correlation": _ranks(models, "days_supply", "true"),
        "% of dealers covered": mean(
            100 * _covers(row, "days_supply", row["on_lot"] * (len(days) - 1) / ever[row["dealer_id"]])
            for row in dealers
        ),
    }


def effect_scores(read: Read) -> Row:
    """Beside a liked paint, the others truly sell a little slower. So they count as neither planted nor absent."""
    rows = [row for row in records(read("option_effects")) if row["speed_ratio"] is not None]
    planted = [row for row in rows if row["code"] in TASTES]
    large = [row for row in planted if row["vehicles_with"] + row["vehicles_without"] >= LARGE_LINE]
    absent = [row for row in rows if row["code"] not in TASTES and row["kind"] != "exterior_color"]

    def called(among: list[Row], *, rightly: bool) -> int:
        return sum(row["verdict"] == (FASTER if (TASTES[row["code"]] < 1) == rightly else SLOWER) for row in among)

    return {
        "planted": len(planted),
        "found": called(planted, rightly=True),
        "reversed": called(planted, rightly=False),
        "planted in large lines": len(large),
        "found there": called(large, rightly=True),
        "absent": len(absent),
        "falsely found": sum(row["verdict"] in (FASTER, SLOWER) for row in absent),
        "% covered": mean(100 * _covers(row, "speed_ratio", 1) for row in absent),
    }


def _arrived(truth: list[Truth], first: date, last: date) -> list[Truth]:
    return [vehicle for vehicle in truth if vehicle.arrival_date and first <= vehicle.arrival_date <= last]


def _days_on_lot(vehicle: Truth) -> int:
    assert vehicle.sale_date and vehicle.arrival_date
    return (vehicle.sale_date - vehicle.arrival_date).days


def _whole_market(read: Read, as_of: date) -> Row:
    return records(metrics(read("inventory"), read("ops.looks"), [], as_of, Settings()))[0]


def _models(read: Read) -> list[Row]:
    return records(read("model_metrics").join(read("models"), "model_id", "inner"))


def _covers(row: Row, figure: str, true: float) -> bool:
    """An interval that lacks an end is open there."""
    low, high = row[f"{figure}_low"], row[f"{figure}_high"]
    return (low is None or low <= true) and (high is None or true <= high)


def _ranks(rows: list[Row], one: str, other: str) -> float | None:
    pairs = [(row[one], row[other]) for row in rows]
    return correlation(*zip(*pairs, strict=True), method="ranked") if len({true for _, true in pairs}) > 2 else None
