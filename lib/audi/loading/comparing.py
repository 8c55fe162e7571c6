"""A landed day against what the lake holds of it: which files to take in, and which to refuse.

a file that is gone          keeps its rows
the same text                changes nothing, zipped or not, and under another name too
a changed file               replaces its own rows, unless it is unreadable, cut, or lacks most of them
a new file                   is added, unless it might stand in for one that is gone
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from audi.errors import AudiError
from audi.lake.stored_files import File
from audi.landing.file_names import stem, subject


@dataclass(frozen=True)
class Content:
    """What a file's text decodes to."""

    keys: frozenset[str] = frozenset()
    broken_documents: int = 0


@dataclass(frozen=True)
class Choice:
    """What `audi accept` says of a day's landed files."""

    add: bool = False
    replace: bool = False
    file_name: str | None = None

    def __post_init__(self) -> None:
        if self.add + self.replace + bool(self.file_name) > 1:
            raise AudiError("give one of --add, --replace and --file")

    def __bool__(self) -> bool:
        return bool(self.flags)

    @property
    def flags(self) -> list[str]:
        return ["--file", self.file_name] if self.file_name else ["--add"] * self.add + ["--replace"] * self.replace

    def names(self, file: File) -> bool:
        return self.replace or stem(self.file_name or "") == stem(file.name)


@dataclass
class Decision:
    taken: list[str] = field(default_factory=list)  # landed names
    replaced: list[str] = field(default_factory=list)  # stored names
    refused: dict[str | None, str] = field(default_factory=dict)  # by landed name; None stands for the whole day


class Comparison:
    """Files are matched by stem. A stem has two files only where a zipped copy lies beside the plain one."""

    def __init__(self, feed: str, stored: Iterable[File], landed: Iterable[File], withdrawn: Collection[str]) -> None:
        self.feed, self.withdrawn = feed, withdrawn
        self.stored, self.landed = _by_stem(stored), _by_stem(landed)
        both = sorted(self.stored.keys() & self.landed.keys())
        self.changed = [name for name in both if not _digests(self.landed[name]) <= _digests(self.stored[name])]
        self.gone = [file for name, files in self.stored.items() if name not in self.landed for file in files]
        self.new = [file for name, files in self.landed.items() if name not in self.stored for file in files]

    def decide(self, before: Mapping[str, Content], after: Mapping[str, Content], choice: Choice) -> Decision:
        """`before` and `after` give the content of each changed stem, as stored and as landed."""
        if choice.replace:
            decision = Decision(_names(self.new), _names(self.gone))
        else:
            decision = self._decide_on_new_files(choice)
        if None in decision.refused:
            return decision
        for name in self.changed:
            landed = self.landed[name]
            loss = self._loss(name, before.get(name, Content()), after.get(name, Content()))
            if loss and not choice.names(landed[0]):
                decision.refused[landed[0].name] = loss
            else:
                decision.taken += _names(landed)
                decision.replaced += _names(self.stored[name])
        return decision

    def _decide_on_new_files(self, choice: Choice) -> Decision:
        decision, added, gone = Decision(), [], list(self.gone)
        for file in self.new:
            former = next((old for old in gone if old.digest == file.digest and not self._differ(old, file)), None)
            if former is None:
                added.append(file)
                continue
            gone.remove(former)
            if former.problem and former.name not in self.withdrawn:  # no record is at stake, so the true name wins
                decision.taken.append(file.name)
                decision.replaced.append(former.name)

        at_stake = [old for old in gone if not old.problem and old.name not in self.withdrawn]
        unasked = (file for file in added if not choice.add and not choice.names(file))
        if doubt := next(((old, new) for new in unasked for old in at_stake if self._might_replace(old, new)), None):
            old, new = doubt
            return Decision(refused={None: f"{new.name} is new and {old.name} is gone, so it may add or replace"})
        decision.taken += _names(added)
        return decision

    def _differ(self, old: File, new: File) -> bool:
        """Their names say that they are about different dealers or models."""
        subjects = {subject(self.feed, old.name), subject(self.feed, new.name)}
        return len(subjects) == 2 and None not in subjects

    def _might_replace(self, old: File, new: File) -> bool:
        return not self._differ(old, new) or old.digest == new.digest  # a file that was landed under the wrong dealer

    def _loss(self, name: str, before: Content, after: Content) -> str | None:
        """Why the landed file must not replace the stored one."""
        stored, landed = self.stored[name], self.landed[name]
        if all(file.problem for file in stored):
            return None
        if all(file.problem for file in landed):
            return landed[0].problem
        lost, is_cut = len(before.keys - after.keys), after.broken_documents > before.broken_documents
        if is_cut and (lost or not after.keys):
            return "its JSON is cut or broken"
        # A withdrawal has named the stored records, so any file that holds some may take their place.
        is_spare = stored[0].name in self.withdrawn and after.keys
        if 2 * lost > len(before.keys) and not is_spare:
            return f"it lacks {lost} of the {len(before.keys)} records that the lake holds of it"
        return None


def _by_stem(files: Iterable[File]) -> dict[str, list[File]]:
    groups = defaultdict(list)
    for file in sorted(files, key=lambda file: file.name):
        groups[stem(file.name)].append(file)
    return dict(groups)


def _digests(files: Iterable[File]) -> set[str]:
    return {file.digest for file in files}


def _names(files: Iterable[File]) -> list[str]:
    return [file.name for file in files]
