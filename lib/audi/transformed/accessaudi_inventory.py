from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi import codes
from audi.columns import MONEY, PROVENANCE, Field
from audi.payload import Group, parsed, rejected
from audi.settings import Settings
from audi.sightings import RANKING, STATED, with_kept_sightings
from audi.table import DAY, table


@table(
    "transformed",
    inputs=["raw.accessaudi_inventory"],
    upkeep="days",
    partition_by=DAY,
    settings="feeds.accessaudi_inventory",
    columns=[
        PROVENANCE,
        "stated_key",
        *STATED,
        Field("inventory_status", "int", "The number that the portal gives the status."),
        Field("inventory_sub_status", "int", "The number that the portal gives the sub-status."),
        *RANKING,
    ],
)
def accessaudi_inventory(raw: DataFrame, *, settings: Settings) -> DataFrame:
    """One row per order in a portal collection. The kept rows are the sightings."""
    feed = settings.feeds["accessaudi_inventory"]
    rows, row = parsed(raw, feed)
    order = Group(feed, "order")
    orders = rows.select("*", order.parse(row["blob"])).withColumns(
        {
            "vin": codes.valid_vin(codes.code(order["vin"])),
            "order_number": codes.code(order["order_number"]),
            "inventory_status": codes.integer(order["status"]),
        }
    )
    has_no_key = F.col("vin").isNull() & F.col("order_number").isNull()
    table_suffix = F.substr(F.substring_index("file_name", ".", 1), F.lit(len("inventory_") + 1))
    orders = orders.withColumns(
        {
            "position": F.lit(0),
            "reject_reason": rejected((has_no_key, "no readable order with a VIN or an order number")),
            "fetched_at": codes.fetched_at(row["fetch_date"]),
            "dealer_id": codes.dealer_id(table_suffix),
            "sales_model_year": F.coalesce(codes.integer(order["sales_year"]), codes.vin_year(F.col("vin"))),
            "model_code": codes.code(order["model_code"]),
            "option_codes": codes.code_set(order["option_codes"]),
            "exterior_color": codes.code(order["exterior_color"]),
            "interior_color": codes.code(order["interior_color"]),
            "msrp": codes.vehicle_price(order["msrp"]),
            "sale_order_type": codes.words(order["sale_order_type"]),
            "vehicle_order_status": codes.portal_status(F.col("inventory_status"), order["status_group"]),
            "inventory_sub_status": codes.integer(order["sub_status"]),
            "commission_number": F.lit(None).cast("string"),
            "catalog_trim_code": F.lit(None).cast("string"),
            "advertised_price": F.lit(None).cast(MONEY),
        }
    )
    return with_kept_sightings(orders.drop("document", "order"), is_inventory=F.lit(True))
