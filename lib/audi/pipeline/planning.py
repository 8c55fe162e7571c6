"""How many days a run takes at once, and which earlier run it can build on. No Spark here."""

from collections.abc import Collection, Mapping
from datetime import UTC, datetime, timedelta

from audi.lake.delta import AUDIT_DAYS, QUIET_DAYS
from audi.lake.ledger import Ledger, Run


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


def outdated_tables(ledger: Ledger, hashes: Mapping[str, str]) -> set[str]:
    """Those that were published under another hash, and those that a run since then may have left half rebuilt."""
    published = ledger.last_publish
    recorded = published.table_hashes if published else {}
    since = [run for run in ledger.runs if published is None or run.run_id > published.run_id]
    begun = {name for run in since for name in run.rebuilt_tables}
    return {name for name in hashes if recorded.get(name) != hashes[name] or name in begun}
