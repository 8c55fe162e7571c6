"""Withdrawn rows stay in raw, so that a withdrawal can be undone. The ledger says which nothing else may read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, Self

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.config.feeds import INVENTORY_FEEDS
from audi.config.settings import Settings
from audi.engine.arrow import records
from audi.errors import AudiError, nearest
from audi.lake.delta import Lake
from audi.lake.loads import WHOLE_DAY, Load, Withdrawal
from audi.lake.stored_files import FILE, File, files_in, stored_rows
from audi.landing import values
from audi.landing.file_names import stem
from audi.landing.listing import LandedDay
from audi.loading.surveying import is_among, records_table


@dataclass(frozen=True)
class Part:
    """What a command names of a feed's day: one file, one dealer, or else all of it."""

    file_name: str | None = None
    dealer_id: str | None = None

    @classmethod
    def named(cls, file_name: str | None, dealer: str | None) -> Self:
        """From what a person typed. A blank name must not stand for the whole day."""
        if file_name is not None and dealer is not None:
            raise AudiError("give --file or --dealer, not both")
        part = cls(file_name and Path(file_name.strip()).name, dealer and values.dealer_id(dealer))
        if not part and (typed := dealer if file_name is None else file_name) is not None:
            raise AudiError(f"'{typed}' names no {'dealer' if file_name is None else 'file'}")
        return part

    def __bool__(self) -> bool:
        return bool(self.file_name or self.dealer_id)

    @property
    def flags(self) -> list[str]:
        return f"--{self.scope}".split(" ", 1) if self else []

    @property
    def scope(self) -> str:
        if self.file_name:
            return f"file {self.file_name}"
        return f"dealer {self.dealer_id}" if self.dealer_id else WHOLE_DAY

    def change(self, verb: str) -> str:
        return f"was {verb}" if not self else f"had {self.scope} {verb}"


ALL = Part()


def in_use(raw: DataFrame, loads: Collection[Load]) -> DataFrame:
    """The rows of one feed's raw table that are not withdrawn."""
    withdrawals = [(load.snapshot_date, one) for load in loads for one in load.withdrawals]
    files = [(day, one.file_name) for day, one in withdrawals if one.lines is None]
    lines = [(day, one.file_name, line) for day, one in withdrawals for line in one.lines or ()]
    return raw.where(~is_among(files, *FILE) & ~is_among(lines, *FILE, "line_number")) if withdrawals else raw


def withdraw(lake: Lake, load: Load, part: Part, settings: Settings) -> str:
    """Enter the withdrawal in the load, and say what it takes out."""
    files, lines = _survey(lake, load, settings)
    named = _lines_of(part, load, files, lines)
    for file in files:
        if numbers := sorted(line["line_number"] for line in named if line["file_name"] == file.name):
            one = Withdrawal(part.scope, file.name, file.digest, numbers if len(numbers) < file.rows else None)
            if one not in load.withdrawals:
                load.withdrawals.append(one)
    load.is_withdrawn = _is_all_withdrawn(load, files)
    return f"Took out of {load}: {_summary(named)}."


def undo(lake: Lake, load: Load, part: Part, settings: Settings) -> str:
    """Strike the part's withdrawals from the load, and say what comes back."""
    files, lines = _survey(lake, load, settings)
    named = _lines_of(part, load, files, lines)
    was_out = [line for line in named if _is_withdrawn(load, line)]
    staying = []
    for one in load.withdrawals:
        numbers = {line["line_number"] for line in lines if line["file_name"] == one.file_name}
        freed = {line["line_number"] for line in named if line["file_name"] == one.file_name}
        if not freed:
            staying.append(one)
        elif left := sorted(set(one.lines or numbers) - freed):
            staying.append(Withdrawal(one.scope, one.file_name, one.digest, left))
    load.withdrawals = staying
    load.is_withdrawn = _is_all_withdrawn(load, files)
    return f"Put back into {load}: {_summary(was_out)}."


def end_outdated_withdrawals(lake: Lake, feed: str, loads: Sequence[Load], landed: Sequence[LandedDay]) -> None:
    """After raw was written: a withdrawal holds for as long as raw has the very text that it named."""
    loads = [load for load in loads if load.withdrawals or load.is_withdrawn]
    if not loads:
        return
    stored = files_in(stored_rows(lake, feed, [load.snapshot_date for load in loads]))
    in_folder: dict[date, set[str]] = {one.day: set(map(stem, one.files)) for one in landed}
    for load in loads:
        files = stored[load.snapshot_date]
        texts = {(file.name, file.digest) for file in files}
        ended = [one for one in load.withdrawals if (one.file_name, one.digest) not in texts]
        # A corrected day comes back as it now lies in the folder. A bad file that was deleted from it stays out.
        returning = in_folder.get(load.snapshot_date, ()) if any(one.scope == WHOLE_DAY for one in ended) else ()
        ended += [one for one in load.withdrawals if one.scope == WHOLE_DAY and stem(one.file_name) in returning]
        if ended:
            load.withdrawals = [one for one in load.withdrawals if one not in ended]
            load.change = "was corrected, which ended a withdrawal"
        load.is_withdrawn = _is_all_withdrawn(load, files)


def _survey(lake: Lake, load: Load, settings: Settings) -> tuple[list[File], list[dict[str, Any]]]:
    """The day's stored files, and each line of them with its number of records and the dealers that they are of."""
    raw = stored_rows(lake, load.feed, [load.snapshot_date])
    files = files_in(raw)[load.snapshot_date]
    if not files:
        day = load.snapshot_date
        raise AudiError(f"raw no longer holds {load}; land its files, and run with --from {day} --to {day}")
    decoded = records_table(load.feed)(raw, settings=settings)
    owners = [name for name in ("file_dealer_id", "dealer_id") if name in decoded.columns]
    dealer = F.coalesce(*owners, F.lit(None).cast("string"))
    counted = decoded.groupBy("file_name", "line_number").agg(
        F.count_if(F.col("reject_reason").isNull() & F.col("position").isNotNull()).alias("records"),
        F.collect_set(dealer).alias("dealers"),
    )
    lines = raw.select("file_name", "line_number").join(counted, ["file_name", "line_number"], "left")
    return files, [row | {"records": row["records"] or 0, "dealers": row["dealers"] or []} for row in records(lines)]


def _lines_of(part: Part, load: Load, files: list[File], lines: list[dict[str, Any]]) -> list[dict[str, Any]]:
    if part.file_name:
        if named := [line for line in lines if stem(line["file_name"]) == stem(part.file_name)]:
            return named
        raise AudiError(f"{load} has no file {part.file_name}; {nearest(part.file_name, (f.name for f in files))}")
    if not part.dealer_id:
        return lines
    if load.feed not in INVENTORY_FEEDS:
        raise AudiError(f"--dealer is for {' and '.join(INVENTORY_FEEDS)}")
    named = [line for line in lines if part.dealer_id in line["dealers"]]
    if not named:
        raise AudiError(f"{load} lists nothing at dealer {part.dealer_id}")
    if mixed := next((line for line in named if len(line["dealers"]) > 1), None):
        page = f"{mixed['file_name']} line {mixed['line_number']}"
        raise AudiError(f"{load}: the page in {page} lists other dealers too; name the file with --file instead")
    return named


def _is_withdrawn(load: Load, line: dict[str, Any]) -> bool:
    of_file = (one for one in load.withdrawals if one.file_name == line["file_name"])
    return any(one.lines is None or line["line_number"] in one.lines for one in of_file)


def _is_all_withdrawn(load: Load, files: list[File]) -> bool:
    def lines_out(file: File) -> int:
        return len({line for one in load.withdrawals if one.file_name == file.name for line in one.lines or ()})

    whole = load.withdrawn_files
    return all(file.name in whole or lines_out(file) == file.rows for file in files)


def _summary(lines: list[dict[str, Any]]) -> str:
    names = sorted({line["file_name"] for line in lines})
    dealers = sorted({dealer for line in lines for dealer in line["dealers"]})
    of_dealers = f" of dealer {dealers[0]}" if len(dealers) == 1 else f" of {len(dealers)} dealers" * bool(dealers)
    in_files = names[0] if len(names) == 1 else f"{len(names)} files"
    return f"{sum(line['records'] for line in lines):,} records{of_dealers}, in {in_files}"
