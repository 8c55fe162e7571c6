"""What both inventory feeds state of a vehicle, and the order in which their statements count."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.domain.statuses import progress
from audi.engine.windows import Along, bucketed
from audi.tables.declaration import DAY

SOURCES = ("onegraph", "accessaudi")
STATED = (
    "vin",
    "order_number",
    "commission_number",
    "dealer_id",
    "sales_model_year",
    "model_code",
    "catalog_trim_code",
    "option_codes",
    "exterior_color",
    "interior_color",
    "msrp",
    "advertised_price",
    "sale_order_type",
    "vehicle_order_status",
)
PORTAL_NUMBERS = ("inventory_status", "inventory_sub_status")
RANKING = ("fetched_at", "progress")  # what orders sightings, beside the day and what they state


def content_id(fields: Sequence[str] = STATED) -> Column:
    """A hash of all that a sighting states. It skips nulls, so it is also given a bit for each field that is none."""
    stated = sum((F.col(name).isNotNull().cast("int") * (1 << bit) for bit, name in enumerate(fields)), F.lit(0))
    return F.xxhash64(stated, *fields)


def sighting_order(day: str, *, reverse: bool = False) -> list[Column]:
    """From the earliest sighting to the latest. Nulls always lose, and no two of one source tie."""
    keys = [
        (F.col(day), True),
        (F.struct("fetched_at", "progress"), True),  # each sort key doubles the time that Sail takes to plan
        (F.col("dealer_id"), False),
        (F.col("order_number"), False),
        (F.col("vin"), True),
    ]
    if reverse:
        return [key.desc_nulls_last() if higher_wins else key.asc_nulls_last() for key, higher_wins in keys]
    return [key.asc_nulls_first() if higher_wins else key.desc_nulls_first() for key, higher_wins in keys]


def with_kept_sightings(records: DataFrame) -> DataFrame:
    """Add `progress`, `content_id`, and `is_kept` for the day's latest record of each `stated_key`."""
    keyed = records.withColumns(
        {
            "progress": progress(F.col("vehicle_order_status")),
            "content_id": content_id(),
        }
    )
    order = [
        *sighting_order(DAY, reverse=True)[1:],
        F.desc("content_id"),
        F.struct("file_name", "line_number", "position"),
    ]
    is_latest = Along("stated_key", *order, within=[DAY]).is_first()
    by_day = bucketed(keyed, "stated_key").repartition(DAY)  # one shuffle serves the window, and gives one file a day
    return by_day.withColumn("is_kept", F.col("stated_key").isNotNull() & is_latest)


def order_key() -> Column:
    """An order number, marked so that it cannot be taken for a VIN."""
    return F.concat(F.lit("#"), F.col("order_number"))


def kept_sightings(onegraph: DataFrame, portal: DataFrame) -> DataFrame:
    """Both feeds' sightings, with their `source`, and the listings at other dealers that lost to each."""
    no_numbers = {name: F.lit(None).cast("int") for name in PORTAL_NUMBERS}
    onegraph_rows, portal_rows = (
        _with_other_listings(rows).select(
            F.lit(source).alias("source"), DAY, *STATED, *PORTAL_NUMBERS, "other_listings", *RANKING
        )
        for source, rows in zip(SOURCES, (onegraph.withColumns(no_numbers), portal), strict=True)
    )
    return onegraph_rows.unionByName(portal_rows)


def _with_other_listings(records: DataFrame) -> DataFrame:
    has_lost = ~F.col("is_kept") & F.col("stated_key").isNotNull() & F.col("reject_reason").isNull()
    listings = F.array_sort(F.collect_set(F.struct("dealer_id", "advertised_price")))
    lost = records.where(has_lost).groupBy(DAY, "stated_key").agg(listings.alias("lost"))
    beside = records.where("is_kept").join(F.broadcast(lost), [DAY, "stated_key"], "left")
    elsewhere = F.filter("lost", lambda listing: listing["dealer_id"] != F.col("dealer_id"))
    return beside.withColumn("other_listings", F.when(F.size(elsewhere) > 0, elsewhere))
