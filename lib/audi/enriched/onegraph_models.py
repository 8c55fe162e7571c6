from datetime import date

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.identity import IDENTITY, LINE
from audi.domain.rows import first_rows_of_days, with_is_current
from audi.tables.columns import Field
from audi.tables.declaration import DAY, check, table
from audi.transformed.day_summary import DATED_ID, inventory_years


@table(
    "enriched",
    job="models",
    inputs=["transformed.onegraph_models", "transformed.day_summary"],
    settings="snapshot_lookback_days",
    columns=[
        "snapshot_date feed_position sales_model_year model_code trim_code",
        "model_catalog_id catalog_model_year catalog_trim_code carline_name trimline_id trimline_name",
        "model_name engine_name base_msrp is_current",
        Field("is_verdict", "boolean", "The latest row of the identity, which stands after the feed drops it."),
    ],
)
def onegraph_models(entries: DataFrame, summary: DataFrame, *, as_of: date, settings: Settings) -> DataFrame:
    """One row per model identity and day that the carline feed stated it."""
    entries = with_is_current(entries.where("is_kept"), as_of, settings.snapshot_lookback_days)
    dated = _with_sales_year(entries, summary).where(F.col("sales_model_year").isNotNull()).repartition(*LINE)

    # A leading entry is the default trim, unless it only leads because the trim below it was withdrawn.
    through_today = Window.partitionBy(*LINE, "catalog_trim_code").orderBy(DAY)
    last_spelled = F.max(F.when(~F.col("is_leading"), F.col(DAY))).over(through_today)
    keeps_token = ~F.col("is_leading") | (last_spelled < F.col(DAY))
    trimmed = dated.withColumn("trim_code", F.when(keeps_token, F.col("catalog_trim_code")).otherwise(""))

    newest_first = [F.desc_nulls_last("catalog_model_year"), F.desc_nulls_last("model_version"), F.asc("feed_position")]
    daily = first_rows_of_days(trimmed, IDENTITY, *newest_first)
    return daily.withColumn("is_verdict", F.col(DAY) == F.max(DAY).over(Window.partitionBy(*IDENTITY)))


@check("transformed.onegraph_models", "transformed.day_summary")
def undated_models(entries: DataFrame, summary: DataFrame, *, as_of: date, settings: Settings) -> DataFrame:
    """Current carline models that neither a name nor any inventory dates. They are not published."""
    current = with_is_current(entries.where("is_kept"), as_of, settings.snapshot_lookback_days).where("is_current")
    undated = _with_sales_year(current, summary).where(F.col("sales_model_year").isNull())
    return undated.select(DAY, "carline_name", "model_code", "model_catalog_id")


def _with_sales_year(entries: DataFrame, summary: DataFrame) -> DataFrame:
    with_inventory = entries.join(inventory_years(summary), DATED_ID, "left")
    return with_inventory.withColumn("sales_model_year", F.coalesce("carline_year", "inventory_year"))
