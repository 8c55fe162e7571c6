"""How the market moved, and what it says of the next orders."""

from collections import Counter, defaultdict
from datetime import timedelta

from pyspark.sql import functions as F

from audi.engine.arrow import records
from audi.lake.publish import Publish
from audi.market.history import DATE
from audi.market.option_effects import FASTER, SLOWER
from audi.report.names import Names, Row

MONTH_DAYS, STOCK_DAYS, LISTED = 30, 180, 8
STOCK = {"on_lot": "On the lot", "in_transit": "In transit", "on_order": "On order"}


def stock(publish: Publish, names: Names) -> list[Row]:
    """The vehicles at each stage on each recent day."""
    recent = publish.read_as_declared("dealer_history").where(F.col(DATE) > publish.run.as_of - timedelta(STOCK_DAYS))
    days = records(recent.groupBy(DATE).agg(*(F.sum(name).alias(name) for name in STOCK)).orderBy(DATE))
    return [{"day": day[DATE], "stage": stage, "vehicles": day[name]} for day in days for name, stage in STOCK.items()]


def month_ago(publish: Publish, names: Names) -> list[Row]:
    """The largest carlines' stock and supply, then and now. Nothing if the history is shorter."""
    days = {publish.run.as_of - timedelta(MONTH_DAYS): "then", publish.run.as_of: "now"}
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for row in records(publish.read_as_declared("model_history").where(F.col(DATE).isin(*days))):
        carline = names.carline(names.models.get(row["model_id"], {}).get("model_code"))
        totals[carline].update({days[row[DATE]]: row["on_lot"], f"rate_{days[row[DATE]]}": row["sales_per_day"] or 0})
    if not any("then" in total for total in totals.values()):
        return []
    return [
        {"name": name}
        | {when: totals[name][when] for when in days.values()}
        | {f"supply_{when}": _over(totals[name][when], totals[name][f"rate_{when}"]) for when in days.values()}
        for name in sorted(totals, key=lambda name: (-totals[name]["now"], name))[:LISTED]
    ]


def effects(publish: Publish, names: Names) -> dict[str, list[Row]]:
    """The clearest of the options and colors that sell faster, and of those that sell slower."""
    rows = records(publish.read_as_declared("option_effects").where(F.col("verdict").isin(FASTER, SLOWER)))
    rows.sort(
        key=lambda row: (-max(row["speed_ratio_low"], 1 / row["speed_ratio_high"]), row["model_code"], row["code"])
    )
    return {verdict: [row for row in rows if row["verdict"] == verdict][:LISTED] for verdict in (FASTER, SLOWER)}


def _over(stock: float, rate: float) -> float | None:
    return round(stock / rate, 1) if rate else None
