from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.domain.identity import hashed_id
from audi.domain.vehicles import delisted_date
from audi.tables.columns import Field
from audi.tables.declaration import table


@table(
    "market",
    inputs=["consolidated.inventory"],
    key="flow_id",
    columns=[
        Field("flow_id", "string", "Hash of day, dealer and model, of which the last two can be null."),
        Field("flow_date", "date", "The day of the arrivals, sales and delistings."),
        "dealer_id model_id",
        Field("arrivals", "int", "Vehicles with that arrival date. A traded one counts for its latest dealer."),
        Field("sales", "int", "Vehicles with that inferred sold date. The last sold_grace_days days have none yet."),
        Field("undated_sales", "int", "Those of the sales with no arrival date, which no day's arrivals count."),
        Field("delistings", "int", "DELISTED vehicles last seen the day before. They are not among the sales."),
    ],
)
def daily_flow(inventory: DataFrame) -> DataFrame:
    """One row per day, dealer and model with an arrival, a sale or a delisting."""

    def count(condition: Column) -> Column:
        return F.count(F.when(condition, 1))

    days = F.posexplode(F.array("arrival_date", "inferred_sold_date", delisted_date())).alias("place", "flow_date")
    events = inventory.select("dealer_id", "model_id", "arrival_date", days).where(F.col("flow_date").isNotNull())
    is_arrival, is_sale, is_delisting = (F.col("place") == place for place in range(3))
    flows = events.groupBy("flow_date", "dealer_id", "model_id").agg(
        count(is_arrival).alias("arrivals"),
        count(is_sale).alias("sales"),
        count(is_sale & F.col("arrival_date").isNull()).alias("undated_sales"),
        count(is_delisting).alias("delistings"),
    )
    parts = (F.coalesce(name, F.lit("")) for name in ("dealer_id", "model_id"))
    return flows.withColumn("flow_id", hashed_id("flow", "flow_date", *parts))
