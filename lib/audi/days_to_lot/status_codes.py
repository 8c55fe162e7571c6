from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.domain.statuses import DEALER_STOCK, FACTORY
from audi.tables.columns import Field
from audi.tables.declaration import table


@table(
    "days_to_lot",
    inputs=["consolidated.inventory", "enriched.spells"],
    key="model_id status_code",
    columns=[
        "model_id status_code observations",
        Field("median_days", "double", "The exact median of the days from the first day in the status to arrival."),
        Field("mean_days", "double", "The mean of those days."),
    ],
)
def status_codes(inventory: DataFrame, spells: DataFrame) -> DataFrame:
    """One row per model and status on the way to the lot, with the days that arrived vehicles took from there."""
    on_the_way = spells.where(F.col("vin").isNotNull() & ~F.col("vehicle_order_status").isin(FACTORY, DEALER_STOCK))
    entered = on_the_way.groupBy("vin", F.col("vehicle_order_status").alias("status_code")).agg(
        F.min("first_seen_date").alias("entered_date")
    )
    arrived = inventory.select("vin", "model_id", "arrival_date").dropna()
    lags = arrived.join(entered, "vin", "inner").withColumn("lag", F.datediff("arrival_date", "entered_date"))
    return (
        lags.where(F.col("lag") > 0)
        .groupBy("model_id", "status_code")
        .agg(
            F.count("*").alias("observations"),
            F.median(F.col("lag").cast("double")).alias("median_days"),
            F.avg("lag").alias("mean_days"),
        )
    )
