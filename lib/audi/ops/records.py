"""How well each feed's records could be read."""

from datetime import date

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from audi.config.feeds import FEED_NAMES
from audi.config.settings import Settings
from audi.domain.rows import days_since, stacked
from audi.tables.columns import PROVENANCE, Field
from audi.tables.declaration import DAY, NOTE, PAGE, WARNING, check, table

# The table that holds each feed's records, in the order of FEED_NAMES.
RECORDS = [
    "transformed.onegraph_models",
    "transformed.onegraph_inventory",
    "transformed.catalog_features",
    "transformed.pss_dealers",
    "transformed.accessaudi_inventory",
    "transformed.accessaudi_models",
]
RECORD_KEYS = {  # what tells a feed's records apart within a file: the first of these that is stated
    "onegraph_carlines": ["model_code"],
    "onegraph_inventory": ["order_number", "vin"],
    "catalog_features": ["pr3_id"],
    "pss_dealers": ["dealer_id"],
    "accessaudi_inventory": ["order_number", "vin"],
    "accessaudi_product_models": ["model_code"],
}
USUALLY_FILLED = 0.25


@table(
    "ops",
    job="transformed",
    inputs=RECORDS,
    upkeep="by day",
    columns=[
        "snapshot_date feed",
        Field("file", "string", "The landed file, from the top of the landing folder."),
        "line_number position",
        Field("reason", "string", "Why the record could not be read. Its text is in the raw table of its feed."),
    ],
)
def quarantine(*records: DataFrame) -> DataFrame:
    """One row per record or file that could not be read. The rest of its day was loaded."""
    rejects = stacked(
        rows.where(F.col("reject_reason").isNotNull()).select(F.lit(feed).alias("feed"), *PROVENANCE.split())
        for feed, rows in zip(FEED_NAMES, records, strict=True)
    )
    path = F.concat_ws("/", "feed", F.col(DAY).cast("string"), "file_name")
    return rejects.withColumns({"file": path, "reason": F.col("reject_reason")})


@table(
    "ops",
    job="transformed",
    inputs=RECORDS,
    upkeep="by day",
    columns=[
        "snapshot_date feed",
        Field("records", "int", "The number of records, rejected ones included."),
        Field("rejected", "int", "The number of records in quarantine."),
        Field("filled", "array<struct<field: string, records: bigint>>", "How many records state each field."),
    ],
)
def feed_days(*records: DataFrame) -> DataFrame:
    """One row per feed and day."""

    def profile(feed: str, rows: DataFrame) -> DataFrame:
        stated = [name for name in rows.columns if name not in PROVENANCE.split()]
        counts = (F.struct(F.lit(name).alias("field"), F.count(name).alias("records")) for name in stated)
        return rows.groupBy(DAY).agg(
            F.lit(feed).alias("feed"),
            F.count("*").alias("records"),
            F.count("reject_reason").alias("rejected"),
            F.array(*counts).alias("filled"),
        )

    return stacked(profile(feed, rows) for feed, rows in zip(FEED_NAMES, records, strict=True))


@table(
    "ops",
    job="transformed",
    inputs=RECORDS,
    upkeep="by day",
    columns=[
        "snapshot_date feed",
        Field("field", "string", "The field whose stated value was unreadable or absurd."),
        Field("records", "int", "The number of kept records that lost it. Each names it in dropped_fields."),
        Field("first_file", "string", "The first landed file that held one, within the folder of its feed and day."),
    ],
)
def dropped_values(*records: DataFrame) -> DataFrame:
    """One row per feed, day and field with a value that was dropped. The rest of its record was kept."""
    losses = stacked(
        rows.where(F.col("is_kept") & F.col("dropped_fields").isNotNull()).select(
            DAY, F.lit(feed).alias("feed"), "file_name", "dropped_fields"
        )
        for feed, rows in zip(FEED_NAMES, records, strict=True)
    )
    by_field = losses.withColumn("field", F.explode(F.split("dropped_fields", ","))).groupBy(DAY, "feed", "field")
    return by_field.agg(F.count("*").alias("records"), F.min("file_name").alias("first_file"))


@check("ops.dropped_values", "ops.feed_days", severity=NOTE)
def unreadable_values(dropped: DataFrame, days: DataFrame) -> DataFrame:
    """Fields of a feed's latest day with values that were dropped as unreadable or absurd, and how many."""
    latest = days.groupBy("feed").agg(F.max(DAY).alias(DAY))
    return dropped.join(latest, ["feed", DAY], "left_semi").select("feed", "field", "records", DAY, "first_file")


@check("ops.feed_days", severity=PAGE, subject="feed")
def quarantine_share(days: DataFrame, *, settings: Settings) -> DataFrame:
    """More than max_quarantine_share of a feed's latest day is in quarantine."""
    too_many = F.col("rejected") > F.col("records") * settings.max_quarantine_share
    # The portal's files repeat old snapshots now and then, which loses nothing. A real loss darkens its dealers.
    severity = F.when(F.col("feed").startswith("accessaudi"), WARNING).otherwise(PAGE).alias("severity")
    latest = _with_is_latest(days).where(F.col("is_latest") & too_many)
    return latest.select("feed", DAY, "records", "rejected", severity)


@check("ops.feed_days", severity=PAGE, subject="feed field")
def vanished_fields(days: DataFrame, *, as_of: date, settings: Settings) -> DataFrame:
    """A field that its feed used to fill is null throughout the latest day, as when it is renamed."""
    recent = _with_is_latest(days).where(
        F.col("is_latest") | (days_since(DAY, as_of) <= settings.snapshot_lookback_days)
    )
    fields = recent.select("feed", DAY, "is_latest", "records", F.explode("filled").alias("filled"))
    share = F.col("filled.records") / F.col("records")
    history = fields.groupBy("feed", F.col("filled.field").alias("field")).agg(
        F.max(F.when(F.col("is_latest"), share)).alias("share"),
        F.max(F.when(share >= USUALLY_FILLED, F.col(DAY))).alias("last_filled_date"),
    )
    return history.where((F.col("share") == 0) & F.col("last_filled_date").isNotNull()).drop("share")


def _with_is_latest(days: DataFrame) -> DataFrame:
    return days.withColumn("is_latest", F.col(DAY) == F.max(DAY).over(Window.partitionBy("feed")))
