"""What the ledger says of the work ahead: which tables are outdated or quiet, and which publish to build on."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta

from audi.lake.delta import AUDIT_DAYS, QUIET_DAYS
from audi.lake.ledger import Ledger, Run
from audi.lake.loads import Load, day_changes
from audi.tables import registry
from audi.tables.declaration import Table


def base_publish(ledger: Ledger, table: Table) -> Run | None:
    """The latest publish whose days of the table's feeds have all stayed as they were, while Delta still keeps it."""
    horizon = datetime.now(UTC) - timedelta(days=AUDIT_DAYS - 1)
    for run in reversed(ledger.publishes):
        if run.started_at < horizon:
            return None
        if not _loads_behind(ledger, table, run):
            return run
        if table.name in run.rebuilt_tables:  # earlier versions were derived in another way
            return None
    return None


def changes_behind(ledger: Ledger, table: Table, publish: Run) -> list[str]:
    """Why a table cannot be built on a publish, in words."""
    return day_changes(_loads_behind(ledger, table, publish), date.max)


def is_after(load: Load, watermarks: Mapping[str, date]) -> bool:
    return load.snapshot_date > watermarks.get(load.feed, date.min)


def _loads_behind(ledger: Ledger, table: Table, publish: Run) -> list[Load]:
    """The days that changed since a publish, though their feed had already passed them."""
    feeds = registry.feeds_of(table)
    since = (load for load in ledger.loads_since(publish) if load.feed in feeds)
    return [load for load in since if not is_after(load, publish.watermarks)]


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
