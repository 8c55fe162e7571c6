"""Portal products fanned out to trims. Features follow the models' fan-out, so the two cannot disagree."""

from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.identity import LINE
from audi.domain.rows import first_rows, only_days_of, with_is_current
from audi.tables.declaration import DAY, table


@table(
    "enriched",
    job="models",
    inputs=["transformed.accessaudi_models", "enriched.onegraph_models"],
    settings="snapshot_lookback_days",
    columns=["snapshot_date sales_model_year model_code trim_code model_name offered_trim_codes is_current"],
)
def accessaudi_models(products: DataFrame, carline_models: DataFrame, *, as_of: date, settings: Settings) -> DataFrame:
    """One row per trim of each line the portal ever listed: the carline feed's trims, else a guess from its options."""
    listed = with_is_current(products.where("is_kept"), as_of, settings.snapshot_lookback_days)
    verdicts = carline_models.where("is_verdict").groupBy(*LINE).agg(F.collect_list("trim_code").alias("trims"))
    guess = F.array_append("offered_trim_codes", "")
    latest = first_rows(listed, LINE, F.desc(DAY)).join(verdicts, list(LINE), "left")
    return latest.withColumn("trim_code", F.explode(F.coalesce("trims", guess)))


@table(
    "enriched",
    inputs=["transformed.accessaudi_features", "enriched.accessaudi_models"],
    columns=["snapshot_date sales_model_year model_code trim_code pr3_id name offered_trim_codes"],
)
def accessaudi_features(options: DataFrame, models: DataFrame) -> DataFrame:
    """One row per option of a line's latest portal product, on every trim of the line."""
    return only_days_of(options, models).join(models, [DAY, *LINE], "inner")
