"""Which feeds a fetch covers, in what order, with each one's failure kept from the others."""

from datetime import date, timedelta
from types import ModuleType

from audi.config import days
from audi.config.settings import Settings
from audi.errors import AudiError, nearest
from audi.landing.writing import DayFolder
from audi.sources.live import LiveFeeds
from audi.sources.portal import INVENTORY, PRODUCTS
from audi.sources.report import Report

LIVE = ("pss_dealers", "onegraph_carlines", "catalog_features", "onegraph_inventory")  # each after the one it needs
PORTAL = (INVENTORY, PRODUCTS)


def fetch_feeds(settings: Settings, feeds: list[str], first: date | str | None, last: date | str | None) -> Report:
    today = days.today()
    end = days.past_day(last) if last else today
    start = days.past_day(first) if first else end - timedelta(settings.snapshot_lookback_days)
    if start > end:
        raise AudiError(f"the first day, {start}, is after the last, {end}")
    feeds = [name.strip().lower() for name in feeds] or list(PORTAL if first or end < today else LIVE + PORTAL)
    for name in feeds:
        if name not in LIVE + PORTAL:
            raise AudiError(f"unknown feed {name}; {nearest(name, LIVE + PORTAL)}")
        if name in LIVE and end < today:
            raise AudiError(f"{name} only tells how things stand today, so it cannot be fetched for {end}")
    DayFolder.of(settings, feeds[0], today)  # with no landing folder, fail once and before any request

    report = Report()
    for name in (name for name in LIVE + PORTAL if name in feeds):
        outcome = report.of(name)
        try:
            if name in LIVE:
                getattr(LiveFeeds(settings, today, report), name)()
            else:
                bigquery_module().fetch_snapshots(settings, name, start, end, report)
        except (AudiError, OSError) as error:
            outcome.error = str(error)
    return report


def bigquery_module() -> ModuleType:
    """It needs an extra, so it is imported only when it is used."""
    try:
        from audi.sources import bigquery
    except ImportError:
        raise AudiError("BigQuery's client is not installed: pip install 'audi-lakehouse[bigquery]'") from None
    return bigquery
