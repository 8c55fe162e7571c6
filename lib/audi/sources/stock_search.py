"""One dealer's stock search: paging it, and judging it as `audi run` will."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from audi.config.feeds import COMPLETE_PERCENT, Feed
from audi.errors import AudiError
from audi.sources.answers import code, dealer_id, integer

MAX_CARS = 10_000  # far beyond any dealer; it ends a search whose total keeps running away

AskPage = Callable[[int], Any]


@dataclass
class Search:
    feed: Feed
    pages: list[Any] = field(default_factory=list)
    cars: Counter[tuple[str, str]] = field(default_factory=Counter)  # each as often as any one page lists it
    totals: list[int] = field(default_factory=list)
    error: str | None = None

    @classmethod
    def landed(cls, feed: Feed, documents: list[Any]) -> "Search":
        search = cls(feed)
        for page in documents:
            search.add(page)
        return search

    def add(self, page: Any) -> bool:
        """Keep a page unless it is no result or brings nothing new."""
        total = integer(self.feed.value(page, "document", "result_number"))
        cars = Counter(
            (code(self.feed.value(car, "cars", "vin")), dealer_id(self.feed.value(car, "cars", "dealer_id")))
            for car in self.feed.records(page, "cars")
        )
        if total is None or (self.pages and cars <= self.cars):
            return False
        self.pages.append(page)
        self.totals.append(total)
        self.cars |= cars
        return True

    @property
    def is_complete(self) -> bool:
        return bool(self.totals) and 100 * self.cars.total() >= COMPLETE_PERCENT * self.totals[0]

    @property
    def is_exact(self) -> bool:
        return bool(self.totals) and self.cars.total() >= max(self.totals)

    @property
    def shortfall(self) -> str:
        return self.error or f"the search listed {self.cars.total()} of {self.totals[0]} cars"


def search_stock(feed: Feed, ask: AskPage, attempts: int) -> Search:
    """The best of up to `attempts` searches. Only one is landed: a short one beside it would void the dealer's look."""
    tries = [_page_through(feed, ask)]
    # A car that leaves mid-search shifts another out of sight, so even a search that counts as complete is repeated.
    while len(tries) < attempts and not tries[-1].is_exact and not tries[-1].error:
        tries.append(_page_through(feed, ask))
    return max(tries, key=lambda search: (search.is_exact, search.is_complete, search.cars.total()))


def _page_through(feed: Feed, ask: AskPage) -> Search:
    search, offset = Search(feed), 0
    while offset < MAX_CARS:
        try:
            page = ask(offset)
            total = integer(feed.value(page, "document", "result_number"))
            stated_offset = integer(feed.value(page, "document", "offset"))
            if total is None or (total and stated_offset is None):
                missing = feed.fields["document"]["result_number" if total is None else "offset"]
                raise AudiError(f"the answer has nothing at {missing}")
        except AudiError as error:
            search.error = str(error)
            break
        if stated_offset != offset and (total or offset):  # an empty result need not state its offset
            if not search.pages:
                search.error = f"the first page came back at offset {stated_offset}"
            break
        if not search.add(page):
            break
        offset += len(feed.records(page, "cars"))  # not the page size: a server may cap it
        if not 0 < offset < total:
            break
    return search
