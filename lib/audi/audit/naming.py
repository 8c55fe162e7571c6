"""Names beside ids, for whatever a person reads."""

from functools import cached_property

import pyarrow as pa
from pyarrow import compute
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.domain.names import option_name, with_model_names
from audi.lake.publish import Publish

# For each column of ids: the column that names them, and any other that shows that they are named already.
NAMED_BY = {
    "model_id": ("model_label",),
    "dealer_id": ("dealer_name", "name"),
    "previous_dealer_id": ("previous_dealer_name",),
    "feature_id": ("feature_name", "name"),
    "feature_ids": ("feature_names",),
}


class Naming:
    """The names of one publish. Each table of them is read only if it is needed."""

    def __init__(self, publish: Publish) -> None:
        self._publish = publish

    def beside_ids(self, rows: pa.Table) -> pa.Table:
        """The same rows in the same order, with a column of names after each column of ids."""
        for column, names in NAMED_BY.items():
            if column in rows.column_names and not set(names) & set(rows.column_names):
                named = self.of(column, rows[column].combine_chunks())
                rows = rows.add_column(rows.column_names.index(column) + 1, names[0], named)
        return rows

    def of(self, column: str, ids: pa.Array) -> pa.Array:
        """The name of each id. Those of a list are joined by semicolons."""
        if pa.types.is_list(ids.type):
            names = compute.fill_null(self.of(column, ids.values), "?")
            return compute.binary_join(pa.ListArray.from_arrays(ids.offsets, names, mask=ids.is_null()), "; ")
        known = self._models if column == "model_id" else self._dealers if "dealer" in column else self._features
        places = compute.index_in(ids.cast(pa.string()), known["id"].cast(pa.string()))
        return known["name"].combine_chunks().cast(pa.string()).take(places)

    def one(self, column: str, value: str | None) -> str | None:
        name: str | None = self.of(column, pa.array([value], pa.string()))[0].as_py()
        return name

    @cached_property
    def _models(self) -> pa.Table:
        return _pairs(with_model_names(self._publish.read("consolidated.models")), "model_id", "model_label")

    @cached_property
    def _dealers(self) -> pa.Table:
        return _pairs(self._publish.read("consolidated.dealers"), "dealer_id", "name")

    @cached_property
    def _features(self) -> pa.Table:
        return _pairs(
            self._publish.read("consolidated.features").withColumn("name", option_name()), "feature_id", "name"
        )


def _pairs(rows: DataFrame, key: str, name: str) -> pa.Table:
    return rows.select(F.col(key).alias("id"), F.col(name).alias("name")).toArrow()
