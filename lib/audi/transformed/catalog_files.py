from pyspark.sql import DataFrame

from audi.tables.declaration import DAY, table

FILE = [DAY, "model_catalog_id"]


@table("transformed", inputs=["transformed.catalog_features"], upkeep="days", columns=FILE)
def catalog_files(features: DataFrame) -> DataFrame:
    """One row per day and catalog id with a feature. It spares a daily run the year of features."""
    return features.where("is_kept").select(*FILE).distinct()
