"""The portal in BigQuery: a cheap count finds the snapshots that are new or have grown, and only those are read."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import chain
from pathlib import Path
from typing import Any

from google.api_core.exceptions import GoogleAPIError, RetryError, Unauthorized
from google.auth.exceptions import GoogleAuthError, RefreshError
from google.cloud import bigquery
from google.cloud.bigquery.retry import DEFAULT_JOB_RETRY
from google.oauth2.service_account import Credentials

from audi.config.services import Sources
from audi.config.settings import Settings
from audi.errors import AudiError
from audi.landing.reading import LARGE_FILE
from audi.landing.writing import parsed
from audi.sources.corrections import Rows, collection_at, collection_of, merge_rows
from audi.sources.portal import DEALER_TABLE_HINT, INVENTORY, PRODUCTS_TABLE, Snapshot, Spool, landed_row, table_name
from audi.sources.report import Report
from audi.sources.secrets import secret
from audi.sources.snapshot_files import SnapshotFiles

PAGE_ROWS = 5000


@dataclass
class _Count:
    """What BigQuery holds of one snapshot. Tables that spell one dealer in two ways share it."""

    tables: set[str] = field(default_factory=set)
    rows: int = 0
    last_collections: set[datetime] = field(default_factory=set)


def fetch_snapshots(settings: Settings, name: str, first: date, last: date, report: Report) -> None:
    feed, sources = settings.feeds[name], settings.sources
    with closing(client_of(sources)) as client, closing(Spool()) as spool:
        source, table = _source(client, sources, name)
        fetch_date = f"`{feed.fields['document']['fetch_date']}`"
        day = f"DATE({fetch_date})"
        scan = f"FROM {source} WHERE {day} BETWEEN @first AND @last"

        counts: defaultdict[Snapshot, _Count] = defaultdict(_Count)
        skipped = set()
        columns = f"{table} AS source_table, {day} AS snapshot_day, COUNT(*) AS size, MAX({fetch_date}) AS latest"
        for row in _rows(client, sources, f"SELECT {columns} {scan} GROUP BY 1, 2", first, last):
            if landed_name := table_name(row["source_table"]):
                count = counts[Snapshot(landed_name, row["snapshot_day"])]
                count.tables.add(row["source_table"])
                count.rows += row["size"]
                count.last_collections.add(collection_at(row["latest"]))
            else:
                skipped.add(row["source_table"])
        report.warnings += [f"skipped {other}: a dealer's table is {DEALER_TABLE_HINT}" for other in sorted(skipped)]
        if not counts:
            report.warnings.append(f"{source} has no rows from {first} to {last}")

        wanted = [snapshot for snapshot, count in counts.items() if _is_wanted(snapshot, count, settings, report)]
        if not wanted:
            return
        is_wanted = f"CONCAT({table}, '/', CAST({day} AS STRING)) IN UNNEST(@wanted)"
        reading = f"SELECT {table} AS source_table, * {scan} AND {is_wanted}"
        names = [f"{stated}/{snapshot.day}" for snapshot in wanted for stated in sorted(counts[snapshot].tables)]
        keys = bigquery.ArrayQueryParameter("wanted", "STRING", names)
        wanted_days = [snapshot.day for snapshot in wanted]
        for row in _rows(client, sources, reading, min(wanted_days), max(wanted_days), keys):
            if landed_name := table_name(row.pop("source_table")):
                spool.add(landed_name, *landed_row(row, feed))
        for snapshot, by_origin in spool.snapshots():
            _land(snapshot, by_origin[0], settings, report)


def sample_rows(settings: Settings, name: str, first: date, last: date, limit: int) -> list[dict[str, Any]]:
    """Some rows of those days, as they would land, but with their null columns."""
    feed, sources = settings.feeds[name], settings.sources
    with closing(client_of(sources)) as client:
        source, _ = _source(client, sources, name)
        day = f"DATE(`{feed.fields['document']['fetch_date']}`)"
        sql = f"SELECT * FROM {source} WHERE {day} BETWEEN @first AND @last LIMIT {limit}"
        return [
            dict.fromkeys(row) | parsed(landed_row(row, feed)[1]) for row in _rows(client, sources, sql, first, last)
        ]


def _source(client: bigquery.Client, sources: Sources, name: str) -> tuple[str, str]:
    """In SQL: what a feed is read from, and the name of a row's table."""
    dataset = f"{sources.bigquery_project or client.project}.{sources.bigquery_dataset}"
    if name == INVENTORY:
        return f"`{dataset}.inventory_*`", "CONCAT('inventory_', _TABLE_SUFFIX)"
    return f"`{dataset}.{PRODUCTS_TABLE}`", f"'{PRODUCTS_TABLE}'"


def _is_wanted(snapshot: Snapshot, count: _Count, settings: Settings, report: Report) -> bool:
    """A damaged file is fetched again. One that is only too large to read may hold rows that BigQuery does not."""
    files = SnapshotFiles(snapshot, settings)
    outcome, feed = report.of(snapshot.feed), settings.feeds[snapshot.feed]
    if too_large := [reason for reason in files.unread.values() if reason.startswith(LARGE_FILE)]:
        outcome.failures[str(snapshot)] = too_large[0]
        return False
    texts = list(chain.from_iterable(files.texts.values()))
    # From the end, where the last collection lies, so that a daily fetch decodes one row of each snapshot.
    has_last = all(
        any(collection_of(text, feed) == last for text in reversed(texts)) for last in count.last_collections
    )
    if count.rows > len(texts) or not has_last:
        return True
    outcome.kept += 1
    return False


def _land(snapshot: Snapshot, lines: Counter[bytes], settings: Settings, report: Report) -> None:
    """As an import would: the landed file may hold rows that BigQuery has lost, or never had."""
    feed = settings.feeds[snapshot.feed]
    files = SnapshotFiles(snapshot, settings)
    merge = merge_rows(Rows.of(files.lines, feed), Rows.of(lines, feed))
    if merge.doubt:
        report.warnings.append(f"{snapshot}: {merge.doubt}; for BigQuery's rows alone, delete its file and fetch again")
    files.land(merge.lines, merge.replaced, report)


def client_of(sources: Sources) -> bigquery.Client:
    """Only ever the stated key: ambient credentials could bill a project that nobody chose."""
    key = secret("bigquery-key", sources.secret_scope).get_secret_value()
    try:
        info = parsed(key if key.startswith("{") else Path(key).expanduser().read_text("utf-8-sig"))
        credentials = Credentials.from_service_account_info(info)  # type: ignore[no-untyped-call]
        project = info["project_id"]
    except (OSError, ValueError, KeyError, AttributeError, TypeError):  # their messages may quote the key
        raise AudiError("the BigQuery key is neither a service account's JSON key nor the path of one") from None
    return bigquery.Client(project, credentials, client_options={"api_endpoint": sources.bigquery_url})


def _rows(
    client: bigquery.Client, sources: Sources, sql: str, first: date, last: date, *parameters: Any
) -> Iterator[dict[str, Any]]:
    bounds = [bigquery.ScalarQueryParameter(name, "DATE", day) for name, day in (("first", first), ("last", last))]
    config = bigquery.QueryJobConfig(
        query_parameters=[*bounds, *parameters], maximum_bytes_billed=int(sources.bigquery_max_gigabytes * 2**30)
    )
    try:
        for row in client.query_and_wait(
            sql,
            job_config=config,
            page_size=PAGE_ROWS,
            api_timeout=sources.bigquery_timeout_seconds,
            wait_timeout=sources.bigquery_timeout_seconds,
            retry=bigquery.DEFAULT_RETRY.with_timeout(sources.max_wait_seconds),
            job_retry=DEFAULT_JOB_RETRY.with_timeout(sources.max_wait_seconds),
        ):
            yield dict(zip(row.keys(), row, strict=True))
    except (RefreshError, Unauthorized):
        raise AudiError("Google refused the BigQuery key; it may have been revoked or disabled") from None
    except (RetryError, GoogleAuthError, OSError):
        raise AudiError(f"BigQuery gave no answer in time at {sources.bigquery_url}") from None
    except GoogleAPIError as error:
        problem: dict[str, str] = next(iter(getattr(error, "errors", [])), {})
        over_budget = problem.get("reason") == "bytesBilledLimitExceeded"
        advice = " Ask for fewer days, or raise sources.bigquery_max_gigabytes." if over_budget else ""
        raise AudiError(f"BigQuery: {problem.get('message', error)}{advice}") from None
