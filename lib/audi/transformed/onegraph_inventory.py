from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi import codes
from audi.columns import PROVENANCE, Field
from audi.feeds import Feed
from audi.identity import token
from audi.payload import Group, parsed, rejected
from audi.settings import Settings
from audi.sightings import RANKING, STATED, with_kept_sightings
from audi.table import DAY, table


@table(
    "transformed",
    inputs=["raw.onegraph_inventory"],
    upkeep="days",
    partition_by=DAY,
    settings="feeds.onegraph_inventory",
    columns=[
        PROVENANCE,
        Field("starts_search", "boolean", "The page is at offset 0, or holds no result."),
        Field("search_total", "int", "The number of cars that a page at offset 0 promised."),
        Field("stated_vin", "string", "The VIN as stated, valid or not; empty if missing. Null if there is no car."),
        "stated_key",
        *STATED,
        "model_version catalog_model_year",
        *RANKING,
    ],
)
def onegraph_inventory(raw: DataFrame, *, settings: Settings) -> DataFrame:
    """One row per car on a stock search page, and one for a page with no car. The kept rows are the sightings."""
    feed = settings.feeds["onegraph_inventory"]
    pages, page = parsed(raw, feed)
    has_no_result = page["result_number"].isNull() & page["offset"].isNull() & page["cars"].isNull()
    is_first_page = codes.integer(page["offset"]).eqNullSafe(0)
    pages = pages.withColumns(
        {
            "reject_reason": rejected((has_no_result, "no stock search result in the answer")),
            "starts_search": is_first_page | has_no_result,
            "search_total": F.when(is_first_page, codes.integer(page["result_number"])),
        }
    )

    car = Group(feed, "cars")
    is_car = F.coalesce(car["vin"], car["dealer_id"], car["commission_number"]).isNotNull()
    cars = page.explode(pages, "cars").withColumns(
        {
            "stated_vin": F.when(is_car, F.coalesce(codes.code(car["vin"]), F.lit(""))),
            "is_used": codes.code(car["car_type"]).eqNullSafe("U"),
            "model_code": codes.code(car["code"]),
            "extensions": codes.codes(car["extensions"]),
        }
    )
    cars = cars.withColumn("vin", codes.valid_vin(F.col("stated_vin")))
    has_bad_vin = F.col("position").isNotNull() & F.col("vin").isNull() & ~F.col("is_used")
    cars = cars.withColumns(
        {
            "reject_reason": rejected(
                (has_bad_vin, F.concat_ws("", F.lit("no valid VIN: '"), "stated_vin", F.lit("'")))
            ),
            "order_number": F.lit(None).cast("string"),
            "commission_number": codes.code(car["commission_number"]),
            "dealer_id": codes.dealer_id(car["dealer_id"]),
            "sales_model_year": F.coalesce(codes.integer(car["sales_year"]), codes.vin_year(F.col("vin"))),
            "model_version": codes.integer(car["version"]),
            "catalog_model_year": codes.integer(car["year"]),
            "catalog_trim_code": F.when(F.col("model_code").isNotNull(), token(F.col("extensions"))),
            "option_codes": codes.code_set(car["option_codes"]),
            "exterior_color": codes.code(car["exterior_color"]),
            "interior_color": codes.code(car["interior_color"]),
            "msrp": _price_of_type(feed, car["prices"], "LIST"),
            "advertised_price": _price_of_type(feed, car["prices"], "SALE"),
            "sale_order_type": codes.words(car["sale_order_type"]),
            "vehicle_order_status": codes.onegraph_status(car["status"]),
            "fetched_at": F.col(DAY).cast("timestamp"),
        }
    )
    return with_kept_sightings(cars.drop("document", "cars"), is_inventory=~F.col("is_used"))


def _price_of_type(feed: Feed, prices: Column, kind: str) -> Column:
    def value_if_wanted(struct: Column) -> Column:
        price = Group(feed, "prices", struct)
        return F.when(F.upper(price["type"]) == kind, codes.vehicle_price(price["value"]))

    return F.array_max(F.transform(prices, value_if_wanted))
