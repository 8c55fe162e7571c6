"""What a check concludes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from audi.engine.failures import naming_causes
from audi.errors import AudiError


@dataclass(frozen=True)
class Verdict:
    subject: str
    state: Literal["ok", "unsure", "skipped", "fault"]
    detail: str
    correction: tuple[str, str] | None = None  # the dotted name of a setting, and the value to give it


def verdict_of(subject: str, check: Callable[[], str]) -> Verdict:
    """`check` says what it found, or raises what is wrong."""
    try:
        with naming_causes():
            return Verdict(subject, "ok", check())
    except (AudiError, OSError) as error:
        return Verdict(subject, "fault", str(error))
