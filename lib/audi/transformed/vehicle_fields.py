"""The fields that both inventory feeds state alike."""

from audi.landing import values
from audi.landing.nodes import Nodes


def read_vehicle_fields(vehicles: Nodes) -> None:
    """The column `vin` must be filled first: it dates a vehicle whose feed does not."""
    vehicles.read("exterior_color", values.code)
    vehicles.read("interior_color", values.code)
    vehicles.read("sale_order_type", values.words)

    years = zip(
        vehicles.read("sales_model_year", values.sales_year, "sales_year"), vehicles.columns["vin"], strict=True
    )
    vehicles.columns["sales_model_year"] = [year or values.vin_year(vin) for year, vin in years]

    # An empty list says nothing, so it is null.
    options = vehicles.read_lists("option_codes", values.code)
    vehicles.columns["option_codes"] = [sorted(set(filter(None, codes))) or None for codes in options]
