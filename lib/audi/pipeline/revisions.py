"""Which tables a changed revision, setting or rule reaches. No Spark here."""

import hashlib
import inspect
import json
from collections.abc import Mapping

from audi import registry
from audi.ops.ledger import Ledger
from audi.settings import Settings


def table_hashes(settings: Settings) -> dict[str, str]:
    """For each table, a hash of its revision, the settings that it reads, and the same of every table upstream."""
    hashes: dict[str, str] = {}
    for name, table in registry.tables().items():
        # A raw table is the record of what landed. No setting changes what it already holds.
        declared = table.declared_settings(settings) if table.inputs else {}
        paths = {feed: definition.fields for feed, definition in declared.pop("feeds", {}).items()}
        hashes[name] = short_hash([name, table.revision, declared, paths, [hashes[source] for source in table.inputs]])
    return hashes


def outdated_tables(ledger: Ledger, hashes: Mapping[str, str]) -> set[str]:
    """Those that were published under another hash, and those that a run since then may have left half rebuilt."""
    published = ledger.last_publish
    recorded = published.table_hashes if published else {}
    since = [run for run in ledger.runs if published is None or run.run_id > published.run_id]
    begun = {name for run in since for name in run.rebuilt_tables}
    return {name for name in hashes if recorded.get(name) != hashes[name] or name in begun}


def reached_by_rules() -> set[str]:
    reached: set[str] = set()
    for name, table in registry.tables().items():
        if "rules" in inspect.signature(table.transform).parameters or reached & set(table.inputs):
            reached.add(name)
    return reached


def short_hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
