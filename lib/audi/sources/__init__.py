"""Clients that write the landing folder."""

from collections.abc import Iterable
from datetime import date
from typing import TYPE_CHECKING

from audi.sources.report import FeedReport, Report

if TYPE_CHECKING:
    from audi.config.settings import Settings

__all__ = ["FeedReport", "Report", "fetch"]


def fetch(
    settings: "Settings", feeds: Iterable[str] = (), *, first: date | str | None = None, last: date | str | None = None
) -> Report:
    """Land what is missing of `feeds` (default: all), and say what landed and what failed.

    `first` and `last` ask for history, which only the portal's feeds have. Only a bad request raises: a service's
    failure is in the report, and `Report.raise_for_failures` turns it into an error.
    """
    from audi.sources.fetching import fetch_feeds  # not at the top: audi.settings imports this package

    return fetch_feeds(settings, list(feeds), first, last)
