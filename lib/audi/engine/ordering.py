"""The order of rows in a file. It changes no result, but like rows that lie together take far less room."""

from pyspark.sql import Column, DataFrame


def sorted_part(rows: DataFrame, *order: str | Column) -> DataFrame:
    """For one side of a union. Sail drops a sort there unless an offset follows, and Spark drops an offset of 0."""
    return rows.orderBy(*order).offset(0)
