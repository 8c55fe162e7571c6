"""A diff counted by kind of change, in one pass, with a few rows of each kind."""

from itertools import groupby
from typing import Any

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from audi.engine.arrow import records

KIND = ["table_name", "change", "column_name", "states", "note"]
EXAMPLE = ["key", "former_key", "vehicle", "name", "before", "after"]


def summarize(changes: DataFrame, examples: int) -> list[dict[str, Any]]:
    """Each step between listing states is a kind of its own, since those steps are what moves the sales figures."""
    states = F.when(F.col("column_name") == "listing_state", F.concat_ws(" to ", "before", "after"))
    alike = Window.partitionBy(*KIND)
    ranked = changes.withColumn("states", states).withColumns(
        {"count": F.count("*").over(alike), "place": F.row_number().over(alike.orderBy("vehicle", "key", "former_key"))}
    )
    rows = records(ranked.where(F.col("place") <= max(examples, 1)))
    rows.sort(key=lambda row: (row["table_name"], bool(row["column_name"]), [row[n] or "" for n in KIND], row["place"]))
    return [
        kind | {"examples": [{name: row[name] for name in EXAMPLE} for row in firsts][:examples]}
        for kind, firsts in groupby(rows, lambda row: {name: row[name] for name in (*KIND, "count")})
    ]
