"""Advisory checks on the vehicles that are listed now. Those that left can no longer be put right at the source."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.domain.identity import AMBIGUOUS, LINE
from audi.domain.priority import side_by_side
from audi.domain.statuses import KNOWN_STATUSES
from audi.tables.declaration import check

VEHICLE = ["inventory_id", "vin", "order_number"]


@check("consolidated.inventory", "consolidated.models")
def vehicles_without_model(inventory: DataFrame, models: DataFrame) -> DataFrame:
    """Active vehicles with no model_id, or one that consolidated.models lacks."""
    unknown = _active(inventory).join(models, "model_id", "left_anti")
    return unknown.select(*VEHICLE, "model_year", "model_code", "trim_code")


@check("consolidated.inventory", "consolidated.dealers")
def vehicles_without_dealer(inventory: DataFrame, dealers: DataFrame) -> DataFrame:
    """Active vehicles with no dealer, or one that the directory never listed."""
    return _active(inventory).join(dealers, "dealer_id", "left_anti").select(*VEHICLE, "dealer_id")


@check("consolidated.inventory")
def ambiguous_tokens(inventory: DataFrame) -> DataFrame:
    """Active vehicles that fell to the default trim because several trims of their line spell their token."""
    return _active(inventory).where(F.col("trim_rule") == AMBIGUOUS).select(*VEHICLE, "model_year", "model_code")


@check("consolidated.inventory")
def unknown_statuses(inventory: DataFrame) -> DataFrame:
    """Active vehicles with a status that is not one of the six known."""
    onegraph, portal = F.col("onegraph_status_code"), F.col("accessaudi_status_code")
    is_unknown = ~onegraph.isin(*KNOWN_STATUSES) | ~portal.isin(*KNOWN_STATUSES)
    return _active(inventory).where(is_unknown).select(*VEHICLE, onegraph, portal)


@check("enriched.onegraph_inventory", "enriched.accessaudi_inventory")
def feeds_disagree_on_model(onegraph: DataFrame, portal: DataFrame) -> DataFrame:
    """Vehicles that both sources still list, with a different year, model code or token."""
    compared = [*LINE, "token"]
    left, right = (
        views.where(F.col("missed_date").isNull()).select(
            "vehicle_key", *LINE, F.nullif("token", F.lit("")).alias("token")
        )
        for views in (onegraph, portal)
    )
    year, code, token = (F.col(f"onegraph_{name}") != F.col(f"accessaudi_{name}") for name in compared)
    return side_by_side(left, right, ["vehicle_key"]).where(year | code | token)


def _active(inventory: DataFrame) -> DataFrame:
    return inventory.where(F.col("listing_state") == "ACTIVE")
