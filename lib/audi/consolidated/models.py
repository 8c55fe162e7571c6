from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.identity import IDENTITY, base_model_id, model_id
from audi.domain.names import with_model_names
from audi.domain.priority import first_stated, side_by_side
from audi.tables.columns import Field
from audi.tables.declaration import table

CARLINE_ONLY = ["model_catalog_id", "catalog_model_year", "trimline_id", "trimline_name", "carline_name", "base_msrp"]


@table(
    "consolidated",
    revision=2,
    job="models",
    inputs=["enriched.onegraph_models", "enriched.accessaudi_models"],
    is_merged=True,
    key="model_id",
    settings="source_priority",
    columns=[
        "model_id base_model_id model_year model_code trim_code",
        *CARLINE_ONLY,
        "model_name",
        Field("drive", "string", "AWD where the name of the model, or of its engine, says quattro."),
        Field("trim_source", "string", "carline where that feed stated the trim; portal where it is a guess."),
        "is_current trim_name model_label",
    ],
)
def models(carline_models: DataFrame, portal_models: DataFrame, *, settings: Settings) -> DataFrame:
    """One row per model year, model code and trim that either feed ever stated."""
    both = side_by_side(carline_models.where("is_verdict"), portal_models, IDENTITY)
    name = first_stated("model_name", settings.source_priority)
    says_quattro = F.lower(F.concat_ws(" ", name, "onegraph_engine_name")).contains("quattro")
    merged = both.withColumns(
        {
            "model_id": model_id(),
            "base_model_id": base_model_id(),
            "model_year": F.col("sales_model_year"),
            **{column: F.col(f"onegraph_{column}") for column in CARLINE_ONLY},
            "model_name": name,
            "drive": F.when(says_quattro, "AWD"),
            "trim_source": F.when(F.col("onegraph_is_verdict"), "carline").otherwise("portal"),
            "is_current": F.coalesce(F.col("onegraph_is_current") | F.col("accessaudi_is_current"), F.lit(False)),
        }
    )
    return with_model_names(merged)
