"""A day derived afresh from the history that the lake now holds. Nothing is written."""

from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi import registry
from audi.audit.publish import Publish
from audi.days import past_day
from audi.delta import Lake
from audi.errors import AudiError
from audi.feeds import as_of_day
from audi.frames import records
from audi.pipeline.deriving import Derived
from audi.pipeline.recipe import Recipe
from audi.pipeline.revisions import table_hashes
from audi.table import DAY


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
    return Derived(lake.spark, history, as_of=last_snapshot, settings=recipe.settings, rules=recipe.rules)[table.name]


def _day_tables(name: str) -> set[str]:
    """The nearest tables upstream that keep history by day."""
    table = registry.tables()[name]
    return {name} if table.upkeep == "days" else {found for source in table.inputs for found in _day_tables(source)}
