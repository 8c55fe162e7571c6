"""The inventory for people: wide, flat and named."""

from datetime import date

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.domain.choices import choices, with_chosen
from audi.domain.names import line_names
from audi.domain.rows import differing
from audi.domain.statuses import DEALER_STOCK
from audi.domain.vehicles import is_active, is_listed, on_lot_since
from audi.tables.columns import MONEY, Field
from audi.tables.declaration import AS_OF, table

LIST_SEPARATOR = "; "
MODEL = ["model_id", "model_label", "trim_name"]
PLACE = ["city", "state", "zip_code", "latitude", "longitude"]


def _still_active(stored: DataFrame, before: object, after: object) -> DataFrame:
    """Only these age, or are expected."""
    return stored.where(is_active())


def _of_changed_lines(stored: DataFrame, before: DataFrame, after: DataFrame) -> DataFrame:
    names = [*MODEL, "model_code", "model_name", "carline_name", "model_catalog_id"]
    return stored.join(F.broadcast(differing(before, after, names)), "model_code", "left_semi")


def _with_changed_options(stored: DataFrame, before: DataFrame, after: DataFrame) -> DataFrame:
    changed = differing(before, after, ["model_id", "feature_id", "name", "category", "is_standard"])
    return stored.join(F.broadcast(changed), "model_id", "left_semi")


def _at_changed_dealers(stored: DataFrame, before: DataFrame, after: DataFrame) -> DataFrame:
    return stored.join(F.broadcast(differing(before, after, ["dealer_id", "name", *PLACE])), "dealer_id", "left_semi")


@table(
    "market",
    inputs=[
        "consolidated.inventory",
        "market.vehicle_history",
        "days_to_lot.arrivals",
        "consolidated.models",
        "consolidated.features",
        "consolidated.dealers",
    ],
    upkeep="by vehicle",
    sorted_by="model_id options",
    reached_by={
        AS_OF: _still_active,
        "days_to_lot.arrivals": _still_active,
        "consolidated.models": _of_changed_lines,
        "consolidated.features": _with_changed_options,
        "consolidated.dealers": _at_changed_dealers,
    },
    key="inventory_id",
    columns=[
        "inventory_id vin order_number model_id model_label model_year model_code line_name trim_name",
        Field("packages", "string", "The names of its packages, joined by semicolons."),
        Field("options", "string", "The names of its other options, standard equipment aside."),
        "exterior_color interior_color dealer_id",
        Field("dealer_name", "string", "The name of the dealer."),
        *PLACE,
        "listing_state",
        Field("is_listed", "boolean", "ACTIVE, and no look has missed it. With DEALER_STOCK, this is the stock."),
        "status_code inventory_status inventory_sub_status sale_order_type arrival_date",
        Field("expected_arrival_date", "date", "The estimate, for a listed vehicle that is on its way."),
        "inferred_sold_date",
        Field(
            "age_days",
            "int",
            "Days on a lot: so far if listed, or in all if SOLD. With no arrival_date, it is at least this.",
        ),
        "msrp advertised_price",
        Field("discount", MONEY, "MSRP less the advertised price."),
        Field("markdown", MONEY, "The first price that was advertised less the last. Null if there was none."),
    ],
)
def vehicles(
    inventory: DataFrame,
    history: DataFrame,
    arrivals: DataFrame,
    models: DataFrame,
    features: DataFrame,
    dealers: DataFrame,
    *,
    as_of: date,
) -> DataFrame:
    """One row per vehicle of the inventory, with names in place of ids, for a spreadsheet or a BI tool."""
    prices = history.where(F.col("advertised_price").isNotNull()).groupBy("inventory_id")
    markdowns = prices.agg(F.sum(-F.coalesce("price_change", F.lit(0))).alias("markdown"))
    estimates = arrivals.where(F.col("estimated_arrival_date") > as_of).select("inventory_id", "estimated_arrival_date")
    named = (
        with_chosen(inventory, choices(features, models))
        .join(F.broadcast(models.select(*MODEL)), "model_id", "left")
        .join(F.broadcast(line_names(models)), "model_code", "left")
        .join(F.broadcast(dealers.withColumnRenamed("name", "dealer_name")), "dealer_id", "left")
        .join(markdowns, "inventory_id", "left")
        .join(estimates, "inventory_id", "left")
    )
    aged_until = F.coalesce("inferred_sold_date", F.when(is_listed(), F.lit(as_of)))
    is_coming = is_listed() & (F.col("status_code") != DEALER_STOCK)
    return named.withColumns(
        {
            "packages": _names(is_package=True),
            "options": _names(is_package=False),
            "is_listed": is_listed(),
            "expected_arrival_date": F.when(is_coming, F.col("estimated_arrival_date")),
            "age_days": F.datediff(aged_until, on_lot_since()),
            "discount": F.col("msrp") - F.col("advertised_price"),
        }
    )


def _names(*, is_package: bool) -> Column:
    names = F.transform(
        F.filter("chosen", lambda one: one["is_package"] == is_package),
        lambda one: F.replace(one["name"], F.lit(";"), F.lit(",")),
    )
    return F.nullif(F.array_join(names, LIST_SEPARATOR), F.lit(""))
