"""The landed files of one portal snapshot.

The lake tracks a file by its stem, and keeps the rows of one that is gone. So no stem is ever dropped here, and a
corrected row is written under the stem of the row that it corrects.
"""

from collections import Counter, defaultdict
from contextlib import suppress
from functools import cached_property, reduce
from operator import or_
from pathlib import Path

from audi.config.settings import Settings
from audi.errors import AudiError
from audi.landing.reading import EMPTY_FILE, documents
from audi.landing.writing import DayFolder, parsed, stem_of
from audi.sources.corrections import Rows
from audi.sources.portal import PRODUCTS_TABLE, Snapshot, landed_row, table_name
from audi.sources.report import Report


class SnapshotFiles:
    def __init__(self, snapshot: Snapshot, settings: Settings) -> None:
        self._snapshot, self._feed = snapshot, settings.feeds[snapshot.feed]
        self._folder = DayFolder.of(settings, snapshot.feed, snapshot.day)
        self._paths: defaultdict[str, list[Path]] = defaultdict(list)  # by stem, in lower case
        self.texts: dict[Path, list[bytes]] = {}
        self.unread: dict[Path, str] = {}  # with the reason
        for path in self._folder.files_where(self._is_own):
            self._paths[stem_of(path).lower()].append(path)
            self.texts[path] = []
            for _, problem, text in documents(path, settings.max_file_megabytes):
                if text:
                    self.texts[path].append(text)
                elif problem and problem != EMPTY_FILE:
                    self.unread[path] = problem

    @cached_property
    def lines(self) -> Counter[bytes]:
        """As `landed_row` spells them, whoever landed them."""
        return reduce(or_, self._by_stem.values(), Counter())

    def shares(self, lines: Counter[bytes]) -> dict[str, Counter[bytes]]:
        """Which of the snapshot's next lines each stem is to hold. Raises AudiError if one would be left with none."""
        if len(self._paths) < 2:
            return {next(iter(self._paths), self._snapshot.table): lines}
        rows = Rows.of(lines, self._feed)
        shares = {
            stem: (held.keys() & lines.keys()) | rows.lines_with(Rows.of(held, self._feed).by_key)
            for stem, held in self._by_stem.items()
        }
        emptiest = min(shares, key=lambda stem: len(shares[stem]))
        shares[emptiest] |= set(lines).difference(*shares.values())
        for stem, share in shares.items():
            if not share and (self._by_stem[stem] or self.unread.keys() & self._paths[stem]):
                raise AudiError(
                    f"{self._paths[stem][0]} would be left with no rows, and a lake would keep its old ones; "
                    "take it out with `audi withdraw`, delete it, and try again"
                )
        return {stem: Counter({line: lines[line] for line in share}) for stem, share in shares.items() if share}

    def land(self, lines: Counter[bytes], replaced: int, report: Report) -> None:
        """Make these lines the snapshot's. `replaced` is only reported."""
        outcome, name = report.of(self._snapshot.feed), f"{self._snapshot.table}.jsonl.gz"
        try:
            for stem, share in self.shares(lines).items():
                outcome.landed.append(self._folder.write(name, sorted(share.elements()), self._paths.get(stem, [])))
        except AudiError as error:
            outcome.failures[str(self._snapshot)] = str(error)
        else:
            outcome.replaced += replaced

    def _is_own(self, stem: str) -> bool:
        """Any file of the products' day is theirs."""
        return self._snapshot.table in (PRODUCTS_TABLE, table_name(stem))

    @cached_property
    def _by_stem(self) -> dict[str, Counter[bytes]]:
        """A zipped copy beside a plain file adds nothing."""
        return {
            stem: reduce(or_, (Counter(map(self._respelled, self.texts[path])) for path in paths))
            for stem, paths in self._paths.items()
        }

    def _respelled(self, text: bytes) -> bytes:
        with suppress(AudiError):
            if isinstance(row := parsed(text), dict):
                return landed_row(row, self._feed)[1]
        return text
