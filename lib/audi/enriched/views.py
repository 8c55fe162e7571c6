"""Each source's view of each vehicle."""

from functools import partial

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.domain import lifecycle
from audi.domain.identity import token, with_changed_trims, with_trim
from audi.domain.rows import SEPARATOR, differing
from audi.domain.sightings import PORTAL_NUMBERS, STATED, sighting_order
from audi.domain.vehicles import dealer_or_none
from audi.engine.windows import Along, bucketed
from audi.tables.columns import Field
from audi.tables.declaration import DAY, WEEK, Reach, table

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


def _reach(source: str) -> dict[str, Reach | None]:
    def awaiting_changed_looks(stored: DataFrame, before: DataFrame, after: DataFrame) -> DataFrame:
        """The views whose dealer gained or lost a look between their last sighting and the day they were missed."""
        is_own_look = (F.col("source") == source) & F.col("is_look")
        changed = differing(before.where(is_own_look), after.where(is_own_look), ["dealer_id", DAY])
        spans = changed.groupBy(dealer_or_none().alias("dealer")).agg(
            F.min(DAY).alias("first_change"), F.max(DAY).alias("last_change")
        )
        was_missed_before = (F.col("missed_date") < F.col("first_change")).eqNullSafe(True)
        beside = stored.withColumn("dealer", dealer_or_none()).join(F.broadcast(spans), "dealer", "inner")
        return beside.where((F.col("last_seen_date") < F.col("last_change")) & ~was_missed_before)

    return {
        "ops.looks": awaiting_changed_looks,
        "consolidated.models": partial(with_changed_trims, year="sales_model_year"),
    }


@table(
    "enriched",
    revision=2,
    inputs=INPUTS,
    upkeep="by vehicle",
    sorted_by="vehicle_key",
    reached_by=_reach("onegraph"),
    columns=COLUMNS,
)
def onegraph_inventory(spells: DataFrame, looks: DataFrame, models: DataFrame) -> DataFrame:
    """One row per vehicle that OneGraph ever listed, with the latest value it stated for each field."""
    return _views("onegraph", spells, looks, models)


@table(
    "enriched",
    revision=3,
    inputs=INPUTS,
    upkeep="by vehicle",
    sorted_by="vehicle_key",
    reached_by=_reach("accessaudi"),
    columns=[*COLUMNS, "order_start_date order_last_vin", *PORTAL_NUMBERS],
)
def accessaudi_inventory(spells: DataFrame, looks: DataFrame, models: DataFrame) -> DataFrame:
    """One row per vehicle that the portal ever listed, with the latest value it stated for each field."""
    return _views("accessaudi", spells, looks, models)


def _views(source: str, spells: DataFrame, looks: DataFrame, models: DataFrame) -> DataFrame:
    own = spells.where((F.col("source") == source) & F.col("vehicle_key").isNotNull())
    by_vehicle = bucketed(own, "vehicle_key").repartition("bucket")  # one shuffle serves the windows and the grouping
    views = _latest_values(lifecycle.with_arrival(by_vehicle)).withColumn(
        "option_trim_code", token(F.col("option_codes"))
    )
    views = lifecycle.with_missed_date(
        views.withColumn("source", F.lit(source)), looks.where(F.col("source") == source)
    )
    return with_trim(views, models, F.coalesce(F.nullif("catalog_trim_code", F.lit("")), "option_trim_code"))


def _latest_values(spells: DataFrame) -> DataFrame:
    """For each vehicle, the last value that its spells state of each field."""
    rank = Along("vehicle_key", *sighting_order("last_seen_date")).rank()
    ranked = spells.withColumns({"rank": rank, "option_codes": F.array_join("option_codes", SEPARATOR)})

    def last(name: str, stating: str) -> Column:
        return F.max_by(name, F.when(F.col(stating).isNotNull(), F.col("rank"))).alias(name)

    remembered = [name for name in (*STATED, "order_start_date") if name != "advertised_price"]
    of_last_spell = ["last_seen_date", "advertised_price"]  # a price that was taken down is gone
    latest = ranked.groupBy("bucket", "vehicle_key", WEEK, "first_seen_date", "first_stock_date", "arrival_date").agg(
        *(last(name, stating=name) for name in remembered),
        *(last(name, stating="rank") for name in of_last_spell),
        *(last(name, stating="vehicle_order_status") for name in PORTAL_NUMBERS),
        last("order_last_vin", stating="order_number"),
    )
    return latest.withColumn("option_codes", F.split("option_codes", SEPARATOR))
