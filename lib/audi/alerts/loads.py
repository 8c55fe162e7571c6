"""What has landed and is not in use. The ledger knows that, and it can change with no publish."""

from collections.abc import Iterator

from pyspark.sql import functions as F

from audi.alerts.recent import Read
from audi.config.settings import Settings
from audi.engine.arrow import records
from audi.lake.findings import Finding
from audi.lake.ledger import Ledger
from audi.lake.loads import Load
from audi.loading.notices import WITHDRAWN, notices
from audi.loading.surveying import records_table
from audi.tables.declaration import DAY, NOTE, PAGE

CHECKS = ("set_aside", "held_back")


def unused_loads(
    ledger: Ledger, settings: Settings, read: Read | None = None, decoding: Settings | None = None
) -> Iterator[Finding]:
    """`settings` gives the place that commands name. `read`, and the field paths of `decoding`, give causes too."""
    explained = set()
    for one in notices(ledger, settings):
        detail, load = one.reason, ledger.loads[one.feed, one.day]
        is_unreadable = one.reason == load.set_aside and "readable" in one.reason
        if read and one.needs_attention and is_unreadable and one.feed not in explained:  # its latest such day will do
            detail += _why_unreadable(load, read, decoding or settings)
            explained.add(one.feed)
        severity = None if one.state == WITHDRAWN else PAGE if one.needs_attention else NOTE
        name, subject = one.state.replace(" ", "_"), f"{one.feed} {one.day}"
        yield Finding("loads", one.feed, one.state, severity, one.day, None, detail, one.remedy, name, subject)


def _why_unreadable(load: Load, read: Read, settings: Settings) -> str:
    """A day that is set aside is in raw alone, so only decoding it again tells an absurd value from an absent one."""
    table = records_table(load.feed)
    cars = table(read(table.inputs[0]).where(F.col(DAY) == load.snapshot_date), settings=settings).where("is_kept")
    counts = {row["dropped_fields"]: row["count"] for row in records(cars.groupBy("dropped_fields").count())}
    if not counts:
        return ""
    fields = max(counts, key=lambda fields: counts[fields])
    if fields is None:
        return "; the value is absent or unknown, as when a field is renamed"
    return f"; {fields.replace(',', ' and ')} came unreadable or absurd, as prices in cents do"
