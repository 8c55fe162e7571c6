"""The one rule by which a level is held against its own history."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from statistics import median

USUAL_DAYS = 7


@dataclass(frozen=True)
class Break:
    day: date
    usual: float  # the median of the days before
    now: float


def lasting_break(series: Mapping[date, float], is_far: Callable[[float, float], bool]) -> Break | None:
    """The first day on which a series, given in order, jumped far from its usual level and has not come back.

    A drift is no break, and neither is the recovery from a dip. A break goes on being found while it lasts, because it
    is held against the days before it, and not against those before today.
    """
    days, values = list(series), list(series.values())
    for at in range(1, len(values)):
        if is_far(values[at - 1], values[at]):
            usual = median(values[max(at - USUAL_DAYS, 0) : at])
            if all(is_far(usual, value) for value in values[at:]):
                return Break(days[at], usual, values[-1])
    return None
