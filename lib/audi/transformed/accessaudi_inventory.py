from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.sightings import PORTAL_NUMBERS, RANKING, STATED, order_key, with_kept_sightings
from audi.domain.statuses import PORTAL_STATUSES
from audi.landing import values
from audi.landing.decoder import Records
from audi.landing.file_names import dealer_of_table
from audi.landing.nodes import Nodes, meanings
from audi.tables.columns import PROVENANCE
from audi.tables.declaration import DAY, table
from audi.transformed.decode import DAY_SECONDS, decode, fetched_at
from audi.transformed.vehicle_fields import read_vehicle_fields


@table(
    "transformed",
    inputs=["raw.accessaudi_inventory"],
    upkeep="by day",
    partition_by=DAY,
    settings="feeds.accessaudi_inventory",
    columns=[
        PROVENANCE,
        "stated_key",
        *STATED,
        *PORTAL_NUMBERS,
        *RANKING,
        "content_id",
    ],
)
def accessaudi_inventory(raw: DataFrame, *, settings: Settings) -> DataFrame:
    """One row per order in a portal collection. The kept rows are the sightings."""
    paths = settings.feeds["accessaudi_inventory"].fields
    orders = decode(raw, paths, accessaudi_inventory.ddl, _read_rows, Records("blob", "order", _read_orders))
    fetch_day = F.floor(F.unix_seconds("fetched_at") / DAY_SECONDS)  # a cast would follow the zone of the session
    is_replayed = F.abs(fetch_day - F.unix_date(DAY)) > 1
    replayed = F.when(is_replayed, "an old snapshot: fetch_date is more than a day from the folder's")
    orders = orders.withColumns(
        {"position": F.lit(0), "fetched_at": fetched_at(), "reject_reason": F.coalesce("reject_reason", replayed)}
    )
    key = F.when(F.col("reject_reason").isNull(), F.coalesce("vin", order_key()))
    return with_kept_sightings(orders.withColumn("stated_key", key))


def _read_rows(rows: Nodes) -> Nodes:
    rows.read("fetched_at", values.moment, "fetch_date")
    rows.columns["dealer_id"], _ = meanings(rows.columns["file_name"], dealer_of_table)
    return rows


def _read_orders(orders: Nodes) -> None:
    keys = zip(orders.read("vin", values.vin), orders.read("order_number", values.code), strict=True)
    orders.reject("no readable order with a VIN or an order number", (not any(key) for key in keys))
    read_vehicle_fields(orders)
    orders.read("model_code", values.code)
    orders.read("msrp", values.vehicle_price)
    orders.read("inventory_sub_status", values.integer, "sub_status")
    numbers, groups = (
        orders.read("inventory_status", values.integer, "status"),
        orders.read("status_group", values.status),
    )
    statuses = [PORTAL_STATUSES.get(number, group) for number, group in zip(numbers, groups, strict=True)]
    orders.columns["vehicle_order_status"] = statuses
