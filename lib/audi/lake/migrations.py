"""Brings a lake of an earlier format up to this one, in place.

Only what no transform can rebuild is migrated here: the ledger, raw, and table properties. Each step can be repeated,
and the lake counts as migrated once the ledger holds a run of this format. So a kill loses nothing.
"""

import logging
import shlex
from contextlib import suppress
from datetime import date

from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.engine.arrow import frame, records
from audi.engine.parallel import in_parallel
from audi.lake.delta import FORMAT, FORMAT_VERSION, RETENTION, ExpiredError, on_days
from audi.lake.ledger import RUNS, Ledger
from audi.lake.loads import LOADS, WHOLE_DAY, Load, Withdrawal, batches
from audi.lake.results import RESULTS
from audi.lake.stored_files import files_in, raw_table, stored_rows
from audi.landing.reading import EMPTY_FILE
from audi.tables import registry
from audi.tables.declaration import DAY, Table

UNNAMED_FILE = "~unnamed"  # it sorts last, so it splits no search
FORMAT_1_VERDICTS = "^(broken JSON|not a JSON object|nested deeper)"

log = logging.getLogger(__name__)


def migrate(ledger: Ledger, settings: Settings) -> None:
    if not ledger.runs or (stored_format := ledger.runs[-1].format_version) == FORMAT_VERSION:
        return
    lake, logs = ledger.lake, (RUNS, LOADS, RESULTS)
    cost = "every table is rebuilt from raw" if stored_format == 1 else "most tables after transformed are rebuilt"
    log.info("upgrading %s to format %s; %s, once", lake.place, FORMAT_VERSION, cost)
    stored = {table.name: table for table in (*registry.tables().values(), *logs) if lake.exists(table)}
    in_parallel(dict.fromkeys(stored, ()), lambda name: lake.renew(stored[name], FORMAT | RETENTION))
    for table in logs:
        lake.define(table)
    if stored_format == 1:
        _record_withdrawals(ledger)
    withdrawn = [load for load in ledger.loads.values() if load.is_withdrawn and not load.withdrawals]
    for load in withdrawn:
        _restore_raw(ledger, load)
    if stored_format == 1:
        for raw in (table for name, table in stored.items() if name.startswith("raw.")):
            _migrate_raw(ledger, raw, settings)
    for load in withdrawn:
        files = files_in(stored_rows(lake, load.feed, [load.snapshot_date]))[load.snapshot_date]
        load.withdrawals = [Withdrawal(WHOLE_DAY, file.name, file.digest) for file in files]
    ledger.save_loads()


def _restore_raw(ledger: Ledger, load: Load) -> None:
    """Formats 1 and 2 deleted a withdrawn day from raw. An earlier version has it, unless that has expired."""
    raw, days = raw_table(load.feed), [load.snapshot_date]
    if before := next((run for run in reversed(ledger.publishes) if run.run_id < load.run_id), None):
        with suppress(ExpiredError):
            rows = ledger.lake.read_version(raw, before.versions[raw.name])
            ledger.lake.replace(raw, rows.where(on_days(days)), days)


def _record_withdrawals(ledger: Ledger) -> None:
    """Format 1 took a withdrawn day out of raw, and noted that only in the run's command."""
    for run in ledger.publishes:
        match shlex.split(run.command):
            case ["audi", "withdraw", feed, day, *_]:
                load = ledger.loads[feed, date.fromisoformat(day)]
                if load.run_id < run.run_id:
                    load.is_withdrawn = True
                    load.mark(run.run_id, "was withdrawn")


def _migrate_raw(ledger: Ledger, raw: Table, settings: Settings) -> None:
    """Format 1 judged each text as it stored it, and stored no row for an empty file. The texts stay as they are."""
    lake, is_judged = ledger.lake, F.col("reject_reason").rlike(FORMAT_1_VERDICTS)
    days = (
        lake.read(raw).groupBy(DAY).agg(F.count_distinct("file_name").alias("files"), F.max(is_judged).alias("judged"))
    )
    stored = {row[DAY]: row for row in records(days)}
    of_feed = (load for load in ledger.loads.values() if raw.name == f"raw.{load.feed}")
    loads = [load for load in of_feed if not load.is_withdrawn or load.snapshot_date in stored]

    # The ledger counted the day's files, so the empty ones are known by number, though not by name.
    published = ledger.last_publish.run_id if ledger.last_publish else 0
    empty_files = [
        {DAY: load.snapshot_date, "file_name": f"{UNNAMED_FILE} {at}", "line_number": 1, "reject_reason": EMPTY_FILE}
        for load in loads
        if load.run_id <= published
        for at in range(stored.get(load.snapshot_date, {"files": 0})["files"], load.files)
    ]
    changing = {day for day, row in stored.items() if row["judged"]} | {row[DAY] for row in empty_files}
    for some in batches((load for load in loads if load.snapshot_date in changing), settings.batch_megabytes):
        rows = lake.read(raw).unionByName(frame(lake.spark, raw.ddl, empty_files)).where(on_days(some))
        lake.replace(raw, rows.withColumn("reject_reason", F.when(~is_judged, F.col("reject_reason"))), some)
