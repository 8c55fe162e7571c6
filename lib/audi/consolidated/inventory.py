from datetime import date

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.consolidated.features import with_feature_ids
from audi.domain.identity import base_model_id, inventory_id, model_id, with_trim
from audi.domain.priority import first_stated, side_by_side
from audi.domain.rows import days_since
from audi.domain.sightings import SOURCES, STATED
from audi.domain.statuses import DEALER_STOCK, PROGRESS
from audi.ops.mass_exits import with_is_gone
from audi.tables.columns import Field
from audi.tables.declaration import table

MERGED = [name for name in STATED if name not in ("catalog_trim_code", "vehicle_order_status")]
BEFORE_THE_LOT = PROGRESS[: PROGRESS.index(DEALER_STOCK)]
LAST_LEG = BEFORE_THE_LOT[-1]


def _per_source(name: str, kind: str, description: str) -> list[Field]:
    return [Field(f"{source}_{name}", kind, description.format(source)) for source in SOURCES]


@table(
    "consolidated",
    inputs=[
        "enriched.onegraph_inventory",
        "enriched.accessaudi_inventory",
        "ops.mass_exits",
        "consolidated.models",
        "consolidated.features",
    ],
    upkeep="merged",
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
        "last_seen_date arrival_date listing_state",
        Field("inferred_sold_date", "date", "The day after the last sighting of a SOLD vehicle. No feed states sales."),
        Field(
            "latest_sold_date", "date", "The first day a feed looked and missed a SOLD vehicle. It had sold by then."
        ),
        Field("days_on_lot", "int", "Days from arrival to sale. Null if either is unknown."),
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
    onegraph, portal = with_is_gone(onegraph, exits, "onegraph"), with_is_gone(portal, exits, "accessaudi")
    views = _with_freshness(side_by_side(onegraph, portal, ["vehicle_key"]), settings)
    vehicles = _with_merged_fields(views.where(days_since("last_seen_date", as_of) < settings.window_days), settings)
    vehicles = with_trim(vehicles, models, F.col("token")).withColumns(
        {
            "inventory_id": inventory_id(F.col("vehicle_key")),
            "model_id": model_id(),
            "base_model_id": base_model_id(),
            "model_year": F.col("sales_model_year"),
            "status_code": first_stated("status_code", ["accessaudi", "onegraph"]),  # the portal is further along
            "arrival_date": _arrival_date(settings),
        }
    )
    vehicles = vehicles.withColumn("listing_state", _listing_state(as_of, settings))
    return with_feature_ids(_with_sold_dates(vehicles), features)


def _with_freshness(views: DataFrame, settings: Settings) -> DataFrame:
    """A view is stale once the other source has gone on seeing the vehicle without it."""
    last_seen = F.greatest(*(f"{source}_last_seen_date" for source in SOURCES))
    is_stale = {
        f"{source}_is_stale": F.datediff(last_seen, f"{source}_last_seen_date") > settings.stale_after_days
        for source in SOURCES
    }
    return views.withColumns({"last_seen_date": last_seen, **is_stale})


def _with_merged_fields(views: DataFrame, settings: Settings) -> DataFrame:
    """Each field from the first view that states it: fresh before stale, then by source priority."""
    preferred, other = settings.source_priority
    views = views.withColumns(
        {
            "leading_source": F.when(F.col(f"{preferred}_is_stale"), other).otherwise(preferred),
            # No token is an absence, not a claim on the default trim.
            **{f"{source}_token": F.nullif(f"{source}_token", F.lit("")) for source in SOURCES},
        }
    )

    def merged(name: str) -> Column:
        in_order, reversed_ = first_stated(name, [preferred, other]), first_stated(name, [other, preferred])
        return F.when(F.col("leading_source") == preferred, in_order).otherwise(reversed_)

    statuses = {
        f"{source}_status_code": F.when(~F.col(f"{source}_is_stale"), F.col(f"{source}_vehicle_order_status"))
        for source in SOURCES
    }
    return views.withColumns({name: merged(name) for name in (*MERGED, "token")} | statuses)


def _arrival_date(settings: Settings) -> Column:
    """The earlier arrival. A source that only met the vehicle well after it was on a lot watched a dealer trade."""

    def arrival(source: str, other: str) -> Column:
        came_late = F.datediff(f"{source}_first_seen_date", f"{other}_first_stock_date") > settings.stale_after_days
        return F.when(~came_late.eqNullSafe(True), F.col(f"{source}_arrival_date"))

    return F.least(arrival("onegraph", "accessaudi"), arrival("accessaudi", "onegraph"))


def _saw_it_leave(source: str) -> Column:
    return F.col(f"{source}_is_gone") & (F.col(f"{source}_last_seen_date") == F.col("last_seen_date"))


def _listing_state(as_of: date, settings: Settings) -> Column:
    def still_lists_it(source: str) -> Column:
        is_recent = days_since(f"{source}_last_seen_date", as_of) <= settings.snapshot_lookback_days
        return ~F.col(f"{source}_is_stale") & ~F.col(f"{source}_is_gone") & is_recent

    days_unseen = days_since("last_seen_date", as_of)
    is_within_grace = days_unseen <= settings.sold_grace_days
    has_left = _saw_it_leave("onegraph") | _saw_it_leave("accessaudi")
    never_on_a_lot = first_stated("first_stock_date", SOURCES).isNull()
    vin_was_replaced = never_on_a_lot & (F.col("accessaudi_order_last_vin") != F.col("vin"))
    was_on_its_way = never_on_a_lot & F.col("status_code").isin(*BEFORE_THE_LOT)
    has_a_buyer = F.upper(F.trim("sale_order_type")).startswith("SOLD")
    was_handed_over = ((F.col("status_code") == LAST_LEG) | has_a_buyer) & (days_unseen > settings.transit_grace_days)
    return (
        F.when(is_within_grace | still_lists_it("onegraph") | still_lists_it("accessaudi"), "ACTIVE")
        .when(has_left & (F.col("vin").isNull() | vin_was_replaced), "CANCELLED")
        .when(has_left & was_on_its_way & ~was_handed_over.eqNullSafe(True), "DELISTED")
        .when(has_left, "SOLD")
        .otherwise("UNTRACKED")
    )


def _with_sold_dates(vehicles: DataFrame) -> DataFrame:
    """A sale lies between the day after the last sighting and the first look that missed the vehicle."""
    is_sold = F.col("listing_state") == "SOLD"
    earliest = F.when(is_sold, F.date_add("last_seen_date", 1))
    first_missed = F.least(*(F.when(_saw_it_leave(source), F.col(f"{source}_missed_date")) for source in SOURCES))
    return vehicles.withColumns(
        {
            "inferred_sold_date": earliest,
            "latest_sold_date": F.when(is_sold, first_missed),
            "days_on_lot": F.datediff(earliest, "arrival_date"),
        }
    )
