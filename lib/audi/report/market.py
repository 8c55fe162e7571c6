"""The market's figures. Each is summed up by the engine, so that only small results are collected."""

from collections import Counter, defaultdict
from datetime import timedelta

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.domain.rows import days_since
from audi.domain.statuses import DEALER_STOCK, FACTORY
from audi.domain.vehicles import is_active, is_on_lot, on_lot_since
from audi.engine.arrow import frame, records
from audi.lake.publish import Publish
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
    return _metrics(publish, publish.read("inventory"), [])[0]


def carlines(publish: Publish, names: Names) -> list[Row]:
    """Each carline with a vehicle listed or a recent sale, and its models."""
    named = [{"model_code": code, "name": names.carline(code)} for code in names.carlines]
    lookup = frame(publish.lake.spark, "model_code string, name string", named)
    vehicles = publish.read("inventory").join(F.broadcast(lookup), "model_code", "left")
    vehicles = vehicles.withColumn("name", F.coalesce("name", "model_code", F.lit(names.carline(None))))
    models: defaultdict[str, list[Row]] = defaultdict(list)
    for row in _in_play(records(publish.read("model_metrics"))):
        if model := names.models.get(row["model_id"]):
            order = (-model["model_year"], model["model_code"], model["trim_code"])
            models[names.carline(model["model_code"])].append(
                row | {"name": names.model(row["model_id"]), "order": order}
            )
    rows = _largest_first(_in_play(_metrics(publish, vehicles, ["name"])))
    return [row | {"models": sorted(models[row["name"]], key=lambda model: model["order"])} for row in rows]


def dealers(publish: Publish, names: Names) -> list[Row]:
    rows = sorted(_in_play(records(publish.read("dealer_metrics"))), key=lambda row: row["dealer_id"])
    return _largest_first(
        [row | {"name": names.dealer(row["dealer_id"]), "place": names.place(row["dealer_id"])} for row in rows]
    )


def funnel(publish: Publish, names: Names) -> dict[str, int]:
    """The ACTIVE vehicles at each stage, in order."""
    counts: Counter[str] = Counter()
    for row in records(publish.read("inventory").where(is_active()).groupBy("status_code").count()):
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
    is_recent = F.col("inferred_sold_date").between(*sales_window(publish.run.as_of, publish.recipe.settings))
    sales = publish.read("inventory").where(is_recent & F.col("days_on_lot").isNotNull())
    return records(sales.groupBy(F.col("days_on_lot").alias("days")).count().orderBy("days"))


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
    """The ACTIVE vehicles that have yet to reach a lot, by days ahead and by carline."""
    as_of = publish.run.as_of
    active = publish.read("inventory").where(is_active() & (F.col("status_code") != DEALER_STOCK))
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


def _metrics(publish: Publish, vehicles: DataFrame, by: list[str]) -> list[Row]:
    return records(metrics(vehicles, publish.read("ops.looks"), by, publish.run.as_of, publish.recipe.settings))


def _stock(publish: Publish) -> DataFrame:
    return (
        publish.read("inventory")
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
