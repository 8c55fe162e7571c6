"""The same declarations, evaluated on demand. Nothing is written to a lake."""

from collections.abc import Mapping
from typing import Any

from pyspark.sql import DataFrame

from audi.engine.arrow import frame
from audi.engine.engines import Engine
from audi.tables import registry


class Derived:
    """Any table, computed on demand from the tables given. A raw table that is not given is empty."""

    def __init__(self, engine: Engine, given: Mapping[str, DataFrame], **context: Any) -> None:
        self._engine, self._known, self.context = engine, dict(given), context

    def __getitem__(self, name: str) -> DataFrame:
        if name not in self._known:
            table = registry.tables()[name]
            if table.inputs:
                rows = table(*(self[source] for source in table.inputs), **self.context)
                # Unbroken plans would repeat each input once per reader.
                self._known[name] = self._engine.computed_for_good(rows)
            else:
                self._known[name] = frame(self._engine.spark, table.ddl, [])
        return self._known[name]
