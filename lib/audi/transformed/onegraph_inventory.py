from decimal import Decimal

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.identity import token
from audi.domain.sightings import RANKING, STATED, with_kept_sightings
from audi.domain.statuses import ONEGRAPH_STATUSES
from audi.landing import values
from audi.landing.decoder import Records
from audi.landing.file_names import dealer_of_search
from audi.landing.nodes import Nodes
from audi.tables.columns import PROVENANCE, Field
from audi.tables.declaration import DAY, table
from audi.transformed.decode import decode, start_of_day
from audi.transformed.vehicle_fields import read_vehicle_fields

PRICE_COLUMNS = {"LIST": "msrp", "SALE": "advertised_price"}


@table(
    "transformed",
    inputs=["raw.onegraph_inventory"],
    upkeep="by day",
    partition_by=DAY,
    settings="feeds.onegraph_inventory",
    columns=[
        PROVENANCE,
        Field("file_dealer_id", "string", "The dealer that the file is named after, as in dealer_<id>."),
        Field("starts_search", "boolean", "The page is at offset 0, or holds no result."),
        Field("search_total", "int", "The number of cars that a page at offset 0 promised."),
        Field("stated_vin", "string", "The VIN as stated, valid or not; empty if missing. Null if there is no car."),
        "stated_key",
        *STATED,
        "model_version catalog_model_year",
        *RANKING,
        "content_id",
    ],
)
def onegraph_inventory(raw: DataFrame, *, settings: Settings) -> DataFrame:
    """One row per car on a stock search page, and one for a page with no car. The kept rows are the sightings."""
    paths = settings.feeds["onegraph_inventory"].fields
    ddl = f"{onegraph_inventory.ddl}, extensions array<string>"
    cars = decode(raw, paths, ddl, _read_pages, Records("cars", "cars", _read_cars))
    spelled = F.when(F.col("model_code").isNotNull(), token(F.col("extensions")))
    return with_kept_sightings(cars.withColumns({"catalog_trim_code": spelled, "fetched_at": start_of_day()}))


def _read_pages(pages: Nodes) -> Nodes:
    totals, offsets = pages.read("search_total", values.integer, "result_number"), pages.read("offset", values.integer)
    has_no_result = [
        total is None and offset is None and lacks_cars
        for total, offset, lacks_cars in zip(totals, offsets, pages.lack_list("cars"), strict=True)
    ]
    pages.reject("no stock search result in the answer", has_no_result)
    pages.columns["starts_search"] = [offset == 0 or no for offset, no in zip(offsets, has_no_result, strict=True)]
    pages.columns["search_total"] = [n if offset == 0 else None for n, offset in zip(totals, offsets, strict=True)]
    pages.columns["file_dealer_id"] = list(map(dealer_of_search, pages.columns["file_name"]))
    return pages


def _read_cars(cars: Nodes) -> None:
    _read_keys(cars)
    read_vehicle_fields(cars)
    _read_prices(cars)
    cars.read("vehicle_order_status", _status, "status")
    cars.read("model_version", values.integer, "version")
    cars.read("catalog_model_year", values.integer, "year")
    cars.read("model_code", values.code, "code")
    cars.read_lists("extensions", values.code)


def _read_keys(cars: Nodes) -> None:
    """A used car is no inventory, and a new one needs a valid VIN. Both still count towards their search."""
    stated = cars.read("stated_vin", values.code, "vin")
    dealers, numbers = cars.read("dealer_id", values.dealer_id), cars.read("commission_number", values.code)
    is_used = [bool(kind and kind.startswith("U")) for kind in cars.read("car_type", values.code)]
    vins = [text if text and values.is_valid_vin(text) else None for text in stated]
    for row, vin in enumerate(vins):
        if vin is None and not is_used[row]:
            cars.reasons.setdefault(row, f"no valid VIN: '{stated[row] or ''}'")
        if stated[row] is None and (dealers[row] or numbers[row]):
            stated[row] = ""
    cars.columns["vin"] = vins
    cars.columns["stated_key"] = [None if used else vin for vin, used in zip(vins, is_used, strict=True)]


def _read_prices(cars: Nodes) -> None:
    """Each price is chosen by its type, never by its position. Of several, the highest counts."""
    prices, owners = cars.children("prices")
    kinds, amounts = prices.read("type", values.code), prices.read("value", values.vehicle_price)
    found: dict[str, list[Decimal | None]] = {column: [None] * len(cars) for column in PRICE_COLUMNS.values()}
    for car, kind, amount in zip(owners, kinds, amounts, strict=True):
        if amount and (column := PRICE_COLUMNS.get(kind)) and amount > (found[column][car] or 0):
            found[column][car] = amount
    for at, lost in prices.dropped.items():
        if column := "prices" if "type" in lost else PRICE_COLUMNS.get(kinds[at]):
            cars.drop(column, [owners[at]])

    for car, (msrp, asked) in enumerate(zip(found["msrp"], found["advertised_price"], strict=True)):
        if msrp and asked and (2 * asked < msrp or asked > 2 * msrp):  # dealers put payments and deposits there
            found["advertised_price"][car] = None
            cars.drop("advertised_price", [car])
    cars.columns |= found


def _status(stated: object) -> str | None:
    return ONEGRAPH_STATUSES.get(values.code(stated) or "") or values.status(stated)
