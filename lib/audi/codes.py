"""Cleaning of the values that feeds state: codes, numbers, VINs and statuses."""

from pyspark.sql import Column
from pyspark.sql import functions as F

from audi.columns import MONEY

FACTORY, DEALER_STOCK = "FACTORY", "DEALER_STOCK"
PROGRESS = (FACTORY, "IN_TRANSIT_FROM_FACTORY", "PORT", "IN_TRANSIT_TO_DEALER", DEALER_STOCK)
KNOWN_STATUSES = (*PROGRESS, "CENTER_STOCK")
ONEGRAPH_STATUSES = {
    "INTRANSIT FROM FACTORY": "IN_TRANSIT_FROM_FACTORY",
    "PORT STOCK": "PORT",
    "INTRANSIT INLAND": "IN_TRANSIT_TO_DEALER",
    "DEALER STOCK": DEALER_STOCK,
}
PORTAL_STATUSES = {
    10: FACTORY,
    15: FACTORY,
    20: "IN_TRANSIT_FROM_FACTORY",
    30: "PORT",
    35: "IN_TRANSIT_TO_DEALER",
    50: DEALER_STOCK,
}
SEPARATOR = "\x1f"  # joins a set of codes into one text, which engines group and compare faster than a list
VIN_YEAR_LETTERS = "ABCDEFGHJKLMNPRSTVWXY123456789"


def code(value: Column) -> Column:
    return F.nullif(F.upper(F.btrim(value, F.lit(" \t\r\n"))), F.lit(""))


def codes(values: Column) -> Column:
    return F.array_compact(F.transform(values, code))


def code_set(values: Column) -> Column:
    """Sorted and distinct. An empty list says nothing, so it is null."""
    cleaned = F.sort_array(F.array_distinct(codes(values)))
    return F.get(F.filter(F.array(cleaned), lambda found: F.size(found) > 0), 0)  # `when` would clean them twice


def words(value: Column) -> Column:
    return F.when(F.trim(value) != "", value)


def money(value: Column) -> Column:
    return value.try_cast(MONEY)


def integer(value: Column) -> Column:
    return money(value).try_cast("int")  # by way of a decimal, so that "2027.0" is a year


def vehicle_price(value: Column) -> Column:
    return F.when(money(value) > 0, money(value))


def dealer_id(value: Column) -> Column:
    return F.right(code(value), F.lit(5))


def fetched_at(value: Column) -> Column:
    return F.coalesce(value.try_cast("timestamp"), F.col("snapshot_date").cast("timestamp"))


def valid_vin(stated: Column) -> Column:
    return F.when(stated.rlike(r"^[A-HJ-NPR-Z0-9]{17}\z"), stated)


def vin_year(vin: Column) -> Column:
    """Position 10 repeats every 30 years. A letter in position 7 marks the cycle that began in 2010."""
    place = F.nullif(F.position(F.substring(vin, 10, 1), F.lit(VIN_YEAR_LETTERS)), F.lit(0))
    return place + F.when(F.substring(vin, 7, 1) >= "A", 2009).otherwise(1979)


def onegraph_status(text: Column) -> Column:
    return F.coalesce(_lookup(code(text), ONEGRAPH_STATUSES), _as_status(text))


def portal_status(number: Column, group: Column) -> Column:
    return F.coalesce(_lookup(number, PORTAL_STATUSES), _as_status(group))


def progress(status: Column) -> Column:
    """How far along a status is. One that is not a step of the journey ranks below all."""
    return F.coalesce(_lookup(status, {step: rank for rank, step in enumerate(PROGRESS, 1)}), F.lit(0))


def _as_status(text: Column) -> Column:
    return F.regexp_replace(code(text), "[^A-Z0-9]+", "_")


def _lookup(value: Column, table: dict[str, str] | dict[int, str] | dict[str, int]) -> Column:
    (key, result), *others = table.items()
    found = F.when(value == key, result)
    for key, result in others:
        found = found.when(value == key, result)
    return found
