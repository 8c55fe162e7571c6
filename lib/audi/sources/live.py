"""The feeds that know only today: the dealer directory, the carlines, their catalogs and the dealers' stock."""

import re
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
from audi.sources.answers import code, dealer_id, integer
from audi.sources.graphql import Client
from audi.sources.report import Report
from audi.sources.secrets import secret
from audi.sources.stock_search import Search, search_stock

MARKET = {"brand": "A", "country": "us", "language": "en"}
CATALOG_ID = re.compile(r"[A-Z0-9]{6}[0-9]{1,2}([A-Z0-9]{3})*_[0-9]{4}")


@dataclass(frozen=True)
class LiveFeeds:
    """Each public method lands the feed of its name."""

    settings: Settings
    day: date
    report: Report

    def pss_dealers(self) -> None:
        self._land_listing("pss_dealers", "dealers")

    def onegraph_carlines(self) -> None:
        self._land_listing("onegraph_carlines", "groups", "carlines")

    def catalog_features(self) -> None:
        name = "catalog_features"
        feed, folder, models = self.settings.feeds[name], self._folder(name), self._models()

        def is_there(catalog_id: str) -> bool:
            return any(feed.value(old, "document", "features") is not None for old in folder.read(catalog_id))

        def land(client: Client, catalog_id: str) -> Path:
            answer = client.ask(id=catalog_id, **models[catalog_id])
            if feed.value(answer, "document", "features") is None:
                raise AudiError(f"the answer has nothing at {feed.fields['document']['features']}")
            return folder.write(f"{catalog_id}.json.gz", [encode(answer)], folder.files(catalog_id))

        self._land_each(name, self._missing(name, models, is_there), land)

    def onegraph_inventory(self) -> None:
        name = "onegraph_inventory"
        feed, folder, sources = self.settings.feeds[name], self._folder(name), self.settings.sources
        unfinished = [_failure("the sweep has not finished")]

        def landed(dealer: str) -> Search:
            return Search.landed(feed, folder.read(f"dealer_{dealer}"))

        def land(client: Client, dealer: str) -> Path:
            criteria = [{"id": "stat-import", "items": [sources.stock_import]}, {"id": "dealer", "items": [dealer]}]

            def ask(offset: int) -> Any:
                return client.ask(
                    stockIdentifier={"marketIdentifier": MARKET, "stockCarsType": "NEW"},
                    searchParameter={"paging": {"limit": sources.page_size, "offset": offset}, "criteria": criteria},
                )

            search = search_stock(feed, ask, sources.search_attempts)
            file, old = f"dealer_{dealer}.jsonl.gz", folder.files(f"dealer_{dealer}")
            pages = [encode(page) for page in search.pages]
            if search.is_complete:
                return folder.write(file, pages, old)
            if folder.texts(f"dealer_{dealer}") == unfinished or search.cars.total() > landed(dealer).cars.total():
                folder.write(file, [*pages, _failure(f"dealer {dealer}: {search.shortfall}")], old)
            raise AudiError(search.shortfall)

        missing = self._missing(name, self._dealers(), lambda dealer: landed(dealer).is_complete)
        # A killed sweep must not read as a sell-out, so each dealer starts with an incomplete search. It is in the
        # dealer's own file, which the answer replaces: a lake would keep a marker file even after it was deleted.
        for dealer in missing:
            if not folder.files(f"dealer_{dealer}"):
                folder.write(f"dealer_{dealer}.jsonl.gz", unfinished)
        self._land_each(name, missing, land)

    def _land_listing(self, name: str, *lists: str) -> None:
        feed, folder = self.settings.feeds[name], self._folder(name)
        if any(feed.records(old, *lists) for old in folder.read()):
            self.report.of(name).kept += 1
            return
        with closing(self._client(name)) as client:
            answer = client.ask(identifier={"country": MARKET["country"], "language": MARKET["language"]})
        if not feed.records(answer, *lists):
            raise AudiError(f"the answer lists no {lists[-1]}; check the query and paths under feeds.{name}")
        self.report.of(name).landed.append(folder.write(f"{lists[-1]}.json.gz", [encode(answer)], folder.files()))

    def _missing(self, name: str, items: Collection[str], is_there: Callable[[str], bool]) -> list[str]:
        missing = [item for item in sorted(items) if not is_there(item)]
        self.report.of(name).kept += len(items) - len(missing)
        return missing

    def _land_each(self, name: str, items: list[str], land: Callable[[Client, str], Path]) -> None:
        outcome, pool = self.report.of(name), ThreadPoolExecutor(self.settings.sources.concurrency)
        with closing(self._client(name)) as client:
            try:
                for item, future in [(item, pool.submit(land, client, item)) for item in items]:
                    try:
                        outcome.landed.append(future.result())
                    except AudiError as error:
                        outcome.failures[item] = str(error)
            finally:
                pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait for the queue

    def _dealers(self) -> set[str]:
        """Every dealer listed lately, so that a directory which fails or drops one does not end its coverage."""
        feed = self.settings.feeds["pss_dealers"]
        listed = {
            dealer_id(feed.value(dealer, "dealers", "id"))
            for directory in self._recent("pss_dealers")
            for dealer in feed.records(directory, "dealers")
        }
        dealers = {dealer for dealer in listed if re.fullmatch(r"[A-Z0-9]{5}", dealer)}
        self.report.warnings += [f"no search for the malformed dealer id {odd!r}" for odd in sorted(listed - dealers)]
        dealers |= {dealer_id(dealer) for dealer in self.settings.sources.extra_dealers}
        if not dealers:
            raise AudiError("no dealers to search: fetch pss_dealers first, or list them in sources.extra_dealers")
        return dealers

    def _models(self) -> dict[str, dict[str, Any]]:
        """The parts of each catalog id of the latest carlines."""
        feed, models = self.settings.feeds["onegraph_carlines"], {}
        entries = [
            model
            for structure in self._recent("onegraph_carlines", latest_only=True)
            for carline in feed.records(structure, "groups", "carlines")
            if code(feed.value(carline, "carlines", "is_fake")) != "TRUE"
            for model in feed.records(carline, "trimlines", "models", group="carlines")
        ]
        for entry in entries:
            model_code = code(feed.value(entry, "models", "code"))
            version, year = (integer(feed.value(entry, "models", part)) for part in ("version", "year"))
            extensions = [code(part) for part in feed.value(entry, "models", "extensions") or [] if code(part)]
            catalog_id = f"{model_code}{version}{''.join(extensions)}_{year}"
            if CATALOG_ID.fullmatch(catalog_id):
                models[catalog_id] = {"code": model_code, "version": version, "year": year, "extensions": extensions}
            else:
                self.report.warnings.append(f"no catalog request for the malformed model id {catalog_id!r}")
        if not models:
            raise AudiError("no catalog ids to ask for: fetch onegraph_carlines first")
        return models

    def _recent(self, name: str, *, latest_only: bool = False) -> Iterator[Any]:
        for age in range(self.settings.snapshot_lookback_days + 1):
            landed = DayFolder.of(self.settings, name, self.day - timedelta(age)).read()
            yield from landed
            if landed and latest_only:
                return

    def _folder(self, name: str) -> DayFolder:
        return DayFolder.of(self.settings, name, self.day)

    def _client(self, name: str) -> Client:
        feed, sources = self.settings.feeds[name], self.settings.sources
        if name == "pss_dealers":
            return Client(sources.pss_url, {"clientid": secret("pss-client-id", sources.secret_scope)}, feed, sources)
        headers = {
            "apollographql-client-name": sources.client_name,
            "apollographql-client-version": sources.client_version,
        }
        return Client(sources.onegraph_url, headers, feed, sources)


def _failure(message: str) -> bytes:
    """A document with no result, which `audi run` reads as an incomplete search."""
    return encode({"errors": [{"message": message}]})
