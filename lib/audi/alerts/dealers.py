"""Dealers that a source has stopped showing. No sale is inferred from that source meanwhile."""

from collections.abc import Iterator
from datetime import date

from audi.alerts.declaration import history_check
from audi.alerts.recent import Recent, Row
from audi.lake.findings import Finding
from audi.tables.declaration import DAY, NOTE, PAGE, WARNING, Severity

# A search fails now and then, and seldom twice running.
EMPTY_DAYS, PARTIAL_DAYS = 2, 3


@history_check("ops.looks")
def dark_dealers(recent: Recent) -> Iterator[Finding]:
    """Dealers that a source did not look at on its latest day, but for a portal dealer that skips a few."""
    for (source, dealer_id), looks in recent.looks.items():
        days, last = recent.source_days[source], looks[max(looks)]
        look = next((row for row in reversed(looks.values()) if row["is_look"]), None)
        unseen = [day for day in days if (day > look[DAY] if look else day >= min(looks))]
        size = look["sightings"] if look else max(row["sightings"] for row in looks.values())
        is_small, is_silent = size < recent.settings.outage_min_vehicles, last[DAY] < days[-1]
        if not unseen or (days[-1] - last[DAY]).days > recent.settings.snapshot_lookback_days:
            continue
        if source == "onegraph":
            severity = (None if is_silent else NOTE) if is_small else _on_onegraph(looks, unseen)
        elif (days[-1] - unseen[0]).days < recent.settings.stale_after_days:
            severity = None if is_silent else NOTE
        else:
            severity = NOTE if is_small or _is_on_onegraph(recent, dealer_id) else PAGE
        if severity:
            state = "silent" if is_silent else last["verdict"]
            before = f"it listed {size:,} on {look[DAY]}" if look else "it has no recent look"
            now = "no cars" if is_silent else f"{last['sightings']:,} cars ({state})"
            yield Finding(
                "dealers",
                f"{source} {dealer_id}",
                state,
                severity,
                last[DAY],
                last["sightings"],
                f"{now}, and no look since {unseen[0]}; {before}",
                subject=f"{source} {recent.dealer(dealer_id)}",
            )


def _on_onegraph(looks: dict[date, Row], unseen: list[date]) -> Severity:
    is_empty = [day not in looks or not looks[day]["sightings"] for day in unseen]
    if len(unseen) >= PARTIAL_DAYS or sum(is_empty) >= EMPTY_DAYS:
        return PAGE
    return WARNING if is_empty[-1] else NOTE


def _is_on_onegraph(recent: Recent, dealer_id: str) -> bool:
    """Then the portal's silence costs little, and OneGraph's own would page."""
    return ("onegraph", dealer_id) in recent.looks
