from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.rows import stacked
from audi.domain.vehicles import delisted_date, sale_window_days
from audi.market.figures import UNIT, in_units, ratio
from audi.market.watching import first_whole_day
from audi.tables.columns import Field
from audi.tables.declaration import table

GRAIN = ["flow_date", "dealer_id", "model_id"]
EVENTS = ["arrivals", "sales", "undated_sales", "delistings"]


@table(
    "market",
    revision=3,
    inputs=["consolidated.inventory"],
    settings="window_days",
    key="flow_id",
    sorted_by="flow_id",
    columns=[
        Field("flow_id", "string", "The dealer, model and day, joined by |. The first two can be empty."),
        Field("flow_date", "date", "The day of the arrivals, sales and delistings."),
        "dealer_id model_id",
        Field("arrivals", "int", "Vehicles with that arrival date. A traded one counts for its latest dealer."),
        Field("sales", "double", "Sales, each spread evenly from its inferred_sold_date to its latest_sold_date."),
        Field("undated_sales", "double", "Those of the sales with no arrival date, which no day's arrivals count."),
        Field("delistings", "int", "DELISTED vehicles last seen the day before. They are not among the sales."),
    ],
)
def daily_flow(inventory: DataFrame, *, as_of: date, settings: Settings) -> DataFrame:
    """One row per day of the window, dealer and model with an arrival, a sale or a delisting."""
    share, nothing = in_units(1.0 / sale_window_days()), dict.fromkeys(EVENTS, F.lit(0).cast("bigint"))
    sale = {"sales": share, "undated_sales": F.when(F.col("arrival_date").isNull(), share).otherwise(0)}
    sold = inventory.where(F.col("inferred_sold_date").isNotNull())
    sold = sold.withColumn("day", F.explode(F.sequence(F.lit(1), sale_window_days())))
    kinds = [
        inventory.withColumns(nothing | {"flow_date": F.col("arrival_date"), "arrivals": F.lit(1)}),
        sold.withColumns(nothing | {"flow_date": F.date_add("last_seen_date", F.col("day")), **sale}),
        inventory.withColumns(nothing | {"flow_date": delisted_date(), "delistings": F.lit(1)}),
    ]
    events = stacked(rows.select(*GRAIN, *EVENTS) for rows in kinds)
    # Of an earlier day, only the vehicles that were slow to sell are left.
    whole = events.where(F.col("flow_date") >= first_whole_day(as_of, settings))
    flows = whole.groupBy(*GRAIN).agg(*(F.sum(name).alias(name) for name in EVENTS))
    parts = (F.coalesce(name, F.lit("")) for name in ("dealer_id", "model_id"))
    sales = {name: ratio(F.col(name), F.lit(UNIT), 6) for name in sale}
    return flows.withColumns({"flow_id": F.concat_ws("|", *parts, F.col("flow_date").cast("string")), **sales})
