"""One feed's listings of one dealer, rendered only when they change."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from audi.simulator.dealers import Dealer


class Listing(Protocol):
    """One vehicle as one feed shows it."""

    @property
    def changes(self) -> Sequence[int]:
        """Sorted: its first day, each day its text may change, and the day after its last."""

    def text(self, dealer: Dealer, day: int) -> str:
        """JSON, or nothing on a day that this dealer does not list it."""


def changes_within(start: int, stop: int, days: Iterable[int]) -> tuple[int, ...]:
    return (start, *sorted({day for day in days if start < day < stop}), stop)


def edges(spans: Iterable[range]) -> list[int]:
    return [day for span in spans for day in (span.start, span.stop)]


def is_within(day: int, spans: Sequence[range]) -> bool:
    return bool(spans) and any(day in span for span in spans)


class _Rendered(NamedTuple):
    start: int
    stop: int
    text: str


class Shelf:
    def __init__(self, dealer: Dealer, listings: Sequence[Listing]) -> None:
        self._dealer = dealer
        self._listings = listings
        self._starts = np.array([listing.changes[0] for listing in listings])
        self._stops = np.array([listing.changes[-1] for listing in listings])
        self._rendered: dict[int, _Rendered] = {}

    def on(self, day: int) -> list[str]:
        # Replaced whole and never changed in place: threads can share it, and it holds one day's text at most.
        before, now = self._rendered, {}
        for index in np.flatnonzero((self._starts <= day) & (day < self._stops)).tolist():
            known = before.get(index)
            now[index] = known if known and known.start <= day < known.stop else self._render(index, day)
        self._rendered = now
        return [rendered.text for rendered in now.values() if rendered.text]

    def _render(self, index: int, day: int) -> _Rendered:
        listing = self._listings[index]
        after = bisect_right(listing.changes, day)
        return _Rendered(listing.changes[after - 1], listing.changes[after], listing.text(self._dealer, day))
