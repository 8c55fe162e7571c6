"""From the settings to the lake that they name."""

from pyspark.sql import SparkSession

from audi.config.settings import Settings
from audi.engine.engines import engine_named
from audi.errors import AudiError
from audi.lake.delta import Lake


def lake_of(settings: Settings, spark: SparkSession | None = None) -> Lake:
    """It fails now, before anything is written, if the engine cannot start."""
    if (settings.lake is None) == (settings.catalog is None):
        raise AudiError("name one lake: --lake DIR or --catalog NAME, or the setting of either name")
    place = settings.lake.expanduser().resolve() if settings.lake else str(settings.catalog)
    return Lake(engine_named(settings.engine, spark), place)
