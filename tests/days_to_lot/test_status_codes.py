from chispa import assert_df_equality

from audi.days_to_lot.status_codes import status_codes
from audi.engine.arrow import frame
from audi.enriched.stays import stays
from audi.tables.registry import find_table
from payloads import day

# A vehicle's model, its arrival day, and the first day of each of its spells in either feed.
VEHICLES = {
    "A": ("even", 20, [("PORT", 19)]),
    "B": ("even", 20, [("PORT", 18), ("FACTORY", 1), ("DEALER_STOCK", 19), (None, 2)]),
    "C": ("even", 20, [("PORT", 17), ("CENTER_STOCK", 16), ("PORT", 15)]),  # a status counts once, from its first day
    "D": ("even", 20, [("PORT", 8)]),
    "E": ("odd", 30, [("PORT", 29)]),
    "F": ("odd", 30, [("PORT", 28)]),
    "G": ("odd", 30, [("PORT", 21)]),
    "H": ("odd", 30, [("PORT", 30), ("IN_TRANSIT_TO_DEALER", 35)]),  # not before its arrival
    "I": ("odd", None, [("PORT", 1)]),
    "J": (None, 30, [("PORT", 1)]),
}


def test_lags_run_from_the_first_day_in_a_status_on_the_way(spark):
    vehicles = [
        {"vin": vin, "model_id": model, "arrival_date": arrival and day(arrival)}
        for vin, (model, arrival, _) in VEHICLES.items()
    ]
    spells = [
        {"vehicle_key": vin, "vin": vin, "vehicle_order_status": status, "first_seen_date": day(first)}
        for vin, (*_, stated) in VEHICLES.items()
        for status, first in stated
    ]
    before_its_vin = {"vehicle_key": "A", "vehicle_order_status": "PORT", "first_seen_date": day(1)}
    given = (vehicles, [*spells, before_its_vin], [])
    inputs = (frame(spark, find_table(name).ddl, rows) for name, rows in zip(stays.inputs, given, strict=True))
    found = status_codes(stays(*inputs))
    expected = [("even", "PORT", 4, 3.5, 5.0), ("even", "CENTER_STOCK", 1, 4.0, 4.0), ("odd", "PORT", 3, 2.0, 4.0)]
    rows = [dict(zip(status_codes.columns, row, strict=True)) for row in expected]
    assert_df_equality(found, frame(spark, status_codes.ddl, rows), ignore_row_order=True, ignore_nullable=True)
