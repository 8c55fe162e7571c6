"""Which days of an inventory feed are not to be believed.

The verdicts follow from a small profile of each day, read from the first day to the last. So they do not depend on the
order in which the days were loaded, and a late day can change those that come after it.
"""

from collections.abc import Collection, Iterable
from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.config.feeds import INVENTORY_FEEDS
from audi.domain.rows import digest_of
from audi.domain.statuses import KNOWN_STATUSES
from audi.engine.arrow import records
from audi.lake.delta import on_days
from audi.lake.loads import Load, Profile
from audi.loading.surveying import records_table
from audi.tables.declaration import DAY, Table

MIN_REPEATED = 500  # a smaller market can really stand still for a day
MIN_COMPARED = 10  # the sightings below which a share says nothing
READABLE = {"list_prices": "list price", "asking_prices": "advertised price", "statuses": "status"}


def screened_tables() -> list[Table]:
    return [records_table(feed) for feed in INVENTORY_FEEDS]


def screen(loads: Collection[Load], decoded: Collection[Load], cars: DataFrame) -> list[Load]:
    """Profile the days of one feed that were just decoded into `cars`, judge all its days, and give those that flip."""
    held = [load for load in loads if not load.is_withdrawn]
    fresh = {load.snapshot_date for load in decoded}
    unknown = [load for load in held if load.profile is None or load.snapshot_date in fresh]
    found = profiles(cars.where(on_days([load.snapshot_date for load in unknown]))) if unknown else {}
    for load in unknown:
        load.profile = found.get(load.snapshot_date, Profile())
    reasons = verdicts(held)
    flipped = [load for load in loads if bool(load.set_aside) != bool(reasons.get(load.snapshot_date))]
    for load in loads:
        load.set_aside = reasons.get(load.snapshot_date)
    return flipped


def profiles(cars: DataFrame) -> dict[date, Profile]:
    """Of each day with a sighting, in an inventory feed's transformed rows."""
    days = (
        cars.where("is_kept")
        .groupBy(DAY)
        .agg(
            F.count("*").alias("sightings"),
            digest_of("content_id").alias("digest"),
            F.count("msrp").alias("list_prices"),
            F.count("advertised_price").alias("asking_prices"),
            F.count_if(F.col("vehicle_order_status").isin(*KNOWN_STATUSES)).alias("statuses"),
        )
    )
    return {row.pop(DAY): Profile(**row) for row in records(days)}


def verdicts(loads: Iterable[Load]) -> dict[date, str | None]:
    """For each day of one feed: why it is set aside, or None."""
    found: dict[date, str | None] = {}
    first_day_of: dict[str, date] = {}
    believed: tuple[date, Profile] | None = None
    for load in sorted(loads, key=lambda load: load.snapshot_date):
        day, profile = load.snapshot_date, load.profile or Profile()
        original = first_day_of.setdefault(profile.digest, day)
        if profile.digest == load.accepted_digest or profile.sightings < MIN_COMPARED:
            found[day] = None
        elif original != day and profile.sightings >= MIN_REPEATED:
            found[day] = f"its {profile.sightings:,} sightings repeat {original} exactly"
        else:
            found[day] = _turned_unreadable(profile, *believed) if believed else None
        if found[day] is None and profile.sightings >= MIN_COMPARED:
            believed = day, profile
    return found


def _turned_unreadable(now: Profile, day_before: date, before: Profile) -> str | None:
    """Most sightings had the value on the last day that was believed, and most of that share is lost."""
    for count, value in READABLE.items():
        share, usual = getattr(now, count) / now.sightings, getattr(before, count) / before.sightings
        if usual > 0.5 and share < usual / 2:
            return f"{share:.0%} of its sightings have a readable {value}, against {usual:.0%} on {day_before}"
    return None
