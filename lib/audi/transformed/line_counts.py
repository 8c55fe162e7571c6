from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.domain.identity import LINE
from audi.tables.declaration import DAY, table


@table("transformed", inputs=["transformed.onegraph_inventory"], upkeep="days", columns=[DAY, *LINE, "sightings"])
def line_counts(cars: DataFrame) -> DataFrame:
    """One row per day and model line that OneGraph listed. A line's exits are measured against it."""
    sightings = cars.where("is_kept").select(DAY, *LINE).dropna()
    return sightings.groupBy(DAY, *LINE).agg(F.count("*").alias("sightings"))
