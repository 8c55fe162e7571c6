"""What has landed and is not in use, and the command that would change that. `run` and `status` both say it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date

from audi.config.days import today
from audi.config.settings import Settings
from audi.lake.ledger import Ledger
from audi.lake.loads import Load
from audi.lake.recipe import command_line
from audi.landing.listing import LandedDay

SET_ASIDE, HELD_BACK, WITHDRAWN, IN_THE_FUTURE = "set aside", "held back", "withdrawn", "in the future"


@dataclass(frozen=True)
class Notice:
    feed: str
    day: date
    state: str
    reason: str
    remedy: str
    needs_attention: bool = True

    def __str__(self) -> str:
        return f"{self.feed} of {self.day}, {self.state}: {self.reason}. {self.remedy}"


def notices(ledger: Ledger, settings: Settings) -> list[Notice]:
    """Latest day first."""
    # A day that was set aside is news in the publish that brought it, and until its feed lands a sound one.
    before = next(reversed(ledger.publishes[:-1]), None)
    brought = {load.key for load in ledger.loads_since(before)}
    last_sound = ledger.watermarks
    found = []
    for load in ledger.loads.values():
        if load.set_aside and not load.is_withdrawn:
            is_news = load.key in brought or load.snapshot_date > last_sound.get(load.feed, date.min)
            remedy = f"If it is right: {command_line(settings, 'accept', *load.key)}"
            found.append(Notice(*load.key, SET_ASIDE, load.set_aside, remedy, is_news))
        found += [*refusals(load, settings), *_withdrawals(load, settings)]
    return sorted(found, key=lambda notice: (notice.day, notice.feed), reverse=True)


def future_days(landed: Iterable[LandedDay]) -> list[Notice]:
    remedy = "It is loaded when that day comes; if its name is wrong, rename it"
    ahead = (files for files in landed if files.day > today())
    return [Notice(*files.key, IN_THE_FUTURE, f"{files.folder} was not loaded", remedy) for files in ahead]


def refusals(load: Load, settings: Settings) -> Iterator[Notice]:
    for refusal in load.refusals:
        accept = command_line(settings, "accept", *load.key, "--landing", refusal.landing)
        if refusal.file_name is None:
            remedy = f"What the lake held stays in use. To keep both: {accept} --add; to keep only the folder's: "
            yield Notice(*load.key, SET_ASIDE, refusal.reason, f"{remedy}{accept} --replace")
        else:
            words = ["accept", *load.key, "--landing", refusal.landing, "--file", refusal.file_name]
            remedy = f"The lake keeps its own copy. If the new one is right: {command_line(settings, *words)}"
            yield Notice(*load.key, HELD_BACK, f"{refusal.file_name}: {refusal.reason}", remedy)


def _withdrawals(load: Load, settings: Settings) -> Iterator[Notice]:
    if load.is_withdrawn or load.withdrawals:
        files = len({one.file_name for one in load.withdrawals})
        parts = sorted({f"{files} of its files" if one.scope == "day" else one.scope for one in load.withdrawals})
        remedy = f"To undo: {command_line(settings, 'withdraw', *load.key, '--undo')}"
        yield Notice(*load.key, WITHDRAWN, "the whole day" if load.is_withdrawn else ", ".join(parts), remedy, False)
