"""Each source's view of each vehicle."""

from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.domain.identity import token, with_trim
from audi.domain.rows import SEPARATOR
from audi.domain.sightings import STATED, sighting_order
from audi.domain.statuses import DEALER_STOCK
from audi.engine.windows import Along, bucketed
from audi.enriched.spells import revised
from audi.ops.looks import with_missed_date
from audi.tables.columns import Field
from audi.tables.declaration import table

ORDER = ["order_number", "order_start_date"]
INPUTS = ["enriched.spells", "ops.looks", "consolidated.models"]
COLUMNS: list[str | Field] = [
    "vehicle_key",
    *STATED,
    Field("option_trim_code", "string", "The token among the option codes."),
    Field("token", "string", "The catalog token if it is not empty, else the option token."),
    "trim_code first_seen_date last_seen_date",
    Field("first_stock_date", "date", "The first day the source showed the vehicle at DEALER_STOCK."),
    "arrival_date missed_date",
]


@table("enriched", inputs=INPUTS, upkeep="revised", columns=COLUMNS)
def onegraph_inventory(
    spells: DataFrame, looks: DataFrame, models: DataFrame, *, earlier: DataFrame | None = None, since: date = date.min
) -> DataFrame:
    """One row per vehicle that OneGraph ever listed, with the latest value it stated for each field."""
    spells = spells.where(F.col("source") == "onegraph")
    views = revised(lambda some: _stated(some).drop("order_start_date"), spells, earlier, since)
    return _placed(views, "onegraph", looks, models)


@table("enriched", inputs=INPUTS, upkeep="revised", columns=[*COLUMNS, "order_start_date order_last_vin"])
def accessaudi_inventory(
    spells: DataFrame, looks: DataFrame, models: DataFrame, *, earlier: DataFrame | None = None, since: date = date.min
) -> DataFrame:
    """One row per vehicle that the portal ever listed, with the latest value it stated for each field."""
    spells = spells.where(F.col("source") == "accessaudi")
    views = _placed(revised(_stated, spells, earlier, since), "accessaudi", looks, models)
    return views.join(_last_vins(spells.where(F.col("shelved_month").isNull())), ORDER, "left")


def _stated(spells: DataFrame) -> DataFrame:
    """What one source's spells alone say of each vehicle."""
    return _latest_values(spells.where(F.col("shelved_month").isNull())).join(_dates(spells), "vehicle_key", "inner")


def _placed(views: DataFrame, source: str, looks: DataFrame, models: DataFrame) -> DataFrame:
    """Add what can change with no sighting: whether the source has looked since, and the trim."""
    views = with_missed_date(views, looks.where(F.col("source") == source))
    views = views.withColumn("option_trim_code", token(F.col("option_codes")))
    return with_trim(views, models, F.coalesce(F.nullif("catalog_trim_code", F.lit("")), "option_trim_code"))


def _latest_values(spells: DataFrame) -> DataFrame:
    ranked = _ranked(spells, "vehicle_key").withColumn("option_codes", F.array_join("option_codes", SEPARATOR))
    remembered = [name for name in (*STATED, "order_start_date") if name != "advertised_price"]
    latest = ranked.groupBy("vehicle_key").agg(
        F.max("last_seen_date").alias("last_seen_date"),
        F.max_by("advertised_price", "rank").alias("advertised_price"),  # a price that was taken down is gone
        *(F.max_by(name, F.when(F.col(name).isNotNull(), F.col("rank"))).alias(name) for name in remembered),
    )
    return latest.withColumn("option_codes", F.split("option_codes", SEPARATOR))


def _last_vins(spells: DataFrame) -> DataFrame:
    ranked = _ranked(spells.where(F.col("order_number").isNotNull() & F.col("vin").isNotNull()), "order_number")
    return ranked.groupBy(*ORDER).agg(F.max_by("vin", "rank").alias("order_last_vin"))


def _ranked(spells: DataFrame, key: str) -> DataFrame:
    return bucketed(spells, key).withColumn("rank", Along(key, *sighting_order("last_seen_date")).rank())


def _dates(spells: DataFrame) -> DataFrame:
    day, is_stock = F.col("first_seen_date"), F.col("vehicle_order_status") == DEALER_STOCK
    firsts = spells.groupBy("vehicle_key").agg(
        F.min(day).alias("first_seen_date"),
        F.min(F.when(is_stock, day)).alias("first_stock_date"),
        F.min(F.when(~is_stock, day)).alias("first_other_date"),
    )
    # A source whose coverage opens on the lot saw its own start, not an arrival.
    watched = F.col("first_other_date") < F.col("first_stock_date")
    return firsts.withColumn("arrival_date", F.when(watched, F.col("first_stock_date"))).drop("first_other_date")
