"""The landing folder as its writers see it. A file appears whole or not at all, and only when its content is new."""

import gzip
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, Literal, Self

import msgspec

from audi.config.settings import Settings
from audi.errors import AudiError
from audi.landing.atomic import drafting
from audi.landing.file_names import DATA_FILE
from audi.landing.reading import documents


@dataclass(frozen=True)
class DayFolder:
    """One feed's snapshot day. Files are named by stem: `x` is x.json or x.jsonl, zipped or not, in any letter case."""

    path: Path
    max_megabytes: int

    @classmethod
    def of(cls, settings: Settings, feed: str, day: date) -> Self:
        if settings.landing is None:
            raise AudiError("no landing folder: pass --landing, or set `landing` in the settings file")
        return cls(settings.landing / feed / day.isoformat(), settings.max_file_megabytes)

    def files(self, stem: str | None = None) -> list[Path]:
        """The data files with this stem, or all of them, in feed order."""
        return self.files_where(lambda found: stem is None or found.lower() == stem.lower())

    def files_where(self, is_wanted_stem: Callable[[str], bool]) -> list[Path]:
        names = (DATA_FILE.fullmatch(path.name) for path in self.path.glob("[!._]*"))
        return sorted(self.path / m[0] for m in names if m and is_wanted_stem(m["stem"]))

    def texts(self, stem: str | None = None) -> list[bytes]:
        """The documents of those files. A damaged file holds none, so that it is fetched again."""
        return [text for path in self.files(stem) for *_, text in documents(path, self.max_megabytes) if text]

    def read(self, stem: str | None = None) -> list[Any]:
        return [parsed(text) for text in self.texts(stem)]

    def write(self, name: str, lines: Sequence[bytes], replacing: Sequence[Path] = ()) -> Path:
        """Land one-line JSON documents as `name`, or under the stem of the files that they replace."""
        content = b"\n".join(lines) + b"\n"
        if len(content) > self.max_megabytes << 20:
            raise AudiError(f"larger than max_file_megabytes ({self.max_megabytes}), so `audi run` would refuse it")
        if replacing:  # the lake knows a file by its stem: under another, the new rows would join the old ones
            name = stem_of(replacing[0]) + name.removeprefix(stem_of(Path(name)))
        # Taking over the old name swaps the content in one step: no reader ever sees both.
        path = next((old for old in replacing if len(lines) == 1 or _is(old, "lines")), self.path / name)
        if _is(path, "zipped"):
            content = gzip.compress(content, compresslevel=6, mtime=0)
        if not path.exists() or path.read_bytes() != content:
            self.path.mkdir(parents=True, exist_ok=True)
            with drafting(path) as draft:
                draft.write_bytes(content)
        for old in set(replacing) - {path}:
            old.unlink()
        return path


def parsed(text: bytes | str) -> Any:
    """The JSON value, or None if it is broken."""
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return None


def stem_of(path: Path) -> str:
    return DATA_FILE.sub(r"\g<stem>", path.name)


def _is(path: Path, trait: Literal["lines", "zipped"]) -> bool:
    name = DATA_FILE.fullmatch(path.name)
    return bool(name and name[trait])
