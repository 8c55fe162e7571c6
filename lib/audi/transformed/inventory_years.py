from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.domain.rows import first_rows
from audi.tables.columns import Field
from audi.tables.declaration import DAY, table

DATED_ID = [DAY, "model_code", "model_version", "catalog_model_year"]


@table(
    "transformed",
    inputs=["transformed.onegraph_inventory"],
    upkeep="days",
    columns=[*DATED_ID, Field("inventory_year", "int", "The most common sales year; on a tie, the later.")],
)
def inventory_years(cars: DataFrame) -> DataFrame:
    """One row per day and catalog id, extensions aside: the year its cars are sold as. It dates undated models."""
    counts = cars.where("is_kept").groupBy(*DATED_ID, F.col("sales_model_year").alias("inventory_year")).count()
    return first_rows(counts.dropna(), DATED_ID, F.desc("count"), F.desc("inventory_year"))
