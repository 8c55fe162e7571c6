"""The parts of a set-up, and the order in which they are checked."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from audi.config.settings import Settings, nested
from audi.doctor import machine, places
from audi.doctor.feeds import FeedChecks
from audi.doctor.verdicts import Verdict
from audi.errors import AudiError, nearest
from audi.sources.fetching import LIVE, PORTAL


def examine(settings: Settings, parts: Sequence[str] = ()) -> list[Verdict]:
    """Check some parts, or all. One's fault never keeps another from being checked."""
    feeds = FeedChecks(settings)
    checks: dict[str, Callable[[], Iterator[Verdict]]] = {
        "machine": partial(machine.check, settings),
        "folders": partial(places.check_folders, settings),
        "executors": partial(places.check_executors, settings),
        **{name: partial(feeds.check, name) for name in LIVE + PORTAL},
    }
    wanted = [part.strip().lower() for part in parts] or list(checks)
    for part in wanted:
        if part not in checks:
            raise AudiError(f"unknown part {part}; {nearest(part, checks)}")
    verdicts = (verdict for part, check in checks.items() if part in wanted for verdict in check())
    return list(dict.fromkeys(verdicts))  # two feeds share a credential


def corrections(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    """Nested as in a settings file."""
    return nested(dict(verdict.correction for verdict in verdicts if verdict.correction))
