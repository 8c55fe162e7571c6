"""A day derived afresh from the history that the lake now holds. Nothing is written."""

from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.config.days import past_day
from audi.config.feeds import as_of_day
from audi.engine.arrow import records
from audi.errors import AudiError
from audi.lake.delta import Lake
from audi.lake.publish import Publish
from audi.lake.recipe import Recipe
from audi.tables import registry
from audi.tables.declaration import DAY
from audi.tables.deriving import Derived
from audi.tables.hashes import table_hashes


def recompute(lake: Lake, name: str, as_of: date | str) -> DataFrame:
    """A table as a run on that day would have built it, with the settings and rules of the run that covered it."""
    table, day = registry.find_table(name), past_day(as_of)
    latest = Publish.find(lake)
    if day > latest.run.as_of:
        raise AudiError(f"{day} is after the last publish, which is {latest}")
    sources, hashes = _day_tables(table.name), table_hashes(latest.recipe.settings)
    if any(latest.run.table_hashes.get(source) != hashes[source] for source in sources):
        raise AudiError(f"{lake.place}: its tables are of an earlier revision; `audi run` rebuilds them")
    loaded = records(latest.read("ops.feed_days").where(F.col(DAY) <= day).select("feed", DAY))
    if not loaded:
        raise AudiError(f"{lake.place}: holds no snapshot up to {day}")
    last_snapshot = as_of_day((row["feed"], row[DAY]) for row in loaded)  # a run is as of this, not of the calendar
    covering = min((run for run in reversed(latest.ledger.publishes) if run.as_of >= day), key=lambda run: run.as_of)
    recipe = Recipe.of_run(covering)
    history = {name: latest.read(name).where(F.col(DAY) <= day) for name in sources}
    return Derived(lake.engine, history, **recipe.context(last_snapshot))[table.name]


def _day_tables(name: str) -> set[str]:
    """The nearest tables upstream that keep history by day."""
    table = registry.tables()[name]
    return {name} if table.upkeep == "by day" else {found for source in table.inputs for found in _day_tables(source)}
