"""The days left to the lot, learned one status at a time. It works on counts, and needs no Spark.

A 30-day lake has seen no 60-day journey, but it has seen every leg of one. So each status gets a daily chance of
being left, from all who were in it that long (Kaplan-Meier), and the legs are added up by convolution. The lot is
a status like the others, which a sale ends.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from audi.domain.statuses import DEALER_STOCK

Curve = NDArray[np.float64]  # indexed by days

HORIZON = 400
QUANTILES = (0.1, 0.5, 0.9)
POOL_WEIGHT = 10  # all lines together count as this many vehicles of a line's own
TAIL_EXITS = 10  # from the day on which only this many exits remain, the chance of leaving is taken as steady
MAX_LEGS = 8


class Stays(NamedTuple):
    """Vehicles of one line that spent the same days in a status, and went the same way."""

    line: str  # the model code; empty where it is unknown
    status_code: str
    is_entry_seen: bool  # false where they were already in it when a feed began to look
    days: int
    next_status: str | None  # None for those still in it when last seen
    vehicles: int


@dataclass
class _Evidence:
    """The curves are worked out when first asked for, when all the stays are in."""

    stays: list[Stays] = field(default_factory=list)

    @cached_property
    def present(self) -> Curve:
        lasted = _by_days(self.stays)
        return lasted[::-1].cumsum()[::-1][:HORIZON]

    @cached_property
    def exits(self) -> Curve:
        return _by_days([group for group in self.stays if group.next_status])[:HORIZON]

    @cached_property
    def routes(self) -> Counter[str]:
        routes: Counter[str] = Counter()
        for group in self.stays:
            if group.next_status:
                routes[group.next_status] += group.vehicles
        return routes


def _by_days(stays: list[Stays]) -> Curve:
    """The vehicles that stayed each number of days, up to the HORIZON at least."""
    days = np.array([group.days for group in stays], int)
    return np.bincount(days, [group.vehicles for group in stays], HORIZON).astype(np.float64)


class Journeys:
    def __init__(self, stays: Iterable[Stays]) -> None:
        self._own: defaultdict[tuple[str, str], _Evidence] = defaultdict(_Evidence)
        self._pooled: defaultdict[str, _Evidence] = defaultdict(_Evidence)
        self._with_unseen: defaultdict[str, _Evidence] = defaultdict(_Evidence)  # these lasted at least their days
        for group in stays:
            if group.is_entry_seen or group.days:  # two statuses on a first day are one feed lagging the other
                self._with_unseen[group.status_code].stays.append(group)
            if group.is_entry_seen:
                self._pooled[group.status_code].stays.append(group)
                if group.line:
                    self._own[group.line, group.status_code].stays.append(group)
        self._hazard, self._onward = cache(self._find_hazard), cache(self._find_onward)

    def observations(self, line: str, status: str) -> tuple[int, int]:
        """The line's vehicles that were watched all through a status, and all that were seen to leave it."""
        return self._own[line, status].routes.total(), self._with_unseen[status].routes.total()

    def days_left(self, line: str, status: str, is_entry_seen: bool, spent: int) -> tuple[int, ...] | None:
        """The QUANTILES of the days to the lot, for a vehicle still in `status` after `spent` days of watching it."""
        onward = self._onward(line, status, MAX_LEGS)
        if onward.sum() < 0.5:  # some leg ahead was never seen to end
            return None
        hazard = self._hazard(line, status)
        ahead = hazard.take(np.arange(HORIZON) + spent + 1, mode="clip")
        # With an unknown start, every earlier start is as likely as the vehicle is to have lasted since.
        leaving = _lengths(ahead) if is_entry_seen else np.cumprod(1 - ahead) + _lengths(ahead)
        chances = np.convolve(leaving, onward)
        if not chances.any():  # the only stays that ended did so past the horizon
            return None
        return tuple(1 + day for day in _quantiles(chances))

    def days_before(self, line: str, spent: int) -> tuple[int, ...] | None:
        """The QUANTILES of the age of a vehicle that was on a lot when watching began, and stood `spent` days more.

        Vehicles arrive steadily, so each earlier day is as likely as a vehicle is to have lasted since.
        """
        if self._pooled[DEALER_STOCK].routes.total() < TAIL_EXITS:
            return None
        ahead = self._hazard(line, DEALER_STOCK).take(np.arange(HORIZON) + spent + 1, mode="clip")
        return _quantiles(np.concatenate([[1], np.cumprod(1 - ahead)]))

    def _find_hazard(self, line: str, status: str) -> Curve:
        """The chance of leaving on each day of a stay, given that it lasted until then."""
        own, pooled, everyone = self._own[line, status], self._pooled[status], self._with_unseen[status]
        exit_days = np.repeat(np.arange(HORIZON), pooled.exits.astype(int))
        tail = int(exit_days[-TAIL_EXITS:][0]) if exit_days.size else 0
        common = np.full(HORIZON, everyone.exits[tail:].sum() / (everyone.present[tail:].sum() + 1))
        common[:tail] = pooled.exits[:tail] / pooled.present[:tail]
        hazard: Curve = (own.exits + POOL_WEIGHT * common) / (own.present + POOL_WEIGHT)
        return hazard

    def _find_onward(self, line: str, status: str, legs: int) -> Curve:
        """The chance of reaching the lot each number of days after leaving a status, by routes that were watched."""
        pooled, own = self._with_unseen[status].routes, self._own[line, status].routes
        onward = np.zeros(HORIZON)
        for step in sorted(pooled):
            share = (own[step] + POOL_WEIGHT * pooled[step] / pooled.total()) / (own.total() + POOL_WEIGHT)
            if step == DEALER_STOCK:
                onward[0] += share
            elif legs:
                stay = _lengths(self._hazard(line, step))
                onward += share * np.convolve(stay, self._onward(line, step, legs - 1))[:HORIZON]
        return onward


def _quantiles(chances: Curve) -> tuple[int, ...]:
    reached = np.cumsum(chances)
    return tuple(map(int, np.searchsorted(np.round(reached / reached[-1], 9), QUANTILES)))


def _lengths(hazard: Curve) -> Curve:
    """The chance that a stay ends on each day."""
    lasted: Curve = np.concatenate([[1], np.cumprod(1 - hazard[:-1])])
    return hazard * lasted
