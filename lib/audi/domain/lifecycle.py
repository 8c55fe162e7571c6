"""A vehicle's life from top to bottom: it is seen, arrives, is missed, is gone, and so has sold.

The first three steps follow one source's spells, and make its view. The others have both views side by side.

    OneGraph    days 1-9 PORT    days 10-30 DEALER_STOCK    day 31 an outage    day 32 a look without the car
                                 arrived on day 10                              missed on day 32
    SOLD between day 31 and day 32, after 21 days on the lot
"""

from datetime import date

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.identity import LINE
from audi.domain.priority import first_stated
from audi.domain.rows import days_since
from audi.domain.sightings import SOURCES
from audi.domain.statuses import DEALER_STOCK, PROGRESS
from audi.domain.vehicles import dealer_or_none
from audi.tables.declaration import DAY

BEFORE_THE_LOT = PROGRESS[: PROGRESS.index(DEALER_STOCK)]
LAST_LEG = BEFORE_THE_LOT[-1]

# What the views of one mass exit have in common.
WHEN = ["last_seen_date", "missed_date"]
BY_DEALER, BY_LINE = ["dealer_id"], list(LINE)
GROUPINGS = {"onegraph": (BY_DEALER, BY_LINE), "accessaudi": (BY_DEALER,)}


def with_arrival(spells: DataFrame) -> DataFrame:
    """Give each of one source's spells the day that it first saw the vehicle, saw it on a lot, and saw it arrive."""

    def first_day(condition: Column) -> Column:
        return F.min(F.when(condition, F.col("first_seen_date"))).over(Window.partitionBy("bucket", "vehicle_key"))

    is_on_a_lot = F.col("vehicle_order_status") == DEALER_STOCK
    # A source whose coverage opens on the lot saw its own start, not an arrival.
    was_watched = first_day(~is_on_a_lot) < first_day(is_on_a_lot)
    return spells.withColumns(
        {
            "first_seen_date": first_day(F.lit(True)),
            "first_stock_date": first_day(is_on_a_lot),
            "arrival_date": F.when(was_watched, first_day(is_on_a_lot)),
        }
    )


def with_missed_date(views: DataFrame, looks: DataFrame) -> DataFrame:
    """Add `missed_date`: the first look by a view's source at its dealer, after its last sighting."""
    # Each look is spelled out for the days since the one before, so that a view meets one row and not a year of them.
    begun = looks.withColumn("first_date", F.min(DAY).over(Window.partitionBy("source"))).where("is_look")
    since = F.coalesce(F.lag(DAY).over(Window.partitionBy("source", "dealer_id").orderBy(DAY)), "first_date")
    waits = begun.withColumn("days", F.datediff(DAY, since)).where(F.col("days") > 0)
    next_looks = waits.withColumn("wait", F.explode(F.sequence(F.lit(1), "days"))).select(
        "source",
        dealer_or_none().alias("dealer"),
        F.date_sub(DAY, F.col("wait")).alias("last_seen_date"),
        F.col(DAY).alias("missed_date"),
    )
    keyed = views.withColumn("dealer", dealer_or_none())
    return keyed.join(F.broadcast(next_looks), ["source", "dealer", "last_seen_date"], "left")


def with_is_gone(views: DataFrame, exits: DataFrame, source: str) -> DataFrame:
    """Add `is_gone` to a source's views: a look missed the vehicle, and it did not leave in a mass exit."""
    views = views.withColumn("is_gone", F.col("missed_date").isNotNull())
    for group in GROUPINGS[source]:
        groups = exits.where(F.col("source") == source).select(*group, *WHEN, F.lit(True).alias("is_spared"))
        views = views.join(F.broadcast(groups), [*group, *WHEN], "left")
        views = views.withColumn("is_gone", F.col("is_gone") & F.col("is_spared").isNull()).drop("is_spared")
    return views


def arrival_date(settings: Settings) -> Column:
    """The earlier arrival. A source that only met the vehicle well after it was on a lot watched a dealer trade."""

    def arrival(source: str, other: str) -> Column:
        came_late = F.datediff(f"{source}_first_seen_date", f"{other}_first_stock_date") > settings.stale_after_days
        return F.when(~came_late.eqNullSafe(True), F.col(f"{source}_arrival_date"))

    return F.least(arrival("onegraph", "accessaudi"), arrival("accessaudi", "onegraph"))


def listing_state(as_of: date, settings: Settings) -> Column:
    """The first of five states that holds. Only ACTIVE and DELISTED end by the mere passing of days."""

    def still_lists_it(source: str) -> Column:
        is_recent = days_since(f"{source}_last_seen_date", as_of) <= settings.snapshot_lookback_days
        return ~F.col(f"{source}_is_stale") & ~F.col(f"{source}_is_gone") & is_recent

    days_unseen = days_since("last_seen_date", as_of)
    is_within_grace = days_unseen <= settings.sold_grace_days
    has_left = _saw_it_leave("onegraph") | _saw_it_leave("accessaudi")
    never_on_a_lot = first_stated("first_stock_date", SOURCES).isNull()
    vin_was_replaced = never_on_a_lot & (F.col("accessaudi_order_last_vin") != F.col("vin"))
    was_on_its_way = never_on_a_lot & F.col("status_code").isin(*BEFORE_THE_LOT)
    was_handed_over = ((F.col("status_code") == LAST_LEG) | has_a_buyer()) & (days_unseen > settings.transit_grace_days)
    return (
        F.when(is_within_grace | still_lists_it("onegraph") | still_lists_it("accessaudi"), "ACTIVE")
        .when(has_left & (F.col("vin").isNull() | vin_was_replaced), "CANCELLED")
        .when(has_left & was_on_its_way & ~was_handed_over.eqNullSafe(True), "DELISTED")
        .when(has_left, "SOLD")
        .otherwise("UNTRACKED")
    )


def has_a_buyer() -> Column:
    return F.upper(F.trim("sale_order_type")).startswith("SOLD")


def with_sold_dates(vehicles: DataFrame) -> DataFrame:
    """A sale lies between the day after the last sighting and the first look that missed the vehicle."""
    is_sold = F.col("listing_state") == "SOLD"
    earliest = F.when(is_sold, F.date_add("last_seen_date", 1))
    first_missed = F.least(*(F.when(_saw_it_leave(source), F.col(f"{source}_missed_date")) for source in SOURCES))
    return vehicles.withColumns(
        {
            "missed_date": first_missed,
            "inferred_sold_date": earliest,
            "latest_sold_date": F.when(is_sold, first_missed),
            "days_on_lot": F.datediff(earliest, "arrival_date"),
        }
    )


def _saw_it_leave(source: str) -> Column:
    """The view is gone, and no other has seen the vehicle later."""
    return F.col(f"{source}_is_gone") & (F.col(f"{source}_last_seen_date") == F.col("last_seen_date"))
