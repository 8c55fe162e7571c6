"""The market's figures. Each is summed up by the engine, so that only small results are collected."""

from collections import Counter, defaultdict
from datetime import timedelta

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.domain.rows import days_since
from audi.domain.statuses import DEALER_STOCK, FACTORY
from audi.domain.vehicles import is_listed, is_on_lot, on_lot_since
from audi.engine.arrow import frame, records
from audi.lake.publish import Publish
from audi.market import survival
from audi.market.metrics import metrics
from audi.market.watching import sales_window
from audi.report.names import Names, Row

STAGES = {
    FACTORY: "At the factory",
    "IN_TRANSIT_FROM_FACTORY": "On the way to port",
    "PORT": "At port",
    "IN_TRANSIT_TO_DEALER": "On the way to dealer",
    None: "Other status",
    DEALER_STOCK: "On the lot",
}
FLOW_DAYS, DUE_DAYS, LISTED = 90, 14, 8


def total(publish: Publish, names: Names) -> Row:
    return _metrics(publish, _inventory(publish), [])[0]


def carlines(publish: Publish, names: Names) -> list[Row]:
    """Each carline with a vehicle listed or a recent sale, and its models."""
    named = [{"model_code": code, "name": names.carline(code)} for code in names.carlines]
    lookup = frame(publish.lake.spark, "model_code string, name string", named)
    vehicles = _inventory(publish).join(F.broadcast(lookup), "model_code", "left")
    vehicles = vehicles.withColumn("name", F.coalesce("name", "model_code", F.lit(names.carline(None))))
    models: defaultdict[str, list[Row]] = defaultdict(list)
    for row in _in_play(_metrics(publish, _inventory(publish), ["model_id"])):
        if model := names.models.get(row["model_id"]):
            order = (-model["model_year"], model["model_code"], model["trim_code"])
            models[names.carline(model["model_code"])].append(
                row | {"name": names.model(row["model_id"]), "order": order}
            )
    rows = _largest_first(_in_play(_metrics(publish, vehicles, ["name"])))
    return [row | {"models": sorted(models[row["name"]], key=lambda model: model["order"])} for row in rows]


def dealers(publish: Publish, names: Names) -> list[Row]:
    found = _metrics(publish, _inventory(publish).dropna(subset="dealer_id"), ["dealer_id"])
    rows = sorted(_in_play(found), key=lambda row: row["dealer_id"])
    return _largest_first(
        [row | {"name": names.dealer(row["dealer_id"]), "place": names.place(row["dealer_id"])} for row in rows]
    )


def funnel(publish: Publish, names: Names) -> dict[str, int]:
    """The listed vehicles at each stage, in order."""
    counts: Counter[str] = Counter()
    for row in records(_inventory(publish).where(is_listed()).groupBy("status_code").count()):
        counts[_stage(row["status_code"])] += row["count"]
    return {stage: counts[stage] for status, stage in STAGES.items() if status or counts[stage]}


def flow(publish: Publish, names: Names) -> list[Row]:
    """Arrivals and sales on each recent day. Days whose sales are still in their grace have no figure, not a zero."""
    as_of = publish.run.as_of
    recent = publish.read("daily_flow").where(days_since("flow_date", as_of) < FLOW_DAYS).groupBy("flow_date")
    days = {row["flow_date"]: row for row in records(recent.agg(*(F.sum(c).alias(c) for c in ("arrivals", "sales"))))}
    first = min(days, default=as_of + timedelta(1))
    ends = {"arrivals": as_of, "sales": sales_window(as_of, publish.recipe.settings)[1]}
    return [
        {"day": day, "event": event, "vehicles": days.get(day, {}).get(event, 0)}
        for event, last in ends.items()
        for day in (first + timedelta(number) for number in range((last - first).days + 1))
    ]


def days_on_lot(publish: Publish, names: Names) -> list[Row]:
    """The share that has sold by each day on the lot, and its interval."""
    stays = survival.with_stay(_inventory(publish), publish.run.as_of, publish.recipe.settings)
    counts = stays.groupBy("stay_days").agg(*(count.alias(name) for name, count in survival.stay_counts().items()))
    hazards = {"sold": "hazard", "low": "least_hazard", "high": "most_hazard"}
    shares = ((1 - F.exp(-F.col(hazard))).alias(name) for name, hazard in hazards.items())
    curve = survival.with_curve(counts, []).where(F.col("present") >= survival.MIN_SALES)
    return records(curve.select(F.col("stay_days").alias("days"), *shares).orderBy("days"))


def ages(publish: Publish, names: Names) -> list[Row]:
    return records(_stock(publish).groupBy("days", "is_dated").count().orderBy("days", "is_dated"))


def oldest(publish: Publish, names: Names) -> list[Row]:
    stock = _stock(publish).orderBy(F.desc("days"), F.desc_nulls_last("discount"), "inventory_id")
    shown = ("vin", "order_number", "model_id", "model_code", "dealer_id", "days", "is_dated", "msrp", "discount")
    return [
        row | {"model": names.model(row["model_id"], row["model_code"]), "dealer": names.dealer(row["dealer_id"])}
        for row in records(stock.limit(LISTED).select(*shown))
    ]


def expected(publish: Publish, names: Names) -> Row:
    """The listed vehicles that have yet to reach a lot, by days ahead and by carline."""
    as_of = publish.run.as_of
    active = _inventory(publish).where(is_listed() & (F.col("status_code") != DEALER_STOCK))
    estimates = publish.read("arrivals").where(F.col("entered_date").isNotNull())
    coming = estimates.join(active.select("inventory_id", "model_code"), "inventory_id", "inner")
    ahead = F.datediff("estimated_arrival_date", F.lit(as_of)).alias("days")
    rows = records(coming.groupBy(ahead, "status_code", "model_code").count())
    by_day: Counter[tuple[int, str]] = Counter()
    due: Counter[str] = Counter()
    in_all: Counter[str] = Counter()
    for row in rows:
        if (row["days"] or 0) > 0:
            carline = names.carline(row["model_code"])
            by_day[row["days"], _stage(row["status_code"])] += row["count"]
            in_all[carline] += row["count"]
            due[carline] += row["count"] * (row["days"] <= DUE_DAYS)
    first_due = sorted(in_all, key=lambda name: (-due[name], -in_all[name], name))[:LISTED]
    return {
        "days": [{"days": days, "stage": stage, "count": count} for (days, stage), count in sorted(by_day.items())],
        "carlines": [{"name": name, "due": due[name], "later": in_all[name] - due[name]} for name in first_due],
        "due": due.total(),
        "unestimated": sum(row["count"] for row in rows if row["days"] is None),
    }


def _inventory(publish: Publish) -> DataFrame:
    """The report works its metrics out from this, so that an earlier release's publish gets today's estimates."""
    return publish.read_as_declared("inventory")


def _metrics(publish: Publish, vehicles: DataFrame, by: list[str]) -> list[Row]:
    return records(metrics(vehicles, publish.read("ops.looks"), by, publish.run.as_of, publish.recipe.settings))


def _stock(publish: Publish) -> DataFrame:
    return (
        _inventory(publish)
        .where(is_on_lot())
        .withColumns(
            {
                "days": days_since(on_lot_since(), publish.run.as_of),
                "is_dated": F.col("arrival_date").isNotNull(),
                "discount": F.col("msrp") - F.col("advertised_price"),
            }
        )
    )


def _stage(status: str | None) -> str:
    return STAGES.get(status, STAGES[None])


def _in_play(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row["on_lot"] or row["in_transit"] or row["on_order"] or row["sales"]]


def _largest_first(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (-row["on_lot"], row["name"]))
