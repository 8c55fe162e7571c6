"""Each feed's credential, and its paths against one small answer."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Any

from audi.config import days
from audi.config.settings import Settings
from audi.doctor.live_feed import LiveFeed
from audi.doctor.paths import PathCheck
from audi.doctor.shapes import SampleShape
from audi.doctor.verdicts import Verdict, verdict_of
from audi.errors import AudiError
from audi.sources import questions
from audi.sources.answers import dealer_id
from audi.sources.feed_client import Variables
from audi.sources.fetching import PORTAL, bigquery_module
from audi.sources.portal import INVENTORY

CARS, DEALERS = 20, 3
ROWS, PORTAL_DAYS = 200, 7
IMPATIENT = {"attempts": 2, "max_wait_seconds": 15}  # someone is watching
NO_DEALER = "00000"  # with no real one to ask about, the service still judges the query


class FeedChecks:
    """The dealers and a model come from the answers of their own feeds, since nothing may have landed yet."""

    def __init__(self, settings: Settings) -> None:
        limits = {name: min(limit, getattr(settings.sources, name)) for name, limit in IMPATIENT.items()}
        self._settings = settings.model_copy(update={"sources": settings.sources.model_copy(update=limits)})
        self._asked: dict[str, LiveFeed] = {}

    def check(self, name: str) -> Iterator[Verdict]:
        if credential := self._credential(name):
            yield credential
            if credential.state == "fault":
                yield Verdict(name, "skipped", "it needs the credential")
                return
        try:
            yield from self._portal(name) if name in PORTAL else self._live(name).verdicts()
        except (AudiError, OSError) as error:
            yield Verdict(name, "fault", str(error))

    def _credential(self, name: str) -> Verdict | None:
        """Whether the service accepts it shows in the feed's own verdict."""

        def well_formed() -> str:
            sources = self._settings.sources
            (bigquery_module().client_of(sources) if name in PORTAL else questions.service_of(name, sources)).close()
            return "it is set, and well formed"

        secret = "bigquery-key" if name in PORTAL else "pss-client-id" if name == "pss_dealers" else None
        return verdict_of(f"credential {secret}", well_formed) if secret else None

    def _live(self, name: str) -> LiveFeed:
        if name not in self._asked:
            self._asked[name] = LiveFeed(name, self._settings, self._requests(name))
        return self._asked[name]

    def _requests(self, name: str) -> list[Variables]:
        sources, feeds = self._settings.sources, self._settings.feeds
        if name == "onegraph_inventory":
            listed = sorted(questions.dealers_in(self._answers("pss_dealers"), feeds["pss_dealers"]))
            dealers = [*map(dealer_id, sources.extra_dealers), *filter(questions.DEALER_ID.fullmatch, listed)]
            return [questions.stock_page(sources, dealer, 0, CARS) for dealer in dealers[:DEALERS] or [NO_DEALER]]
        if name == "catalog_features":
            catalogs = questions.catalogs_in(self._answers("onegraph_carlines"), feeds["onegraph_carlines"])
            return [catalogs[whole] for whole in filter(questions.CATALOG_ID.fullmatch, catalogs)][:1]
        return [questions.LISTING]

    def _answers(self, name: str) -> list[Any]:
        with suppress(AudiError):  # that feed's own check says why
            return [self._live(name).document]
        return []

    def _portal(self, name: str) -> Iterator[Verdict]:
        feed, last = self._settings.feeds[name], days.today()
        rows = bigquery_module().sample_rows(self._settings, name, last - timedelta(PORTAL_DAYS), last, ROWS)
        if not rows:
            yield Verdict(name, "unsure", f"it answers, but with no row of the last {PORTAL_DAYS} days to check")
            return
        blob = feed.fields["document"]["blob"]
        blobs = [row.get(blob) for row in rows]
        records = [one for stated in blobs for one in (stated if isinstance(stated, list) else [stated])]
        check = PathCheck(name, feed)
        # To the row, a blob is one value. Its own paths start inside it.
        columns = [{column: value and str(value) for column, value in row.items()} for row in rows]
        found = list(check.verdicts("document", SampleShape(columns)))
        if any(records):
            found += check.verdicts("order" if name == INVENTORY else "options", SampleShape(records))
        yield Verdict(name, "ok", "it answers" if found else "it answers, with a value at every path")
        yield from found
