"""What a fetch or an import landed, and what it could not."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from audi.errors import AudiError


@dataclass
class FeedReport:
    feed: str
    landed: list[Path] = field(default_factory=list)  # the whole files that this run wrote
    kept: int = 0  # the files that were whole already
    replaced: int = 0  # the landed rows that gave way to a correction
    failures: dict[str, str] = field(default_factory=dict)  # the reason, by dealer, catalog id or snapshot
    error: str | None = None  # why the feed as a whole failed

    @property
    def is_lost(self) -> bool:
        return bool(self.error or (self.failures and not self.landed and not self.kept))

    @property
    def summary(self) -> str:
        if self.error:
            return "failed"
        files = f"{len(self.landed)} landed, {self.kept} already there, {len(self.failures)} failed"
        return f"{files}; landed rows replaced: {self.replaced}" if self.replaced else files


@dataclass
class Report:
    feeds: dict[str, FeedReport] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def of(self, feed: str) -> FeedReport:
        return self.feeds.setdefault(feed, FeedReport(feed))

    def summary(self) -> list[str]:
        return [f"{name}: {feed.summary}" for name, feed in self.feeds.items()]

    def problems(self) -> list[str]:
        """One line for each distinct reason, naming all that it struck."""
        struck = defaultdict(list)
        for name, feed in self.feeds.items():
            if feed.error:
                struck["", feed.error].append(name)
            for item, reason in sorted(feed.failures.items()):
                struck[f"{name} ", reason].append(item)
        return [f"{feed}{', '.join(items)}: {reason}" for (feed, reason), items in struck.items()]

    def raise_for_failures(self, *, strict: bool = False) -> None:
        """Raise if a whole feed was lost; if `strict`, if anything was."""
        if failed := [name for name, feed in self.feeds.items() if feed.is_lost or (strict and feed.failures)]:
            raise AudiError(f"could not land all of {', '.join(failed)}; a rerun lands only what is missing")
