"""What a fetch or an import landed, and what it could not."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from audi.errors import AudiError

ITEMS_NAMED = 5


@dataclass
class FeedReport:
    feed: str
    landed: list[Path] = field(default_factory=list)  # the whole files that this run wrote
    kept: int = 0  # the files that were whole already
    replaced: int = 0  # the landed rows that gave way to a correction
    failures: dict[str, str] = field(default_factory=dict)  # the reason, by dealer, catalog id or snapshot
    missing: dict[str, dict[str, str]] = field(default_factory=dict)  # by field: the same, for files that lack it
    error: str | None = None  # why the feed as a whole failed

    @property
    def is_lost(self) -> bool:
        return bool(self.error or (self.failures and not self.landed and not self.kept))

    @property
    def is_whole(self) -> bool:
        return not (self.error or self.failures or self.missing)

    @property
    def summary(self) -> str:
        if self.error:
            return "failed"
        files = f"{len(self.landed)} landed, {self.kept} already there, {len(self.failures)} failed"
        replaced = f"; landed rows replaced: {self.replaced}" if self.replaced else ""
        return files + replaced + (f"; missing {', '.join(sorted(self.missing))}" if self.missing else "")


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

    def gaps(self) -> list[str]:
        """One line for each field that landed files lack, with the first reason."""
        lines = []
        for name, feed in self.feeds.items():
            for lacked, reasons in sorted(feed.missing.items()):
                items = ", ".join(reasons) if len(reasons) <= ITEMS_NAMED else f"{len(reasons)} files"
                lines.append(f"{name} {lacked}, in {items}: {next(iter(reasons.values()))}")
        return lines

    def raise_for_failures(self, *, strict: bool = False) -> None:
        """Raise if a whole feed was lost; if `strict`, if anything was."""
        if failed := [name for name, feed in self.feeds.items() if feed.is_lost or (strict and not feed.is_whole)]:
            raise AudiError(f"could not land all of {', '.join(failed)}; a rerun lands only what is missing")
