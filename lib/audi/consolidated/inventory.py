from datetime import date
from functools import partial

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain import lifecycle
from audi.domain.feature_ids import with_feature_ids
from audi.domain.identity import base_model_id, inventory_id, model_id, with_changed_trims, with_trim
from audi.domain.lifecycle import BY_DEALER, BY_LINE, WHEN
from audi.domain.priority import (
    last_seen_by_any,
    leading_status,
    leading_value,
    side_by_side,
    with_freshness,
)
from audi.domain.rows import days_since, differing, stacked
from audi.domain.sightings import PORTAL_NUMBERS, SOURCES, STATED
from audi.domain.vehicles import is_active
from audi.tables.columns import Field
from audi.tables.declaration import AS_OF, WEEK, table

MERGED = [name for name in STATED if name not in ("catalog_trim_code", "vehicle_order_status")]


def _per_source(name: str, kind: str, description: str) -> list[Field]:
    return [Field(f"{source}_{name}", kind, description.format(source)) for source in SOURCES]


def _crossing_a_threshold(stored: DataFrame, before: date, after: date, *, settings: Settings) -> DataFrame:
    """The vehicles that leave the window, and those for which a grace or a view's word ends, between two days."""

    def crosses(days: int, last_seen: str = "last_seen_date") -> Column:
        return (days_since(last_seen, before) <= days) & (days_since(last_seen, after) > days)

    lapses = [crosses(settings.snapshot_lookback_days, f"{source}_last_seen_date") for source in SOURCES]
    stops_being_active = is_active() & (crosses(settings.sold_grace_days) | lapses[0] | lapses[1])
    stops_being_delisted = (F.col("listing_state") == "DELISTED") & crosses(settings.transit_grace_days)
    return stored.where(stops_being_active | stops_being_delisted | crosses(settings.window_days - 1))


def _in_changed_exits(stored: DataFrame, before: DataFrame, after: DataFrame) -> DataFrame:
    """The vehicles that a source last saw on the day of a mass exit that began or ended."""
    changed = F.broadcast(differing(before, after, ["source", *BY_DEALER, *BY_LINE, *WHEN]))
    return stacked(
        stored.withColumn("last_seen_date", F.col(f"{source}_last_seen_date")).join(
            changed.where(F.col("source") == source), "last_seen_date", "left_semi"
        )
        for source in SOURCES
    )


def _with_changed_features(stored: DataFrame, before: DataFrame, after: DataFrame) -> DataFrame:
    """A feature's id holds all that decides which codes bring it."""
    return stored.join(F.broadcast(differing(before, after, ["model_id", "feature_id"])), "model_id", "left_semi")


@table(
    "consolidated",
    revision=3,
    inputs=[
        "enriched.onegraph_inventory",
        "enriched.accessaudi_inventory",
        "ops.mass_exits",
        "consolidated.models",
        "consolidated.features",
    ],
    upkeep="by vehicle",
    reached_by={
        AS_OF: _crossing_a_threshold,
        "ops.mass_exits": _in_changed_exits,
        "consolidated.models": partial(with_changed_trims, year="model_year"),
        "consolidated.features": _with_changed_features,
    },
    is_merged=True,
    is_costly=True,
    key="inventory_id",
    settings="window_days snapshot_lookback_days stale_after_days sold_grace_days transit_grace_days source_priority",
    columns=[
        "inventory_id vin order_number commission_number dealer_id",
        "model_id base_model_id model_year model_code trim_code",
        Field("trim_rule", "string", "The step of token resolution that gave the trim."),
        "option_codes feature_ids exterior_color interior_color msrp advertised_price sale_order_type status_code",
        *_per_source("status_code", "string", "The last status that {} stated. Null once that view is stale."),
        *_per_source("first_seen_date", "date", "The first sighting by {}."),
        *_per_source("last_seen_date", "date", "The last sighting by {}."),
        *_per_source("arrival_date", "date", "The first DEALER_STOCK day in {}, if it showed another status before."),
        "last_seen_date arrival_date listing_state inferred_sold_date",
        Field(
            "latest_sold_date", "date", "The first day a feed looked and missed a SOLD vehicle. It had sold by then."
        ),
        Field("days_on_lot", "int", "Days from arrival to sale. Null if either is unknown."),
        Field("missed_date", "date", "The first day that a feed looked and found it gone, even within the grace."),
        *PORTAL_NUMBERS,
    ],
)
def inventory(
    onegraph: DataFrame,
    portal: DataFrame,
    exits: DataFrame,
    models: DataFrame,
    features: DataFrame,
    *,
    as_of: date,
    settings: Settings,
) -> DataFrame:
    """One row per vehicle or order sighted in the window_days that end on the as-of day."""
    onegraph = lifecycle.with_is_gone(onegraph, exits, "onegraph")
    portal = lifecycle.with_is_gone(portal, exits, "accessaudi")
    views = side_by_side(onegraph, portal, ["vehicle_key"]).withColumn("last_seen_date", last_seen_by_any())
    in_window = views.where(days_since("last_seen_date", as_of) < settings.window_days)
    vehicles = with_trim(_with_merged_fields(in_window, settings), models, F.col("token")).withColumns(
        {
            "inventory_id": inventory_id(F.col("vehicle_key")),
            "model_id": model_id(),
            "base_model_id": base_model_id(),
            "model_year": F.col("sales_model_year"),
            "status_code": leading_status(),
            **{name: F.when(~F.col("accessaudi_is_stale"), F.col(f"accessaudi_{name}")) for name in PORTAL_NUMBERS},
            "arrival_date": lifecycle.arrival_date(settings),
        }
    )
    vehicles = vehicles.withColumn("listing_state", lifecycle.listing_state(as_of, settings))
    return with_feature_ids(lifecycle.with_sold_dates(vehicles), features)


def _with_merged_fields(views: DataFrame, settings: Settings) -> DataFrame:
    """No token is an absence, not a claim on the default trim."""
    tokens = {f"{source}_token": F.nullif(f"{source}_token", F.lit("")) for source in SOURCES}
    judged = with_freshness(views.withColumns(tokens), F.col("last_seen_date"), settings)
    return judged.withColumns({name: leading_value(name) for name in (*MERGED, "token", WEEK)})
