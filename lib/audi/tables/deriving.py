"""The same declarations, evaluated in memory. Nothing is written."""

from collections.abc import Mapping
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from audi.engine.arrow import frame, held
from audi.tables import registry


class Derived:
    """Any table, computed on demand from the tables given. A raw table that is not given is empty."""

    def __init__(self, spark: SparkSession, given: Mapping[str, DataFrame], **context: Any) -> None:
        self._spark, self._known, self.context = spark, dict(given), context

    def __getitem__(self, name: str) -> DataFrame:
        if name not in self._known:
            table = registry.tables()[name]
            if table.inputs:
                rows = table(*(self[source] for source in table.inputs), **self.context)
                # Unbroken plans would repeat each input once per reader.
                self._known[name] = held(rows)
            else:
                self._known[name] = frame(self._spark, table.ddl, [])
        return self._known[name]
