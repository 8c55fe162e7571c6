"""The compact record of each vehicle, which spares a daily run the year of sightings.

Sightings are followed along a *track*: one source's order number, or its VIN where there is none. A spell is a stretch
of a track in which nothing changed. A sighting is a spell of one day, so merging is the same work for both.

    order number A1   days 1-9     no VIN, FACTORY   belongs to VIN X, the next one of its order
                      days 10-30   VIN X, PORT
                      days 31-40   VIN X, in stock
                      days 90-95   no VIN, FACTORY   another order, after the gap: the vehicle is #A1
"""

from datetime import date

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.rows import days_since, monday_of
from audi.domain.sightings import PORTAL_NUMBERS, RANKING, STATED, content_id, kept_sightings, order_key, sighting_order
from audi.domain.statuses import DEALER_STOCK, FACTORY
from audi.engine.windows import Along, bucketed
from audi.tables.columns import MONEY, Field
from audi.tables.declaration import DAY, WEEK, Folding, table

CONTENT = (*STATED, *PORTAL_NUMBERS, "other_listings")
LISTINGS = f"array<struct<dealer_id: string, advertised_price: {MONEY}>>"


def track() -> Column:
    return F.concat("source", F.coalesce(order_key(), "vin"))


def is_open(day: date, *, settings: Settings) -> Column:
    """A gap closes an order, unless its number stands for a vehicle: the next order will end that."""
    may_go_on = days_since("order_last_date", day) <= settings.snapshot_lookback_days
    ends_track = F.col("order_last_date").isNotNull()  # with no order, only the last spell can change
    return F.when(F.col("order_number").isNull(), ends_track).otherwise(may_go_on | F.col("order_is_a_vehicle"))


def merge_tracks(rows: DataFrame, *, settings: Settings) -> DataFrame:
    tracked = bucketed(rows.withColumns({"track": track(), "content_id": content_id(CONTENT)}), "track")
    return _assign_vehicles(_merge_equal_neighbours(tracked, settings))


def with_week(spells: DataFrame) -> DataFrame:
    """The week goes by a vehicle's orders, since a spell can pass to another VIN of its order. So it never falls."""
    owned = spells.withColumn(
        "owner", F.coalesce("vehicle_key", F.concat_ws(" ", track(), F.col("order_start_date").cast("string")))
    )
    latest_first = Along("owner", F.desc_nulls_last("order_last_date"))
    marked = bucketed(owned, "owner").withColumn("is_latest", latest_first.is_first())
    last_listed = latest_first.carried(F.when(F.col("is_latest"), F.col("order_last_date")))
    return marked.withColumn("day", last_listed).withColumn(WEEK, monday_of("day"))


@table(
    "enriched",
    revision=3,
    inputs=["transformed.onegraph_inventory", "transformed.accessaudi_inventory"],
    upkeep="by vehicle",
    sorted_by="vehicle_key first_seen_date",
    folding=Folding(track, is_open, merge_tracks, with_week, vehicle_id="vin"),
    settings="snapshot_lookback_days no_status_means",
    columns=[
        "vehicle_key source first_seen_date last_seen_date",
        *STATED,
        *PORTAL_NUMBERS,
        Field("other_listings", LISTINGS, "The other dealers that listed it too, with their prices. Null if none."),
        *RANKING,
        "order_start_date order_last_vin",
        Field("order_last_date", "date", "The last sighting of the order. With no order, only the last spell has one."),
        Field("order_is_a_vehicle", "boolean", "Some spell of the order has the order number as its vehicle_key."),
    ],
)
def spells(onegraph: DataFrame, portal: DataFrame, *, settings: Settings) -> DataFrame:
    """One row per stretch of one source's sightings of a vehicle in which nothing that it stated changed."""
    if settings.no_status_means == "dealer_stock":
        onegraph = onegraph.fillna({"vehicle_order_status": DEALER_STOCK})
    dates = {"first_seen_date": F.col(DAY), "last_seen_date": F.col(DAY)}
    return kept_sightings(onegraph, portal).withColumns(dates).drop(DAY)


def _along_track(*, reverse: bool = False) -> Along:
    return Along("track", *sighting_order("last_seen_date", reverse=reverse))


def _merge_equal_neighbours(rows: DataFrame, settings: Settings) -> DataFrame:
    """Keep the last row of each spell, with the first day of the spell and of its order."""
    along = _along_track()
    is_after_gap = F.datediff("first_seen_date", along.previous("last_seen_date")) > settings.snapshot_lookback_days
    starts_order = F.col("order_number").isNotNull() & (along.is_first() | is_after_gap)
    repeats = F.col("content_id").eqNullSafe(along.previous("content_id"))
    marked = rows.withColumns({"starts_order": starts_order, "starts_spell": starts_order | ~repeats})

    def first_day_since(start: str) -> Column:
        """A track's first row starts a spell and an order, so this cannot reach past its edge."""
        return along.carried(F.when(F.col(start), F.col("first_seen_date")))

    dated = marked.withColumns(
        {
            "first_seen_date": first_day_since("starts_spell"),
            "order_start_date": F.when(F.col("order_number").isNotNull(), first_day_since("starts_order")),
            "ends_spell": F.lead("starts_spell", 1, True).over(along.window),
            "ends_track": along.is_last(),
            "ends_order": along.is_last() | F.lead("starts_order").over(along.window),
        }
    )
    return dated.where("ends_spell")


def _assign_vehicles(spells: DataFrame) -> DataFrame:
    """A spell with no VIN belongs to the next VIN of its order; else to the last; else to its number's latest order."""
    forwards, backwards = _along_track(), _along_track(reverse=True)
    order = F.col("order_start_date")

    def nearest_vin_of_order(along: Along, enters_order: str) -> Column:
        """No VIN is empty, so that can stand for an order that has had none yet."""
        vin = along.carried(F.coalesce("vin", F.when(F.col(enters_order), "")))
        return F.when(order.isNotNull() & (vin != ""), vin)

    def where_order_ends(value: Column) -> Column:
        """Going backwards, each order begins with the row that ends it."""
        return backwards.carried(F.when(F.col("ends_order"), value))

    is_reused = F.col("vehicle_order_status").eqNullSafe(FACTORY)  # said of a number that had a VIN before
    behind = {
        "last_vin": nearest_vin_of_order(forwards, "starts_order"),
        # Read only where last_vin is set, and there the key has had the value that `carried` asks for.
        "was_reused": forwards.carried(F.when(F.col("vin").isNotNull(), False).when(is_reused, True)),
    }
    ends_without_vin = F.col("last_vin").isNull() | F.col("was_reused")
    ahead = {
        "next_vin": nearest_vin_of_order(backwards, "ends_order"),
        "is_latest_order": where_order_ends(F.col("ends_track")),
        "order_last_vin": F.nullif(where_order_ends(F.coalesce("last_vin", F.lit(""))), F.lit("")),
        "order_is_a_vehicle": where_order_ends(F.col("ends_track") & order.isNotNull() & ends_without_vin),
        "order_last_date": F.when(order.isNotNull() | F.col("ends_track"), where_order_ends(F.col("last_seen_date"))),
    }
    last_vin = F.when(~is_reused, F.col("last_vin"))
    own_key = F.when(F.col("is_latest_order"), order_key())
    starts_order = F.lag("ends_order", 1, True).over(forwards.window)
    linked = spells.withColumn("starts_order", starts_order).withColumns(behind).withColumns(ahead)
    return linked.withColumn("vehicle_key", F.coalesce("vin", "next_vin", last_vin, own_key))
