"""What the ledger knows of each feed's day. Which files the lake holds of it, the feed's raw table says itself."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Self

from audi.tables.columns import Field
from audi.tables.declaration import log_table

LOADED = "was loaded"
WHOLE_DAY = "day"  # the scope of a withdrawal that names no file or dealer

LOADS = log_table(
    "ops.loads",
    "One row per feed and day that was loaded. It is written before the data, so that a crash leaves it pending.",
    [
        "feed snapshot_date",
        Field("run_id", "int", "The last run that changed what is in use of the day."),
        Field("change", "string", "What that run did to it."),
        Field("is_withdrawn", "boolean", "The whole day is withdrawn."),
        Field(
            "withdrawals",
            "array<struct<scope: string, file_name: string, digest: string, lines: array<int>>>",
            "The files, or lines of one, that raw holds and nothing else uses. Each ends when its file is replaced.",
        ),
        Field("set_aside", "string", "Why the day is not believed, and so not used. Null if it is."),
        Field("accepted_digest", "string", "The digest of the sightings that `audi accept` vouched for."),
        Field(
            "profile",
            "struct<sightings: int, digest: string, list_prices: int, asking_prices: int, statuses: int>",
            "For an inventory feed: the day's sightings, a hash of them, and how many have each readable value.",
        ),
        Field(
            "refusals",
            "array<struct<landing: string, file_name: string, reason: string>>",
            "Landed files that were not taken in. With no file_name, that is all the day's new and changed files.",
        ),
        Field("files", "int", "The number of files that raw holds."),
        Field("text_bytes", "bigint", "An estimate of their size when unzipped."),
        Field("fingerprint", "string", "Hash of the landed names and bytes that were last compared with raw."),
        Field("stamp", "string", "Hash of their names, sizes and times, which spares reading them again."),
    ],
)


@dataclass(frozen=True)
class Withdrawal:
    scope: str  # what the command named: "day", "file <name>" or "dealer <id>"
    file_name: str
    digest: str
    lines: list[int] | None = None  # None for all of them


@dataclass(frozen=True)
class Refusal:
    landing: str
    file_name: str | None
    reason: str


@dataclass(frozen=True)
class Profile:
    sightings: int = 0
    digest: str = ""
    list_prices: int = 0
    asking_prices: int = 0
    statuses: int = 0


@dataclass
class Load:
    feed: str
    snapshot_date: date
    run_id: int
    change: str = LOADED
    is_withdrawn: bool = False
    withdrawals: list[Withdrawal] = field(default_factory=list)
    set_aside: str | None = None
    accepted_digest: str | None = None
    profile: Profile | None = None
    refusals: list[Refusal] = field(default_factory=list)
    files: int = 0
    text_bytes: int = 0
    fingerprint: str | None = None
    stamp: str | None = None

    @classmethod
    def of_row(cls, row: dict[str, Any]) -> Self:
        stated = {name: value for name, value in row.items() if value is not None}
        nested: dict[str, Any] = {
            "withdrawals": [Withdrawal(**withdrawal) for withdrawal in stated.get("withdrawals", [])],
            "refusals": [Refusal(**refusal) for refusal in stated.get("refusals", [])],
            "profile": Profile(**stated["profile"]) if "profile" in stated else None,
        }
        older_format: dict[str, Any] = {"change": "was withdrawn" if row["is_withdrawn"] else LOADED}
        return cls(**older_format | stated | nested)

    def __str__(self) -> str:
        return f"{self.feed} of {self.snapshot_date}"

    @property
    def key(self) -> tuple[str, date]:
        return self.feed, self.snapshot_date

    @property
    def withdrawn_files(self) -> set[str]:
        return {one.file_name for one in self.withdrawals if one.lines is None}

    def mark(self, run_id: int, change: str) -> None:
        """Make the day pending: until a run publishes, each one derives it again from raw."""
        self.run_id, self.change = run_id, change


def batches(loads: Iterable[Load], megabytes: int) -> list[list[date]]:
    """The days of some loads in order, as many at a time as fit the size. Only a large backfill has several."""
    sizes: Counter[date] = Counter()
    for load in loads:
        sizes[load.snapshot_date] += load.text_bytes
    groups: list[list[date]] = []
    room = 0
    for day in sorted(sizes):
        if not groups or sizes[day] > room:
            groups.append([])
            room = megabytes << 20
        groups[-1].append(day)
        room -= sizes[day]
    return groups


def day_changes(loads: Iterable[Load], passed: date) -> list[str]:
    """What was done to some days, in words. A day after `passed` that was merely loaded is no news."""
    groups = defaultdict(list)
    for load in sorted(loads, key=lambda load: load.key):
        change = "was set aside" if load.set_aside else load.change
        if change != LOADED:
            groups[load.feed, change].append(load.snapshot_date)
        elif load.snapshot_date <= passed:
            groups[load.feed, f"{LOADED} late or again"].append(load.snapshot_date)
    return [f"{feed} of {_span(days)} {change}" for (feed, change), days in groups.items()]


def _span(days: list[date]) -> str:
    return str(days[0]) if len(days) == 1 else f"{len(days)} days from {days[0]} to {days[-1]}"
