from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.tables.columns import Field
from audi.tables.declaration import table


@table(
    "days_to_lot",
    inputs=["enriched.stays"],
    key="model_id status_code",
    columns=[
        "model_id status_code observations",
        Field("median_days", "double", "The exact median of the days from the first day in the status to arrival."),
        Field("mean_days", "double", "The mean of those days."),
    ],
)
def status_codes(stays: DataFrame) -> DataFrame:
    """One row per model and status on the way to the lot, with the days that arrived vehicles took from there."""
    return (
        stays.where(F.col("lag").isNotNull() & F.col("model_id").isNotNull())
        .groupBy("model_id", "status_code")
        .agg(
            F.count("*").alias("observations"),
            F.median(F.col("lag").cast("double")).alias("median_days"),
            F.avg("lag").alias("mean_days"),
        )
    )
