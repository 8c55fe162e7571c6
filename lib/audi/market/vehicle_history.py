"""The inventory's merge of status, dealer and price, replayed on each day that could change it."""

from datetime import date

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.priority import first_stated
from audi.domain.sightings import SOURCES, sighting_order
from audi.domain.vehicles import vehicle_key
from audi.engine.windows import Along, bucketed, with_highest_before
from audi.enriched.spells import touched_keys
from audi.tables.columns import MONEY, Field
from audi.tables.declaration import table

TRACKED = {"status": "status_code", "dealer": "dealer_id", "price": "advertised_price"}


@table(
    "market",
    inputs=["consolidated.inventory", "enriched.spells"],
    upkeep="revised",
    key="inventory_id from_date",
    settings="stale_after_days source_priority",
    columns=[
        "inventory_id",
        Field("from_date", "date", "The first day with this status, dealer and price."),
        Field("to_date", "date", "The day before the next change. Null on the latest row of the vehicle."),
        "status_code dealer_id advertised_price",
        Field("change", "string", "first, or which of status, dealer and price changed, joined by commas."),
        Field("price_change", MONEY, "The price less the last one advertised before it. A markdown is negative."),
        Field("previous_dealer_id", "string", "The dealer that the vehicle left that day. Null unless it moved."),
        Field("dealer_since_date", "date", "The first day of the vehicle's unbroken time with this dealer."),
    ],
)
def vehicle_history(
    inventory: DataFrame,
    spells: DataFrame,
    *,
    settings: Settings,
    earlier: DataFrame | None = None,
    since: date = date.min,
) -> DataFrame:
    """One row per change of status, dealer or price of a vehicle. Its latest row agrees with the inventory."""
    vehicles = inventory.select(vehicle_key(), "inventory_id")
    if earlier is None:
        return _history(vehicles, spells, settings)
    touched = touched_keys(spells, since)
    others = vehicles.join(touched, "vehicle_key", "left_anti").select("inventory_id")
    revised = _history(vehicles.join(touched, "vehicle_key", "left_semi"), spells, settings)
    return revised.unionByName(earlier.join(F.broadcast(others), "inventory_id", "left_semi"))


def _history(vehicles: DataFrame, spells: DataFrame, settings: Settings) -> DataFrame:
    theirs = bucketed(spells.join(F.broadcast(vehicles), "vehicle_key", "inner"), "inventory_id")
    views = _views(_uneclipsed(theirs.repartition("bucket")))  # one shuffle serves every window
    return vehicle_history.conform(_changes(_merged(_with_lapses(views, settings), settings)))


def _uneclipsed(spells: DataFrame) -> DataFrame:
    """A VIN under two order numbers has overlapping spells. One that begins and ends within another says nothing."""
    latest_first = Along("view", *sighting_order("last_seen_date", reverse=True))
    earliness = -F.unix_date("first_seen_date")
    rows = with_highest_before(spells.withColumn("view", F.concat("inventory_id", "source")), latest_first, earliness)
    return rows.where(F.coalesce(earliness > F.col("highest_before"), F.lit(True)))


def _views(spells: DataFrame) -> DataFrame:
    """What each source held on each day that a spell began, and until when it went on saying so."""
    along = Along("inventory_id", "first_seen_date", "source")

    def latest(source: str, value: Column | str) -> Column:
        return along.latest(F.when(F.col("source") == source, F.col(value) if isinstance(value, str) else value))

    names = {"status": "vehicle_order_status", "dealer": "dealer_id", "until": "last_seen_date"}
    # No price is zero, so that zero can stand for one that was taken down.
    price = latest("onegraph", F.coalesce("advertised_price", F.lit(0)))
    views = spells.select(
        "bucket",
        "inventory_id",
        F.col("first_seen_date").alias("from_date"),
        along.following("first_seen_date").alias("next_date"),
        price.alias("price"),
        *(latest(source, column).alias(f"{source}_{name}") for source in SOURCES for name, column in names.items()),
    )
    return views.where(~F.col("next_date").eqNullSafe(F.col("from_date")))


def _with_lapses(views: DataFrame, settings: Settings) -> DataFrame:
    """Add the day on which one view goes stale, where that falls between two spells' first days."""
    ends = [f"{source}_until" for source in SOURCES]
    lapse = F.date_add(F.least(*ends), settings.stale_after_days + 1)
    stale_from = F.when(lapse <= F.greatest(*ends), lapse)
    is_between = (stale_from > F.col("from_date")) & F.coalesce(stale_from < F.col("next_date"), F.lit(True))
    days = F.when(is_between, F.array("from_date", stale_from)).otherwise(F.array("from_date"))
    return views.select(*(name for name in views.columns if name != "from_date"), F.explode(days).alias("from_date"))


def _merged(views: DataFrame, settings: Settings) -> DataFrame:
    """One source speaks for a field until it goes stale, so the other's lag never shows as a change."""
    last_seen = F.least("from_date", F.greatest(*(f"{source}_until" for source in SOURCES)))

    def fresh(name: str, source: str) -> Column:
        return F.when(F.datediff(last_seen, f"{source}_until") <= settings.stale_after_days, F.col(f"{source}_{name}"))

    priority = settings.source_priority
    return views.select(
        "bucket",
        "inventory_id",
        "from_date",
        F.coalesce(fresh("status", "accessaudi"), fresh("status", "onegraph")).alias("status_code"),
        F.coalesce(*(fresh("dealer", s) for s in priority), first_stated("dealer", priority)).alias("dealer_id"),
        F.when(F.col("price") > 0, F.col("price")).alias("advertised_price"),
    )


def _changes(days: DataFrame) -> DataFrame:
    along = Along("inventory_id", "from_date")
    before = {f"old_{column}": along.previous(column) for column in ("from_date", *TRACKED.values())}
    differs = {name: ~F.col(column).eqNullSafe(F.col(f"old_{column}")) for name, column in TRACKED.items()}
    is_first = F.col("old_from_date").isNull()
    changed = F.concat_ws(",", *(F.when(condition, name) for name, condition in differs.items()))
    rows = days.withColumns(before).withColumn("change", F.when(is_first, "first").otherwise(changed))
    last_price = along.latest(F.col("old_advertised_price"))
    return rows.where(F.col("change") != "").withColumns(
        {
            "to_date": F.date_sub(along.following("from_date"), 1),
            "price_change": F.when(differs["price"], F.col("advertised_price") - last_price),
            "previous_dealer_id": F.when(differs["dealer"], F.col("old_dealer_id")),
            "dealer_since_date": along.latest(F.when(is_first | differs["dealer"], F.col("from_date"))),
        }
    )
