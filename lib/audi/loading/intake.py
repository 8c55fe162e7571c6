"""From the landing folder into raw. No stored row leaves raw unless a sound copy of its file, or a command, says so."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from audi.config.feeds import FEED_NAMES
from audi.config.settings import Settings
from audi.engine.arrow import records
from audi.lake.delta import Lake
from audi.lake.ledger import Ledger
from audi.lake.loads import LOADED, Load, Refusal, batches
from audi.lake.stored_files import FILE, files_in, raw_table, stored_rows
from audi.landing.listing import LandedDay, warn_of_skipped_files
from audi.loading import surveying
from audi.loading.comparing import Choice, Comparison, Decision
from audi.loading.surveying import is_among
from audi.raw.payloads import listing
from audi.tables import registry
from audi.tables.declaration import DAY, Table


@dataclass(frozen=True)
class LoadRequest:
    """The landed days that a command looks at, and what it says of them."""

    landed: Sequence[LandedDay] = ()
    reloaded: Collection[tuple[str, date]] = ()  # derived again, whether or not they changed
    doubted: Collection[tuple[str, date]] = ()  # compared with raw, though their bytes are as they were
    choice: Choice = field(default_factory=Choice)


@dataclass(frozen=True)
class Intake:
    """One day's change to a raw table."""

    landed: LandedDay
    taken: Sequence[str]
    replaced: Sequence[str] = ()


def plan_intake(ledger: Ledger, request: LoadRequest, settings: Settings, run_id: int) -> list[Intake]:
    """Decide on each day that is new or differs, and enter it in the ledger. Nothing is written."""
    _doubt_pending_loads(ledger)
    intakes, to_compare = [], []
    for landed in request.landed:
        load = ledger.loads.get(landed.key)
        fingerprint = load.fingerprint if load and load.stamp == landed.stamp else landed.fingerprint()
        if load is None:
            load = ledger.loads[landed.key] = Load(*landed.key, run_id)
            load.files, load.text_bytes = len(landed.files), landed.text_bytes
            intakes.append(Intake(landed, landed.files))
            warn_of_skipped_files(landed)
        elif fingerprint != load.fingerprint or landed.key in request.reloaded or landed.key in request.doubted:
            to_compare.append(landed)
            load.text_bytes = max(load.text_bytes, landed.text_bytes)
            warn_of_skipped_files(landed)
        load.fingerprint, load.stamp = fingerprint, landed.stamp

    for landed, stored_files, decision in _decisions(ledger, to_compare, request.choice, settings):
        load, landing = ledger.loads[landed.key], str(landed.folder.parent.parent)
        load.refusals = [Refusal(landing, name, reason) for name, reason in decision.refused.items()]
        load.files = stored_files + len(decision.taken) - len(decision.replaced)
        if decision.taken or decision.replaced or landed.key in request.reloaded:
            load.mark(run_id, "was corrected" if decision.replaced else LOADED)
            intakes.append(Intake(landed, decision.taken, decision.replaced))
    return intakes


def take_in(lake: Lake, raw: Table, intakes: Sequence[Intake], loads: Sequence[Load], settings: Settings) -> None:
    """Write the intakes of one raw table. Each day changes in one commit, so a kill leaves it as it was, or whole."""
    [feed] = registry.feeds_of(raw)
    by_day = {one.landed.day: one for one in intakes if one.landed.feed == feed and (one.taken or one.replaced)}
    changing = {load.snapshot_date: load for load in loads if load.snapshot_date in by_day}
    for days in batches(changing.values(), settings.batch_megabytes):
        rows = raw(listing(lake.spark, [by_day[day].landed.only(by_day[day].taken) for day in days]), settings=settings)
        if keeping := [day for day in days if changing[day].files > len(by_day[day].taken)]:
            replaced = [(day, name) for day in keeping for name in by_day[day].replaced]
            rows = rows.unionByName(stored_rows(lake, feed, keeping).where(~is_among(replaced, *FILE)))
        lake.replace(raw, rows, days)


def _doubt_pending_loads(ledger: Ledger) -> None:
    """A run that did not publish may have died before it wrote raw, and its files may be gone since."""
    for feed in FEED_NAMES:
        pending = [load for load in ledger.pending if load.feed == feed and (load.withdrawals or not load.is_withdrawn)]
        if not pending:
            continue
        days = stored_rows(ledger.lake, feed, [load.snapshot_date for load in pending]).select(DAY).distinct()
        stored = {row[DAY] for row in records(days)}
        for load in pending:
            load.fingerprint = load.stamp = None
            if load.snapshot_date not in stored:
                del ledger.loads[load.key]


def _decisions(
    ledger: Ledger, landed: Sequence[LandedDay], choice: Choice, settings: Settings
) -> Iterator[tuple[LandedDay, int, Decision]]:
    """For each day: the number of files that raw holds of it, and what to do with those that landed."""
    for feed in FEED_NAMES:
        by_day = {one.day: one for one in landed if one.feed == feed}
        for days in batches((ledger.loads[feed, day] for day in by_day), settings.batch_megabytes):
            old = stored_rows(ledger.lake, feed, days)
            new = raw_table(feed)(listing(ledger.lake.spark, [by_day[day] for day in days]), settings=settings)
            stored, arrived = files_in(old), files_in(new)
            compared = {
                day: Comparison(feed, stored[day], arrived[day], ledger.loads[feed, day].withdrawn_files)
                for day in days
            }
            changed = [(day, one, name) for day, one in compared.items() for name in one.changed]
            old_files = [(day, file) for day, one, name in changed for file in one.stored[name]]
            new_files = [(day, file) for day, one, name in changed for file in one.landed[name]]
            before = surveying.contents_of(old, feed, old_files, settings)
            after = surveying.contents_of(new, feed, new_files, settings)
            for day, comparison in compared.items():
                yield by_day[day], len(stored[day]), comparison.decide(before[day], after[day], choice)
