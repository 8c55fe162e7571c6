"""The statuses on the way to the lot, as each feed spells them, and their order."""

from pyspark.sql import Column
from pyspark.sql import functions as F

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


def is_in_transit(status: Column) -> Column:
    return ~status.isin(FACTORY, DEALER_STOCK)


def progress(status: Column) -> Column:
    """How far along a status is. One that is not a step of the journey ranks below all."""
    rank = F.when(status == PROGRESS[0], 1)
    for place, step in enumerate(PROGRESS[1:], 2):
        rank = rank.when(status == step, place)
    return rank.otherwise(0)
