"""The feeds that know only today: the dealer directory, the carlines, their catalogs and the dealers' stock."""

from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from msgspec.json import encode

from audi.config.settings import Settings
from audi.errors import AudiError
from audi.landing.writing import DayFolder
from audi.sources.answers import dealer_id
from audi.sources.feed_client import FeedClient, Variables, missing_from
from audi.sources.questions import CATALOG_ID, DEALER_ID, LISTING, catalogs_in, client_of, dealers_in, stock_page
from audi.sources.report import Report
from audi.sources.stock_search import Search, failure, search_stock


@dataclass(frozen=True)
class _Outcome:
    """Of the request for one file."""

    missing: set[str]  # the fields that the file now lacks
    written: Path | None = None  # None if the landed file was the better one


@dataclass(frozen=True)
class LiveFeeds:
    """Each public method lands the feed of its name. A file that lacks a field is asked for again."""

    settings: Settings
    day: date
    report: Report

    def pss_dealers(self) -> None:
        self._land_listing("pss_dealers", "dealers")

    def onegraph_carlines(self) -> None:
        self._land_listing("onegraph_carlines", "groups", "carlines")

    def catalog_features(self) -> None:
        name = "catalog_features"
        feed, folder, catalogs = self.settings.feeds[name], self._folder(name), self._catalogs()

        def landed(catalog_id: str) -> list[Any]:
            return [old for old in folder.read(catalog_id) if feed.value(old, "document", "features") is not None]

        def land(client: FeedClient, catalog_id: str) -> _Outcome:
            answer = client.ask(catalogs[catalog_id])
            if feed.value(answer, "document", "features") is None:
                raise AudiError(f"the answer has nothing at {feed.fields['document']['features']}")
            return _write(folder, f"{catalog_id}.json.gz", [answer], landed(catalog_id), folder.files(catalog_id))

        self._land_each(name, self._wanted(name, catalogs, landed), land)

    def onegraph_inventory(self) -> None:
        name = "onegraph_inventory"
        feed, folder, sources = self.settings.feeds[name], self._folder(name), self.settings.sources
        unfinished = [encode(failure("the sweep has not finished"))]

        def landed(dealer: str) -> Search:
            return Search.landed(feed, folder.read(f"dealer_{dealer}"))

        def complete_pages(dealer: str) -> list[Any]:
            return search.pages if (search := landed(dealer)).is_complete else []

        def land(client: FeedClient, dealer: str) -> _Outcome:
            def ask(offset: int, limit: int = sources.page_size) -> Any:
                return client.ask(stock_page(sources, dealer, offset, limit))

            search = search_stock(feed, ask, sources.search_attempts)
            file, old = f"dealer_{dealer}.jsonl.gz", folder.files(f"dealer_{dealer}")
            if search.is_complete:
                return _write(folder, file, search.pages, complete_pages(dealer), old)
            before = landed(dealer)
            has_more = search.cars.total() > before.cars.total() and not before.is_complete
            if has_more or folder.texts(f"dealer_{dealer}") == unfinished:
                folder.write(file, list(map(encode, search.as_incomplete(dealer))), old)
            raise AudiError(search.shortfall)

        wanted = self._wanted(name, self._dealers(), complete_pages)
        # A killed sweep must not read as a sell-out, so each dealer starts with an incomplete search. It is in the
        # dealer's own file, which the answer replaces: a lake would keep a marker file even after it was deleted.
        for dealer in wanted:
            if not folder.files(f"dealer_{dealer}"):
                folder.write(f"dealer_{dealer}.jsonl.gz", unfinished)
        self._land_each(name, wanted, land)

    def _land_listing(self, name: str, *lists: str) -> None:
        feed, folder, stem = self.settings.feeds[name], self._folder(name), lists[-1]
        landed = [old for old in folder.read() if feed.records(old, *lists)]
        if not self._wanted(name, [stem], lambda _: landed):
            return
        with closing(client_of(name, self.settings)) as client:
            answer = client.ask(LISTING)
        if not feed.records(answer, *lists):
            raise AudiError(f"the answer lists no {stem}; check the query and paths under feeds.{name}")
        self._note(name, stem, _write(folder, f"{stem}.json.gz", [answer], landed, folder.files()), client)

    def _wanted(self, name: str, items: Collection[str], landed: Callable[[str], list[Any]]) -> list[str]:
        wanted = [item for item in sorted(items) if not (documents := landed(item)) or missing_from(documents)]
        self.report.of(name).kept += len(items) - len(wanted)
        return wanted

    def _land_each(self, name: str, items: list[str], land: Callable[[FeedClient, str], _Outcome]) -> None:
        pool = ThreadPoolExecutor(self.settings.sources.concurrency)
        with closing(client_of(name, self.settings)) as client:
            try:
                for item, future in [(item, pool.submit(land, client, item)) for item in items]:
                    try:
                        self._note(name, item, future.result(), client)
                    except AudiError as error:
                        self.report.of(name).failures[item] = str(error)
            finally:
                pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait for the queue

    def _note(self, name: str, item: str, outcome: _Outcome, client: FeedClient) -> None:
        report = self.report.of(name)
        if outcome.written:
            report.landed.append(outcome.written)
        else:
            report.kept += 1
        for field in sorted(outcome.missing):
            report.missing.setdefault(field, {})[item] = client.reasons.get(field, "an earlier fetch lacked it")

    def _dealers(self) -> set[str]:
        """Every dealer listed lately, so that a directory which fails or drops one does not end its coverage."""
        listed = dealers_in(self._recent("pss_dealers"), self.settings.feeds["pss_dealers"])
        dealers = set(filter(DEALER_ID.fullmatch, listed))
        self.report.warnings += [f"no search for the malformed dealer id {odd!r}" for odd in sorted(listed - dealers)]
        dealers |= {dealer_id(dealer) for dealer in self.settings.sources.extra_dealers}
        if not dealers:
            raise AudiError("no dealers to search: fetch pss_dealers first, or list them in sources.extra_dealers")
        return dealers

    def _catalogs(self) -> dict[str, Variables]:
        """Those of the latest carlines."""
        name = "onegraph_carlines"
        listed = catalogs_in(self._recent(name, latest_only=True), self.settings.feeds[name])
        catalogs = {catalog_id: listed[catalog_id] for catalog_id in filter(CATALOG_ID.fullmatch, listed)}
        if not catalogs:
            cause = f"no model in {name} has a code, a version and a year" if listed else f"fetch {name} first"
            raise AudiError(f"no catalog ids to ask for: {cause}")
        malformed = sorted(listed.keys() - catalogs.keys())
        self.report.warnings += [f"no catalog request for the malformed model id {odd!r}" for odd in malformed]
        return catalogs

    def _recent(self, name: str, *, latest_only: bool = False) -> Iterator[Any]:
        for age in range(self.settings.snapshot_lookback_days + 1):
            landed = DayFolder.of(self.settings, name, self.day - timedelta(age)).read()
            yield from landed
            if landed and latest_only:
                return

    def _folder(self, name: str) -> DayFolder:
        return DayFolder.of(self.settings, name, self.day)


def _write(folder: DayFolder, file: str, documents: list[Any], landed: list[Any], replacing: list[Path]) -> _Outcome:
    """Land the documents, unless those that are there lack fewer fields."""
    missing, missing_before = missing_from(documents), missing_from(landed)
    if landed and len(missing_before) < len(missing):
        return _Outcome(missing_before)
    return _Outcome(missing, folder.write(file, list(map(encode, documents)), replacing))
