"""What each live feed is asked, and of whom. `audi fetch` and `audi doctor` ask alike."""

import re
from collections.abc import Iterable
from typing import Any

from audi.config.feeds import Feed
from audi.config.services import Sources
from audi.config.settings import Settings
from audi.sources.answers import code, dealer_id, integer
from audi.sources.feed_client import FeedClient, Variables
from audi.sources.graphql import Client
from audi.sources.queries import Query
from audi.sources.secrets import secret

MARKET = {"brand": "A", "country": "us", "language": "en"}
LISTING: Variables = {"identifier": {"country": MARKET["country"], "language": MARKET["language"]}}
CATALOG_ID = re.compile(r"[A-Z0-9]{6}[0-9]{1,2}([A-Z0-9]{3})*_[0-9]{4}")
DEALER_ID = re.compile(r"[A-Z0-9]{5}")


def service_of(name: str, sources: Sources) -> Client:
    if name == "pss_dealers":
        return Client(sources.pss_url, {"clientid": secret("pss-client-id", sources.secret_scope)}, sources)
    headers = {"apollographql-client-name": sources.client_name, "apollographql-client-version": sources.client_version}
    return Client(sources.onegraph_url, headers, sources)


def client_of(name: str, settings: Settings) -> FeedClient:
    query = Query.of(name, settings.feeds[name])
    return FeedClient(service_of(name, settings.sources), query)


def stock_page(sources: Sources, dealer: str, offset: int, limit: int) -> Variables:
    criteria = [{"id": "stat-import", "items": [sources.stock_import]}, {"id": "dealer", "items": [dealer]}]
    return {
        "stockIdentifier": {"marketIdentifier": MARKET, "stockCarsType": "NEW"},
        "searchParameter": {"paging": {"limit": limit, "offset": offset}, "criteria": criteria},
    }


def dealers_in(directories: Iterable[Any], feed: Feed) -> set[str]:
    """Their ids, well formed or not."""
    dealers = (dealer for directory in directories for dealer in feed.records(directory, "dealers"))
    return {dealer_id(feed.value(dealer, "dealers", "id")) for dealer in dealers}


def catalogs_in(structures: Iterable[Any], feed: Feed) -> dict[str, Variables]:
    """The request for each real model's catalog, by its id, well formed or not."""
    entries = (
        model
        for structure in structures
        for carline in feed.records(structure, "groups", "carlines")
        if code(feed.value(carline, "carlines", "is_fake")) != "TRUE"
        for model in feed.records(carline, "trimlines", "models", group="carlines")
    )
    catalogs = {}
    for entry in entries:
        model_code = code(feed.value(entry, "models", "code"))
        version, year = (integer(feed.value(entry, "models", part)) for part in ("version", "year"))
        extensions = [code(part) for part in feed.value(entry, "models", "extensions") or [] if code(part)]
        whole = f"{model_code}{version}{''.join(extensions)}_{year}"
        catalogs[whole] = {"id": whole, "code": model_code, "version": version, "year": year, "extensions": extensions}
    return catalogs
