"""The vehicles of consolidated.inventory, as the analysts' tables speak of them."""

from pyspark.sql import Column
from pyspark.sql import functions as F

from audi.domain.sightings import SOURCES, order_key
from audi.domain.statuses import DEALER_STOCK


def vehicle_key() -> Column:
    return F.coalesce("vin", order_key()).alias("vehicle_key")


def is_active() -> Column:
    return F.col("listing_state") == "ACTIVE"


def is_listed() -> Column:
    """A vehicle that a look has missed stays ACTIVE through the grace, but it is no longer stock."""
    return is_active() & F.col("missed_date").isNull()


def is_on_lot() -> Column:
    return is_listed() & (F.col("status_code") == DEALER_STOCK)


def sale_window_days() -> Column:
    """The number of days on any of which a SOLD vehicle may have sold."""
    return F.datediff("latest_sold_date", "inferred_sold_date") + 1


def left_date() -> Column:
    """For a vehicle that is not listed: its first day away, taken as the middle of those on which it may have left."""
    days_unseen = F.coalesce(F.datediff("missed_date", "last_seen_date"), F.lit(1))
    return F.when(~is_listed(), F.date_add("last_seen_date", F.ceil(days_unseen / 2).cast("int")))


def delisted_date() -> Column:
    """The day after the last sighting of a DELISTED vehicle, as a sale is dated."""
    return F.when(F.col("listing_state") == "DELISTED", F.date_add("last_seen_date", 1))


def on_lot_since() -> Column:
    """The arrival date. Without one, the first sighting by a source that shows it in stock: it was there by then."""
    in_stock = (F.when(F.col(f"{s}_status_code") == DEALER_STOCK, F.col(f"{s}_first_seen_date")) for s in SOURCES)
    return F.coalesce("arrival_date", F.least(*in_stock))


def dealer_or_none() -> Column:
    """A key that also joins the looks at cars with no dealer."""
    return F.coalesce("dealer_id", F.lit(""))
