"""What every part of one market shares: its calendar and its luck.

Inside the simulator a day is a number: 0 is the first day, and earlier days are negative.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from hashlib import blake2b
from random import Random
from typing import Literal, get_args

import msgspec

Trouble = Literal[
    "absurd year",
    "backup shard",
    "broken line",
    "dealer exit",
    "empty file",
    "empty table",
    "error",
    "filler vin",
    "formatted price",
    "invalid vin",
    "line exit",
    "listed twice",
    "lost zero",
    "missing file",
    "outage",
    "payment as price",
    "price in cents",
    "replayed rows",
    "short",
    "sister store",
    "transit gap",
    "truncated",
]
ALL_TROUBLES: frozenset[Trouble] = frozenset(get_args(Trouble))
TASTES = {"WQS": 0.65, "PWK": 1.5, "6Y6Y": 0.65}  # buyers like the S line and one paint, and shun the warm weather pack


@dataclass(frozen=True)
class Scenario:
    seed: int
    first_date: date
    last_day: int
    troubles: frozenset[Trouble]
    tastes: Mapping[str, float]  # what the code of an option or a color multiplies a vehicle's days on the lot by

    def date(self, day: int) -> date:
        return self.first_date + timedelta(day)

    def partway(self, share: float) -> int:
        """A day that far through the market, so that a short one sees the same events as a long one."""
        return 1 + int(share * self.last_day)

    def random(self, *topic: object) -> Random:
        return Random(repr((self.seed, topic)))

    def roll(self, *topic: object) -> float:
        """A number in [0, 1) fixed by the topic alone, so that days can be asked for in any order."""
        return int.from_bytes(blake2b(repr((self.seed, topic)).encode(), digest_size=6).digest()) / 2**48

    def has(self, trouble: Trouble) -> bool:
        return trouble in self.troubles

    def trouble(self, rate: float, trouble: Trouble, *topic: object) -> bool:
        return self.has(trouble) and self.roll(trouble, *topic) < rate


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()
