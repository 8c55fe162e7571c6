"""A vehicle's status, dealer and price, replayed on each day that could change them."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.priority import last_seen_by_any, leading_status, with_freshness
from audi.domain.rows import differing, monday_of
from audi.domain.sightings import SOURCES, sighting_order
from audi.domain.vehicles import left_date, vehicle_key
from audi.engine.windows import Along, bucketed
from audi.market.holding import holders_listings, with_is_contested
from audi.tables.columns import MONEY, Field
from audi.tables.declaration import DAY, WEEK, table

TRACKED = {"status": "status_code", "dealer": "dealer_id", "price": "advertised_price"}


def _listed_since_changed_looks(stored: DataFrame, before: DataFrame, after: DataFrame) -> DataFrame:
    """A look can only hand a vehicle to a dealer that lists it on that day or later."""
    changed = differing(before.where("is_look"), after.where("is_look"), ["source", "dealer_id", DAY])
    first = changed.where(F.col("dealer_id").isNotNull()).agg(F.min(monday_of(DAY)).alias("first_week"))
    return stored.select(WEEK).distinct().crossJoin(F.broadcast(first)).where(F.col(WEEK) >= F.col("first_week"))


@table(
    "market",
    revision=3,
    inputs=["consolidated.inventory", "enriched.spells", "ops.looks"],
    upkeep="by vehicle",
    reached_by={"ops.looks": _listed_since_changed_looks},
    key="inventory_id from_date",
    settings="stale_after_days snapshot_lookback_days source_priority",
    columns=[
        "inventory_id",
        Field("from_date", "date", "The first day with this status, dealer and price."),
        Field("to_date", "date", "The day before the next change. Null on the latest row of the vehicle."),
        "status_code dealer_id advertised_price",
        Field("change", "string", "first, or which of status, dealer and price changed, joined by commas."),
        Field("price_change", MONEY, "The price less the last one advertised before it. A markdown is negative."),
        Field("previous_dealer_id", "string", "The dealer that the vehicle left that day. Null unless it moved."),
        Field("dealer_since_date", "date", "The first day of the vehicle's unbroken time with this dealer."),
        "model_id",
        Field("end_date", "date", "The day of the next change, or the vehicle's first day away. Null while it holds."),
    ],
)
def vehicle_history(inventory: DataFrame, spells: DataFrame, looks: DataFrame, *, settings: Settings) -> DataFrame:
    """One row per change of status, dealer or price of a vehicle. One that two dealers list stays with the first."""
    vehicles = inventory.select(vehicle_key(), "inventory_id")
    theirs = bucketed(with_is_contested(spells).join(F.broadcast(vehicles), "vehicle_key", "inner"), "inventory_id")
    contested = holders_listings(theirs.where("is_contested").repartition("bucket"), looks, settings)
    views = _views(_uneclipsed(theirs.repartition("bucket")), contested)
    changes = _changes(_merged(_with_lapses(views, settings), settings))
    ends = inventory.select("inventory_id", "model_id", left_date().alias("left_date"))
    ended = changes.join(F.broadcast(ends), "inventory_id", "inner")
    return ended.withColumn("end_date", F.coalesce(F.date_add("to_date", 1), "left_date"))


def _uneclipsed(spells: DataFrame) -> DataFrame:
    """A VIN under two order numbers has overlapping spells. One that begins and ends within another says nothing."""
    latest_first = Along("view", *sighting_order("last_seen_date", reverse=True))
    earliness = -F.unix_date("first_seen_date")
    begins_earlier = F.coalesce(earliness > latest_first.highest_before(earliness), F.lit(True))
    viewed = spells.withColumn("view", F.concat("inventory_id", "source"))
    return viewed.withColumn("begins_earlier", begins_earlier).where("begins_earlier")


def _views(spells: DataFrame, contested: DataFrame) -> DataFrame:
    """The dealer, its price and each source's status on each day that one of them was stated anew."""
    said, place = ("vehicle_order_status", "last_seen_date"), ("bucket", "inventory_id", WEEK, "from_date")
    # No price is zero, so that zero can stand for one that was taken down.
    price = F.when(F.col("source") == "onegraph", F.coalesce("advertised_price", F.lit(0)))
    offer = {"dealer_id": F.col("dealer_id"), "price": price}
    undisputed = (F.when(~F.col("is_contested"), value).alias(name) for name, value in offer.items())
    statuses = spells.withColumn("from_date", F.col("first_seen_date")).select(*place, "source", *said, *undisputed)
    offers = contested.withColumns(offer).select(*place, *offer)
    along = Along("inventory_id", "from_date", "price")
    views = statuses.unionByName(offers, allowMissingColumns=True).select(
        "bucket",
        "inventory_id",
        WEEK,
        "from_date",
        along.following("from_date").alias("next_date"),
        *(along.latest(F.col(name)).alias(name) for name in ("dealer_id", "price")),
        *(
            along.latest(F.when(F.col("source") == s, F.col(name))).alias(f"{s}_{name}")
            for s in SOURCES
            for name in said
        ),
    )
    return views.where(~F.col("next_date").eqNullSafe(F.col("from_date")))


def _with_lapses(views: DataFrame, settings: Settings) -> DataFrame:
    """Add the day on which one view goes stale, where that falls between two spells' first days."""
    ends = [f"{source}_last_seen_date" for source in SOURCES]
    lapse = F.date_add(F.least(*ends), settings.stale_after_days + 1)
    stale_from = F.when(lapse <= F.greatest(*ends), lapse)
    is_between = (stale_from > F.col("from_date")) & F.coalesce(stale_from < F.col("next_date"), F.lit(True))
    days = F.when(is_between, F.array("from_date", stale_from)).otherwise(F.array("from_date"))
    return views.select(*(name for name in views.columns if name != "from_date"), F.explode(days).alias("from_date"))


def _merged(views: DataFrame, settings: Settings) -> DataFrame:
    """One source gives the status until it goes stale, so the other's lag never shows as a change."""
    return with_freshness(views, F.least("from_date", last_seen_by_any()), settings).select(
        "bucket",
        "inventory_id",
        WEEK,
        "from_date",
        leading_status().alias("status_code"),
        "dealer_id",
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
            "dealer_since_date": along.carried(F.when(is_first | differs["dealer"], F.col("from_date"))),
        }
    )
