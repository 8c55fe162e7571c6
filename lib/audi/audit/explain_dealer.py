"""A dealer's directory row and figures, beside the days on which each feed looked at it."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

from pyspark.sql import functions as F

from audi.audit.facts import NO_SIGHTINGS, Fact, Row, stated, stretches
from audi.domain.sightings import SOURCES
from audi.engine.arrow import records
from audi.lake.publish import Publish
from audi.tables.declaration import DAY

RECENT_DAYS = 45


def explain_dealer(publish: Publish, dealer_id: str) -> dict[str, list[Fact]]:
    is_it, as_of = F.col("dealer_id") == dealer_id, publish.run.as_of
    frames = [
        publish.read("consolidated.dealers").where(is_it),
        publish.read("market.dealer_metrics").where(is_it).drop("dealer_id"),
        publish.read("ops.looks").where(is_it),
        publish.read_as_declared("ops.mass_exits").where(is_it),
        publish.read("consolidated.inventory").where(is_it).groupBy("listing_state", "status_code").count(),
    ]
    with ThreadPoolExecutor() as pool:
        directory, figures, looks, exits, vehicles = pool.map(records, frames)
    if not (directory or looks):
        return {}
    unlisted = Fact(
        "summary", item="dealer_id", value=dealer_id, note="feeds list its cars, but the directory lacks it"
    )
    facts = [
        *(stated("summary", directory[0], directory[0]) if directory else [unlisted]),
        *(fact for row in figures for fact in stated("figures", row, row)),
        *(fact for source in SOURCES for fact in _coverage(source, looks, as_of)),
        *map(_mass_exit, sorted(exits, key=lambda row: (row["missed_date"], row["source"]))),
        *(
            Fact("vehicles", item=row["listing_state"], value=str(row["count"]), note=row["status_code"])
            for row in sorted(vehicles, key=lambda row: (row["listing_state"], row["status_code"] or ""))
        ),
    ]
    return {f"dealer {dealer_id}": facts}


def _coverage(source: str, looks: list[Row], as_of: date) -> Iterator[Fact]:
    """The stretches of recent days with one verdict. A silence shows from its start, however long ago."""
    own = {look[DAY]: look for look in looks if look["source"] == source}
    if not own:
        yield Fact("coverage", value=NO_SIGHTINGS, source=source, note="this feed never listed the dealer")
        return
    first = min(max(min(own), as_of - timedelta(RECENT_DAYS - 1)), max(own))
    days = (first + timedelta(number) for number in range((as_of - first).days + 1))
    for alike in stretches((own.get(day, {DAY: day, "verdict": NO_SIGHTINGS}) for day in days), ["verdict"]):
        last = alike[-1]
        note = f"vehicles listed on the last day: {last['sightings']}" if "sightings" in last else None
        yield Fact("coverage", alike[0][DAY], last[DAY], value=last["verdict"], source=source, note=note)


def _mass_exit(row: Row) -> Fact:
    note = "{vehicles} of {listed} vehicles left at once, and are not taken for sales".format_map(row)
    days = (row["last_seen_date"] + timedelta(1), row["missed_date"])
    return Fact("coverage", *days, value="mass exit", source=row["source"], note=note)
