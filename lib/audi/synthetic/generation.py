"""Set algebra: what one set of option codes becomes on one model. It knows ids and codes, and nothing else."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple

Codes = frozenset[str]

BLOCK = 512  # sets are rewritten this many at a time, however many combinations there are


class Step(NamedTuple):
    """A swap. An add is a swap that loses nothing."""

    rule: int
    loses: Codes
    gains: Codes
    optional: bool

    def apply(self, sets: set[Codes]) -> set[Codes]:
        loses, gains = self.loses, self.gains
        changed = {(s - loses if loses else s) | gains if loses <= s else s for s in sets}
        return sets | changed if self.optional else changed


class Rename(NamedTuple):
    rule: int
    old: str
    new: str


class Exclusion(NamedTuple):
    rule: int
    codes: Codes

    def allowed(self, sets: set[Codes]) -> set[Codes]:
        return {s for s in sets if len(s & self.codes) < 2}


@dataclass(frozen=True)
class ModelRules:
    """All the rules that cover one model, in the order in which they apply."""

    cap: int
    renames: tuple[Rename, ...] = ()
    steps: tuple[Step, ...] = ()
    exclusions: tuple[Exclusion, ...] = ()


class Feature(NamedTuple):
    code: str
    package: str | None = None
    is_available: bool | None = None
    brings: Sequence[str] = ()  # the feature ids that come with the code


class Offer:
    """The features of one model, by the code that brings them."""

    def __init__(self, features: Sequence[Feature]) -> None:
        own_rows = [feature for feature in features if feature.package is None]
        self._brought = {feature.code: feature.brings for feature in own_rows}
        self._orderable = frozenset(feature.code for feature in own_rows if feature.is_available is not False)
        self._listed = frozenset(feature.code for feature in features)

    def surviving(self, codes: Codes) -> Codes:
        """The codes that can be ordered by themselves. The rest retire."""
        return codes & self._orderable

    def why_retired(self, code: str) -> str | None:
        if code in self._orderable:
            return None
        if code in self._brought:
            return "is not available"
        return "comes only inside a package" if code in self._listed else "is not offered"

    def feature_ids(self, surviving: Codes) -> list[str]:
        return sorted(feature_id for code in surviving for feature_id in self._brought[code])


@dataclass
class Trace:
    """What happened to one source, for the dry run. Unlike generation, it holds a hash of every distinct set."""

    rules: set[int] = field(default_factory=set)
    retired: set[str] = field(default_factory=set)
    excluded: set[int] = field(default_factory=set)
    allowed: set[int] = field(default_factory=set)


@dataclass(frozen=True)
class Cohort:
    model_id: str
    rules: ModelRules
    offer: Offer

    def expand(self, codes: Iterable[str], trace: Trace | None = None) -> dict[str, Codes]:
        """The candidates of one source, by signature: at most `cap`, those whose signatures hash lowest."""
        prefix, cap = f"{self.model_id}|", self.rules.cap
        ranked: dict[bytes, tuple[str, Codes]] = {}
        for sets in _rewritten({self.renamed(codes, trace)}, self.rules.steps, trace):
            for valid in self._valid(sets, trace):
                signature = prefix + ",".join(sorted(valid))
                ranked[sha256(signature.encode()).digest()] = signature, valid
            if len(ranked) > 2 * cap:
                ranked = {digest: ranked[digest] for digest in sorted(ranked)[:cap]}
        return dict(ranked[digest] for digest in sorted(ranked)[:cap])

    def renamed(self, source: Iterable[str], trace: Trace | None = None) -> Codes:
        """A source's codes under this year's names."""
        codes = frozenset(source)
        hits = [rename for rename in self.rules.renames if rename.old in codes]
        if trace:
            trace.rules.update(rename.rule for rename in hits if rename.old != rename.new)
        return codes - {rename.old for rename in hits} | {rename.new for rename in hits}

    def _valid(self, sets: set[Codes], trace: Trace | None) -> set[Codes]:
        allowed = offered = set(map(self.offer.surviving, sets))
        for exclusion in self.rules.exclusions:
            allowed = exclusion.allowed(allowed)
        if trace:
            trace.retired.update(*(s - self.offer.surviving(s) for s in sets))
            dropped = offered - allowed
            trace.rules.update(e.rule for e in self.rules.exclusions if e.allowed(dropped) != dropped)
            trace.excluded.update(map(hash, dropped))
            trace.allowed.update(map(hash, allowed))
        return allowed


def _rewritten(sets: set[Codes], steps: Sequence[Step], trace: Trace | None) -> Iterator[set[Codes]]:
    """Every outcome of the steps, in blocks. An outcome may be in several."""
    for done, step in enumerate(steps):
        if len(sets) > BLOCK:
            waiting = list(sets)
            for half in (waiting[::2], waiting[1::2]):
                yield from _rewritten(set(half), steps[done:], trace)
            return
        if trace and any(step.loses <= s and s - step.loses | step.gains != s for s in sets):
            trace.rules.add(step.rule)
        sets = step.apply(sets)
    yield sets
