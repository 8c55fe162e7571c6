"""Filing BigQuery table exports into the landing folder."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import reduce
from itertools import permutations
from operator import or_
from pathlib import Path

from audi.config.days import past_day
from audi.config.feeds import Feed
from audi.config.settings import Settings
from audi.errors import AudiError
from audi.sources.corrections import Merge, Rows, merge_rows
from audi.sources.export_files import read_export
from audi.sources.export_names import ExportFile, find_files
from audi.sources.portal import Snapshot, Spool, feed_of, landed_row
from audi.sources.report import Report
from audi.sources.snapshot_files import SnapshotFiles

CHOICES = "add --replace if the export holds each of its days whole, or --merge to keep the landed rows that it lacks"


def import_exports(settings: Settings, exports: Path, *, replace: bool | None = None) -> Report:
    """Land the exports' rows, each in the place of its earlier version. Any refusal comes before anything lands.

    An export may hold only part of a snapshot, so the landed rows that it lacks stay, unless `replace` is true.
    Where it is unclear whether they should, the import is refused while `replace` is None.
    """
    report = Report()
    replaced: dict[Snapshot, int] = {}
    try:
        files = find_files(exports, report)
        with closing(Spool()) as arriving, closing(Spool()) as changed:
            _read(files, settings, arriving, report)
            for snapshot, by_file in arriving.snapshots():
                outcome, feed = report.of(snapshot.feed), settings.feeds[snapshot.feed]
                rows = _agreed_rows(snapshot, _by_export(files, by_file, feed), feed, replace, report)
                if merge := _change(snapshot, rows, settings, replace, report):
                    replaced[snapshot] = merge.replaced
                    for line in merge.lines.elements():
                        changed.add(snapshot.table, snapshot.day, line)
                else:
                    outcome.kept += 1
            for snapshot, by_origin in changed.snapshots():
                SnapshotFiles(snapshot, settings).land(by_origin[0], replaced[snapshot], report)
    except OSError as error:
        raise AudiError(str(error)) from None
    if not report.feeds:
        raise AudiError(f"{exports}: the exports hold no rows")
    return report


def _read(files: Sequence[ExportFile], settings: Settings, spool: Spool, report: Report) -> None:
    columns: defaultdict[ExportFile, set[str]] = defaultdict(set)  # by export, since one shard may lack what is null
    for origin, file in enumerate(files):
        feed, export = settings.feeds[feed_of(file.table)], ExportFile(file.export, file.table)
        for place, row in read_export(file.path, feed, settings.max_file_megabytes):
            columns[export] |= row.keys()
            try:
                day, line = landed_row(row, feed)
                spool.add(file.table, past_day(day), line, origin)
            except AudiError as error:
                raise AudiError(f"{file.path}: {place}: {error}") from None
    for export, stated in columns.items():
        _check_columns(export.path, stated, settings.feeds[feed_of(export.table)], report)


def _check_columns(export: Path, stated: set[str], feed: Feed, report: Report) -> None:
    """JSON leaves a null out. So an absent column is a fault only if rows need it and it may be there misnamed."""
    columns = feed.fields["document"]
    needed = {columns[field] for field in (("blob",) if "order" in feed.fields else ("model_code", "sales_year"))}
    if missing := [column for column in columns.values() if column not in stated]:
        problem = f"{export}: no column {', '.join(missing)}; it has {', '.join(sorted(stated))}"
        if needed - stated and stated.difference(columns.values()):
            raise AudiError(problem)
        report.warnings.append(f"{problem}. What it lacks is null")


def _by_export(files: Sequence[ExportFile], by_file: Mapping[int, Counter[bytes]], feed: Feed) -> dict[Path, Rows]:
    lines: defaultdict[Path, Counter[bytes]] = defaultdict(Counter)
    for origin, counted in by_file.items():
        lines[files[origin].export] |= counted
    return {export: Rows.of(counted, feed) for export, counted in lines.items()}


def _agreed_rows(
    snapshot: Snapshot, exports: Mapping[Path, Rows], feed: Feed, replace: bool | None, report: Report
) -> Rows:
    """The rows of all exports, unless two disagree. One that several hold counts as often as in any one of them."""
    for (one, ours), (other, theirs) in permutations(exports.items(), 2):
        if disputed := ours.disputed_by(theirs):
            subject = disputed[0].subject
            raise AudiError(f"{one} and {other} disagree on {subject} in {snapshot}; import only the right one")
        if replace is None and (undated := ours.undated_beside(theirs)):
            raise AudiError(
                f"{one} has {undated[0].subject} in {snapshot} with no time of day, and {other} with one; "
                "import only the right one, or add --merge if they are two collections"
            )
    for export, rows in exports.items():
        if rows.keyless:
            report.warnings.append(f"{export}: rows of {snapshot} with no readable vehicle or product: {rows.keyless}")
        if repeated := [key.subject for key, lines in rows.by_key.items() if len(lines) > 1]:
            report.warnings.append(f"{export} has differing rows for {min(repeated)} in {snapshot}; all are landed")
    if len(exports) == 1:
        return next(iter(exports.values()))
    return Rows.of(reduce(or_, (rows.lines for rows in exports.values())), feed)


def _change(snapshot: Snapshot, rows: Rows, settings: Settings, replace: bool | None, report: Report) -> Merge | None:
    """What the snapshot is to hold; None if it already does."""
    files = SnapshotFiles(snapshot, settings)
    landed, unread = files.lines, files.unread
    if replace:
        merge = Merge(rows.lines, (landed - rows.lines).total())
    elif unread:
        path, reason = next(iter(unread.items()))
        raise AudiError(f"{path}: {reason}, so its rows would be lost; mend it, or add --replace to overwrite it")
    else:
        merge = merge_rows(Rows.of(landed, settings.feeds[snapshot.feed]), rows)
    if merge.doubt and replace is None:
        if merge.needs_choice:
            raise AudiError(f"{snapshot}: {merge.doubt}; {CHOICES}")
        report.warnings.append(f"{snapshot}: {merge.doubt}. Those stay; to drop them, import it whole with --replace")
    if merge.lines == landed and not unread:
        return None
    files.shares(merge.lines)  # it may refuse, and must do so before any snapshot lands
    return merge
