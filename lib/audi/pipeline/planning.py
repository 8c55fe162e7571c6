"""Which days a run loads, and which earlier run it can build on. No Spark here."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, date, datetime, timedelta

from audi.delta import AUDIT_DAYS, QUIET_DAYS
from audi.landing import LandedDay, warn_of_skipped_files
from audi.ops.ledger import Ledger, Load, Run


def plan_loads(
    ledger: Ledger,
    landed: Iterable[LandedDay],
    run_id: int,
    *,
    first: date | None,
    last: date,
    again: Collection[tuple[str, date]],
) -> list[LandedDay]:
    """Enter in the ledger each day that is new, changed, asked for or left pending, and return those days."""
    pending = {(load.feed, load.snapshot_date) for load in ledger.loads_since(ledger.last_publish)}
    to_read = []
    for files in landed:
        key = (files.feed, files.day)
        known = ledger.loads.get(key)
        is_held = known is not None and not known.is_withdrawn
        if files.day > last and not (is_held and (key in pending or key in again)):
            continue
        fingerprint = known.fingerprint if known and known.stamp == files.stamp else files.fingerprint()
        is_due = (first is not None and files.day >= first) or (is_held and (key in pending or key in again))
        if known and known.fingerprint == fingerprint and not is_due:
            known.stamp = files.stamp
            continue
        warn_of_skipped_files(files)
        ledger.loads[key] = Load(*key, run_id, False, len(files.files), files.text_bytes, fingerprint, files.stamp)
        to_read.append(files)

    for load in ledger.held:
        if load.run_id != run_id and (load.feed, load.snapshot_date) in pending:
            load.fingerprint = load.stamp = None  # its files are gone, and the run that crashed may not have read them
    return to_read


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


def base_run(ledger: Ledger, table_name: str, feeds: Collection[str]) -> Run | None:
    """The latest publish that the open run can build a table on.

    Its days of these feeds have all stayed as they were, the table was not rebuilt since, and Delta still keeps it.
    """
    horizon = datetime.now(UTC) - timedelta(days=AUDIT_DAYS - 1)
    for run in reversed(ledger.runs):
        is_recent_publish = run.outcome == "published" and run.started_at >= horizon
        later = (load for load in ledger.loads_since(run) if load.feed in feeds)
        if is_recent_publish and all(load.snapshot_date > run.as_of for load in later):
            return run
        if table_name in run.rebuilt_tables or run.started_at < horizon:
            return None
    return None


def quiet_tables(ledger: Ledger, versions: Mapping[str, int]) -> list[str]:
    """Those still at the version that a publish named over QUIET_DAYS ago."""
    long_ago = datetime.now(UTC) - timedelta(days=QUIET_DAYS)
    then = next((run.versions for run in reversed(ledger.publishes) if run.started_at < long_ago), {})
    return [name for name, version in versions.items() if then.get(name) == version]
