"""How many days a run takes at once, and which earlier run it can build on. No Spark here."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, date, datetime, timedelta

from audi.delta import AUDIT_DAYS, QUIET_DAYS
from audi.ops.ledger import Ledger, Run
from audi.ops.loads import Load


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
