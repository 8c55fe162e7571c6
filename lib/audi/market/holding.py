"""Which dealer holds a vehicle that several list.

Sister stores list each other's cars, and a search can fail. So a vehicle stays with the dealer that listed it first,
until a feed has looked at that dealer and not found it there.

    dealer A    days 1-9 listed    day 10 a failed search    days 11-20 listed    day 21 a look without the car
    dealer B    days 5-30 listed
    held by     A on days 1-20, at A's price; B from day 21
"""

from pyspark.sql import DataFrame, Window, WindowSpec
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.lifecycle import with_missed_date
from audi.engine.windows import Along
from audi.tables.declaration import WEEK

SEEN = ["bucket", "inventory_id", WEEK, "source", "first_seen_date", "last_seen_date"]


def with_is_contested(spells: DataFrame) -> DataFrame:
    """Add whether more than one dealer ever listed the vehicle. Few are, and only they need the work below."""
    is_contested = (F.min("dealer_id") != F.max("dealer_id")) | (F.count("other_listings") > 0)
    contested = spells.groupBy("vehicle_key").agg(is_contested.alias("is_contested")).where("is_contested")
    beside = spells.join(F.broadcast(contested), "vehicle_key", "left")
    return beside.withColumn("is_contested", F.col("is_contested").isNotNull())


def holders_listings(spells: DataFrame, looks: DataFrame, settings: Settings) -> DataFrame:
    """The listings of the dealer that held the vehicle, each with the `from_date` on which it began to count."""
    own = F.array(F.struct("dealer_id", "advertised_price"))
    everywhere = F.when(F.col("other_listings").isNull(), own).otherwise(F.concat(own, "other_listings"))
    listings = spells.select(*SEEN, F.explode(everywhere).alias("listing")).select(*SEEN, "listing.*")
    lapse = F.date_add("last_seen_date", settings.snapshot_lookback_days + 1)  # of a dealer that went dark
    listings = with_missed_date(listings, looks).withColumn("missed_date", F.least("missed_date", lapse))

    # A claim's turn comes when every earlier one has ended. Of two that begin together, the older lister's is first.
    by_seniority = Along("inventory_id", "since_date", "ever_since_date", "dealer_id")
    earlier_end = F.coalesce(by_seniority.highest_before(F.col("until_date")), "since_date")
    turn = F.when(F.col("dealer_id").isNotNull(), F.min("earlier_end").over(_of_claim()))
    ranked = _with_claim(listings).withColumn("earlier_end", earlier_end)
    held = ranked.withColumn("from_date", F.greatest("first_seen_date", turn))
    return held.where(F.col("from_date") <= F.col("last_seen_date"))


def _with_claim(listings: DataFrame) -> DataFrame:
    """A dealer's listings with no look between them make one claim, from `since_date` up to `until_date`."""
    of_dealer = Window.partitionBy("bucket", "inventory_id", "dealer_id").orderBy("first_seen_date")
    missed_before = F.max("missed_date").over(of_dealer.rowsBetween(Window.unboundedPreceding, -1))
    start = F.when(~(F.col("first_seen_date") <= missed_before).eqNullSafe(True), F.col("first_seen_date"))
    starts = {"since_date": F.max("start").over(of_dealer), "ever_since_date": F.min("start").over(of_dealer)}
    # As with a sale, it takes a feed that saw the vehicle last to say that it has left.
    until = F.first("missed_date").over(_of_claim().orderBy(F.desc("last_seen_date"), "missed_date"))
    dated = listings.withColumn("start", start).withColumns(starts)
    return dated.withColumn("until_date", F.when(F.col("dealer_id").isNotNull(), until))


def _of_claim() -> WindowSpec:
    return Window.partitionBy("bucket", "inventory_id", "dealer_id", "since_date")
