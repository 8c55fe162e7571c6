"""Checks on whole feeds: whether they land, and whether a day says as much as those before it."""

from collections.abc import Iterator
from datetime import date, timedelta
from statistics import median

from audi.alerts.breaks import USUAL_DAYS, lasting_break
from audi.alerts.declaration import failing, history_check
from audi.alerts.recent import ONEGRAPH, Recent, Row, days_from
from audi.config.feeds import FEED_NAMES, INVENTORY_FEEDS
from audi.domain.sightings import SOURCES
from audi.lake.findings import Finding
from audi.tables.declaration import DAY, NOTE, PAGE, WARNING, Severity

MIN_RECORDS = 10  # a share of fewer says nothing
MIN_LOST = 3  # of a dealer's cars


@history_check("ops.feed_days")
def stale_feeds(recent: Recent) -> Iterator[Finding]:
    """Feeds whose last readable day is more than stale_after_days before the as-of day."""
    for row in recent.rows["latest_days"]:
        if row["records"] == row["rejected"]:
            yield _of_feed(row, "stale", PAGE, "no day of it could be read")
        elif _is_stale(recent, row[DAY]):
            yield _of_feed(row, "stale", PAGE, f"its last day in use is {row[DAY]}")


@history_check("ops.loads")
def missing_days(recent: Recent) -> Iterator[Finding]:
    """A day of the last week without OneGraph's stock, where that lands daily. The portal skips days by design."""
    if not recent.landed or _is_stale(recent, max(recent.landed)):
        return
    days = list(days_from(min(recent.landed), recent.as_of))
    if not (missing := [day for day in days[-USUAL_DAYS:] if day not in recent.landed]):
        return
    first = max(day for day in recent.landed if day < missing[-1]) + timedelta(1)
    before = [day in recent.landed for day in days if day < first][-2 * USUAL_DAYS :]
    if len(before) > 1 and sum(before) >= 0.75 * len(before):
        # With no portal to move the as-of day, the gap first shows on the morning after it.
        severity = PAGE if missing[-1] >= recent.as_of - timedelta(1) else WARNING
        span = first if first == missing[-1] else f"{first} to {missing[-1]}"
        for row in recent.rows["latest_days"]:
            if row["feed"] == ONEGRAPH:
                yield _of_feed(row, "missing day", severity, f"nothing landed for {span}")


@history_check("ops.looks")
def short_days(recent: Recent) -> Iterator[Finding]:
    """A feed's latest day, if it lists far less than usual at many dealers, or cuts its largest off at one count."""
    for source, feed in zip(SOURCES, INVENTORY_FEEDS, strict=True):
        if not (counts := _usual_and_latest(recent, source)):
            continue
        day, highest = recent.source_days[source][-1], max(now for _, now in counts)
        lower = [(usual, now) for usual, now in counts if usual - now >= MIN_LOST]
        capped = sum(0.97 * highest <= now <= 0.9 * usual for usual, now in lower)  # used cars count towards a cap too
        short = sum(now <= 0.8 * usual for usual, now in lower)
        total = sum(now for _, now in counts)
        totals = f"it lists {total:,} cars, against a usual {sum(usual for usual, _ in counts):,.0f}"
        if highest and capped > 1:
            yield failing(PAGE, feed, f"capped: {capped} dealers stop at about {highest} cars; {totals}", day, total)
        elif short >= 2.5 + 0.15 * len(counts):  # more than the searches that fail together on a busy day
            yield failing(PAGE, feed, f"cut short or capped at {short} of {len(counts)} dealers; {totals}", day, total)


@history_check("ops.dropped_values")
def unreadable_surges(recent: Recent) -> Iterator[Finding]:
    """Fields whose share of unreadable values has doubled, and risen by five points or more."""
    days = recent.grouped("feed_days", "feed")
    for (feed, field), dropped in recent.grouped("dropped", "feed", "field").items():
        shares = {day: dropped.get(day, {}).get("records", 0) / row["records"] for day, row in days[feed,].items()}
        found = lasting_break(shares, lambda usual, now: now >= max(2 * usual, usual + 0.05))
        if found and (latest := dropped[max(shares)])["records"] >= MIN_RECORDS:
            detail = (
                f"unreadable or absurd, as a price in cents is, in {found.now:.0%} of records, against "
                f"{found.usual:.0%} before {found.day}; see {latest['first_file']}"
            )
            yield failing(PAGE, f"{feed} {field}", detail, found.day, latest["records"])


@history_check("ops.feed_days")
def cars_without_status(recent: Recent) -> Iterator[Finding]:
    """The share of an inventory feed's latest day that states no status."""
    for (feed,), days in recent.grouped("feed_days", "feed").items():
        if feed not in INVENTORY_FEEDS:
            continue
        # Only OneGraph has records that are no car.
        cars = {day: row["cars"] or row["records"] - row["rejected"] for day, row in days.items()}
        without = {day: max(count - days[day]["statuses"], 0) for day, count in cars.items()}
        if not without[day := max(days)]:
            continue
        shares = {day: without[day] / count for day, count in cars.items() if count}
        detail = f"{shares[day]:.0%} of its cars ({without[day]:,} of {cars[day]:,}) have no status"
        if found := lasting_break(shares, lambda usual, now: now >= usual + 0.2):
            detail += f", against {found.usual:.0%} before {found.day}"
        is_explained = feed == ONEGRAPH and recent.settings.no_status_means == "dealer_stock"
        detail += "; they count as DEALER_STOCK" if is_explained else "; each keeps the last that was stated"
        severity = NOTE if is_explained or shares[day] < 0.01 else WARNING
        yield failing(PAGE if found and without[day] >= MIN_RECORDS else severity, feed, detail, day, without[day])


def other_feeds(recent: Recent, found: list[Finding]) -> Iterator[Finding]:
    """A row for each feed of which the checks have said nothing."""
    latest = {row["feed"]: row for row in recent.rows["latest_days"]}
    said = {finding.item for finding in found if finding.section == "feeds"}
    for feed in (feed for feed in FEED_NAMES if feed not in said):
        if row := latest.get(feed):
            behind = (recent.as_of - row[DAY]).days
            yield _of_feed(row, "fresh", None, f"days behind the publish: {behind}" if behind > 0 else None)
        else:
            detail = "nothing of it was ever loaded"
            yield Finding("feeds", feed, "no records", WARNING, detail=detail, check_name="absent_feeds", subject=feed)


def quarantine(recent: Recent, brought: set[tuple[str, date]]) -> Iterator[Finding]:
    """Each feed's latest day with rejects. A few are everyday; `quarantine_share` pages for many."""
    days = recent.grouped("feed_days", "feed")
    for row in recent.rows["rejects"]:
        feed, day = row["feed"], row[DAY]
        count, state = days[feed,][day]["rejected"], "new" if (feed, day) in brought else "earlier"
        detail = f"{count:,} of {day}, such as {row['file']} line {row['line_number']}: {row['reason']}"
        yield Finding("quarantine", feed, state, NOTE, day, count, detail, check_name="quarantine", subject=feed)


def _is_stale(recent: Recent, day: date) -> bool:
    return (recent.as_of - day).days > recent.settings.stale_after_days


def _of_feed(row: Row, state: str, severity: Severity | None, detail: str | None) -> Finding:
    feed, readable = row["feed"], row["records"] - row["rejected"]
    return Finding("feeds", feed, state, severity, row[DAY], readable, detail, subject=feed)


def _usual_and_latest(recent: Recent, source: str) -> list[tuple[float, int]]:
    """Each dealer's usual count and its latest. A portal dealer that skipped the day has neither."""
    if not (days := recent.source_days[source][-USUAL_DAYS - 1 :]):
        return []
    *before, latest = days
    counts = []
    for (own, _), looks in recent.looks.items():
        usual = [looks[day]["sightings"] for day in before if day in looks and looks[day]["is_look"]]
        if own == source and usual and (latest in looks or source == "onegraph"):
            counts.append((median(usual), looks[latest]["sightings"] if latest in looks else 0))
    return counts
