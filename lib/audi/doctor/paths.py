"""A feed's field paths against a real shape, with the nearest real path for each wrong one."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice

from audi.config.feeds import FIELD_PATH, Feed
from audi.doctor.shapes import SampleShape, Shape, follow
from audi.doctor.verdicts import Verdict

LIKENESS = 0.55  # below it, a guess would do more harm than none
MOST_PATHS = 3000  # a schema's types refer to each other without end
OTHERS_SHOWN = 12


@dataclass(frozen=True)
class PathCheck:
    name: str
    feed: Feed

    def verdicts(self, group: str, shape: Shape) -> Iterator[Verdict]:
        """For each doubtful path of a group, and of the groups in its lists."""
        paths = self.feed.fields[group]
        unseen = [field for field in paths if _is_unseen(shape, paths[field])]
        wrong = [field for field in paths if field not in unseen and not self._fits(field, shape, paths[field])]
        nearest = self._nearest(group, shape, wrong)
        for field, path in paths.items():
            subject = f"{self.name} {group}.{field}"
            if field in unseen:
                yield Verdict(subject, "unsure", f"no record of the sample has a value at {path}")
            elif field in nearest:
                correction = f"feeds.{self.name}.fields.{group}.{field}", nearest[field]
                yield Verdict(subject, "fault", f"{path} is wrong; the nearest is {nearest[field]}", correction)
            elif field in wrong:
                yield Verdict(subject, "fault", f"{path} is wrong; {self._others(group, *follow(shape, path))}")
            if field in self.feed.fields and self._fits(field, shape, right := nearest.get(field, path)):
                yield from self.verdicts(field, follow(shape, right)[1])

    def _fits(self, field: str, shape: Shape, path: str) -> bool:
        """A group's path must lead to records, and any other to a value."""
        taken, end = follow(shape, path)
        return ".".join(taken) == path and end.is_value != (field in self.feed.fields)

    def _nearest(self, group: str, shape: Shape, wrong: list[str]) -> dict[str, str]:
        """The closest pairs first, so that no real path is offered twice, nor one that is already read."""
        pairs = [(score, field, path) for field in wrong for score, path in self._candidates(group, field, shape)]
        nearest: dict[str, str] = {}
        for _, field, path in sorted(pairs, reverse=True):
            if field not in nearest and path not in (*nearest.values(), *self.feed.fields[group].values()):
                nearest[field] = path
        return nearest

    def _candidates(self, group: str, field: str, shape: Shape) -> Iterator[tuple[float, str]]:
        """The real paths of the same kind, below where a wrong one goes astray, with their likeness to it."""
        stated = self.feed.fields[group][field]
        taken, reached = follow(shape, stated)
        rest = stated.split(".")[len(taken) :]
        for steps in islice(_paths_below(reached, len(rest) + 1), MOST_PATHS):
            path = ".".join([*taken, *steps])
            is_settable = re.fullmatch(FIELD_PATH, path, re.ASCII)
            if is_settable and ("[]" in path) == ("[]" in stated) and self._fits(field, shape, path):
                scores = [_likeness(rest, steps), _likeness(rest[-1:], steps[-1:]), _likeness([field], steps)]
                if max(scores) >= LIKENESS:
                    yield sum(scores), path

    def _others(self, group: str, taken: list[str], reached: Shape) -> str:
        paths = [path.split(".") for path in self.feed.fields[group].values()]
        read = {steps[len(taken)] for steps in paths if steps[: len(taken)] == taken and steps[len(taken) :]}
        others = sorted(reached.below.keys() - read)
        if not others:
            return "no other field is there"
        return (
            f"the other fields there are {', '.join(others[:OTHERS_SHOWN])}{' and more' * (len(others) > OTHERS_SHOWN)}"
        )


def _is_unseen(shape: Shape, path: str) -> bool:
    """A null says neither whether a path is right, nor whether it is a list."""
    taken, reached = follow(shape, path)
    rest = path.split(".")[len(taken) :]
    end = reached.below.get(rest[0].removesuffix("[]"), reached) if rest else reached
    return isinstance(end, SampleShape) and end.is_empty


def _paths_below(shape: Shape, depth: int) -> Iterator[list[str]]:
    """The shortest first."""
    waiting: deque[tuple[list[str], Shape]] = deque([([], shape)])
    while waiting:
        steps, above = waiting.popleft()
        for step, below in above.below.items() if len(steps) < depth else ():
            waiting.append(([*steps, step], below))
            yield [*steps, step]


def _likeness(wanted: list[str], real: list[str]) -> float:
    one, other = (re.sub(r"[\W_]", "", "".join(steps)).lower() for steps in (wanted, real))
    is_part = min(len(one), len(other)) >= 3 and (one in other or other in one)  # as vin is of vinNumber
    return max(SequenceMatcher(None, one, other).ratio(), LIKENESS * is_part)
