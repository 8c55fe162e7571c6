from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.engine.ordering import sorted_part
from audi.tables.columns import Field
from audi.tables.declaration import table

CANDIDATE_COLUMNS: list[str | Field] = [
    Field("inventory_id", "string", "The id of the vehicle; if synthetic, a hash of its dealer, model and codes."),
    "model_id dealer_id feature_ids model_year base_model_id",
    Field("msrp_bucket", "int", "The MSRP rounded down to msrp_bucket_size; if synthetic, repriced for its model."),
    Field("is_synthetic", "boolean", "True for a candidate made from the vehicles of the year before."),
]


@table(
    "output",
    inputs=["output.synthetic_candidates", "consolidated.inventory"],
    settings="msrp_bucket_size",
    key="inventory_id",
    columns=CANDIDATE_COLUMNS,
)
def candidates_output(synthetic: DataFrame, inventory: DataFrame, *, settings: Settings) -> DataFrame:
    """One row per synthetic candidate, and one per real vehicle that has a model and was not cancelled."""
    real = real_candidates(inventory, settings).select(synthetic.columns)
    return synthetic.unionByName(sorted_part(real, "model_id", F.xxhash64("feature_ids")))


def real_candidates(inventory: DataFrame, settings: Settings) -> DataFrame:
    vehicles = inventory.where(F.col("model_id").isNotNull() & (F.col("listing_state") != "CANCELLED"))
    return vehicles.withColumns({"msrp_bucket": msrp_bucket(F.col("msrp"), settings), "is_synthetic": F.lit(False)})


def msrp_bucket(price: Column, settings: Settings) -> Column:
    return (price - F.pmod(price, F.lit(settings.msrp_bucket_size))).try_cast("int")
