"""One dealer's stock search: paging it, and judging it as `audi run` will."""

from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, Protocol

from audi.config.feeds import COMPLETE_PERCENT, Feed, lookup
from audi.errors import AudiError
from audi.sources.answers import code, dealer_id, integer
from audi.sources.feed_client import missing_from
from audi.sources.graphql import RecordFailure

MAX_CARS = 10_000  # far beyond any dealer; it ends a search whose total keeps running away
MAX_SKIPPED = 5  # each costs some requests, and more than a few mean that the service is at fault


class AskPage(Protocol):
    def __call__(self, offset: int, limit: int = ..., /) -> Any: ...


@dataclass
class Search:
    feed: Feed
    pages: list[Any] = field(default_factory=list)
    cars: Counter[tuple[str, str]] = field(default_factory=Counter)  # each as often as any one page lists it
    skipped: int = 0  # the cars that no page could hold
    error: str | None = None

    @classmethod
    def landed(cls, feed: Feed, documents: list[Any]) -> "Search":
        search = cls(feed)
        for page in documents:
            search.add(page)
        return search

    def add(self, page: Any) -> bool:
        """Keep a page unless it is no result or brings nothing new."""
        cars = Counter(filter(None, map(self._key, self.feed.records(page, "cars"))))
        if cars <= self.cars and (self.pages or self.total_on(page) is None):
            return False
        self.pages.append(page)
        self.cars |= cars
        return True

    def total_on(self, page: Any) -> int | None:
        return integer(self.feed.value(page, "document", "result_number"))

    def offset_on(self, page: Any) -> int | None:
        return integer(self.feed.value(page, "document", "offset"))

    @property
    def promised(self) -> int | None:
        """The total of the first page, if that is at offset 0. An empty result need not state its offset."""
        total = self.total_on(self.pages[0]) if self.pages else None
        return total if not total or self.offset_on(self.pages[0]) == 0 else None

    @property
    def has_lost_cars(self) -> bool:
        """A car that the service failed on is in stock, and must not read as sold."""
        return self.skipped > 0 or "cars.vin" in missing_from(self.pages)

    @property
    def is_complete(self) -> bool:
        total = self.promised
        return total is not None and 100 * self.cars.total() >= COMPLETE_PERCENT * total and not self.has_lost_cars

    @property
    def is_exact(self) -> bool:
        return self.is_complete and all(self.cars.total() >= (self.total_on(page) or 0) for page in self.pages)

    @property
    def shortfall(self) -> str:
        if self.error:
            return self.error
        if self.has_lost_cars:
            return "the service failed on the VIN of a car"
        if self.promised is None:
            unstated = "offset" if self.pages and self.total_on(self.pages[0]) else "result_number"
            return f"the answer has nothing at {self.feed.fields['document'][unstated]}"
        return f"the search listed {self.cars.total()} of {self.promised} cars"

    def as_incomplete(self, dealer: str) -> list[Any]:
        """The pages, landed so that `audi run` sees their cars and infers no sale."""
        note, pages = failure(f"dealer {dealer}: {self.shortfall}"), deepcopy(self.pages)
        if pages and self.offset_on(pages[0]) != 0:
            return [note, *pages]  # or else they would continue the search of the dealer before
        if self.has_lost_cars and self.promised is not None:  # the others may well be 99% of the total
            above, _, key = self.feed.fields["document"]["result_number"].rpartition(".")
            lookup(pages[0], above)[key] = None
        return [*pages, note]

    def _key(self, car: Any) -> tuple[str, str] | None:
        """None for an entry that holds no car."""
        vin, dealer, number = (self.feed.value(car, "cars", name) for name in ("vin", "dealer_id", "commission_number"))
        key = code(vin), dealer_id(dealer)
        return key if any(key) or code(number) else None


def failure(message: str) -> dict[str, Any]:
    """A document with no result, which `audi run` reads as the start of an incomplete search."""
    return {"errors": [{"message": message}]}


def search_stock(feed: Feed, ask: AskPage, attempts: int) -> Search:
    """The best of up to `attempts` searches. Only one is landed: a short one beside it would void the dealer's look."""
    tries = [_page_through(feed, ask)]
    # A car that leaves mid-search shifts another out of sight, so even a search that counts as complete is repeated.
    while len(tries) < attempts and not tries[-1].is_exact and not tries[-1].error and tries[-1].promised is not None:
        tries.append(_page_through(feed, ask))
    return max(tries, key=lambda search: (search.is_exact, search.is_complete, search.cars.total()))


def _page_through(feed: Feed, ask: AskPage) -> Search:
    search, offset = Search(feed), 0
    while offset < MAX_CARS:
        try:
            page = _up_to_a_failing_car(ask, offset)
        except AudiError as error:
            search.error = str(error)
            if not isinstance(error, RecordFailure) or error.position or search.skipped == MAX_SKIPPED:
                break
            search.skipped += 1
            offset += 1
            continue
        total, stated_offset = search.total_on(page), search.offset_on(page)
        if stated_offset not in (offset, None) and (total != 0 or offset):
            if not search.pages:
                search.error = f"the first page came back at offset {stated_offset}"
            break
        if not search.add(page):
            break
        offset += len(feed.records(page, "cars"))  # not the page size: a server may cap it
        if not 0 < offset < (MAX_CARS if total is None else total):
            break
    return search


def _up_to_a_failing_car(ask: AskPage, offset: int) -> Any:
    try:
        return ask(offset)
    except RecordFailure as error:
        if not error.position:
            raise
        return ask(offset, error.position)
