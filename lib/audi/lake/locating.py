"""From the settings to the lake that they name."""

from itertools import accumulate, chain
from pathlib import Path

from pyspark.sql import SparkSession

from audi.config.settings import Settings
from audi.engine.engines import engine_named
from audi.engine.tuning import SMALL_BYTES
from audi.errors import AudiError
from audi.lake.delta import Lake


def lake_of(settings: Settings, spark: SparkSession | None = None) -> Lake:
    """It fails now, before anything is written, if the engine cannot start."""
    if (settings.lake is None) == (settings.catalog is None):
        raise AudiError("name one lake: --lake DIR or --catalog NAME, or the setting of either name")
    place = settings.lake.expanduser().resolve() if settings.lake else str(settings.catalog)
    return Lake(engine_named(settings.engine, spark, lambda: is_small(place, settings.landing)), place)


def is_small(lake: Path | str, landing: Path | None) -> bool:
    """By the files that have landed and those that raw holds. A catalog's size is not known."""
    if not isinstance(lake, Path):
        return False
    files = chain(lake.glob("raw/*/*=*/*"), landing.glob("*/*/*") if landing else [])
    try:
        return all(total <= SMALL_BYTES for total in accumulate(file.stat().st_size for file in files))
    except OSError:  # whatever needs that file will name it
        return False
