"""Which tables a changed revision, setting or rule reaches."""

import hashlib
import json

from audi.config.settings import Settings
from audi.tables import registry


def table_hashes(settings: Settings) -> dict[str, str]:
    """For each table, a hash of its revision, the settings that it reads, and the same of every table upstream."""
    hashes: dict[str, str] = {}
    for name, table in registry.tables().items():
        # A raw table is the record of what landed. No setting changes what it already holds.
        declared = table.declared_settings(settings) if table.inputs else {}
        paths = {feed: definition.fields for feed, definition in declared.pop("feeds", {}).items()}
        hashes[name] = short_hash([name, table.revision, declared, paths, [hashes[source] for source in table.inputs]])
    return hashes


def reached_by_rules() -> set[str]:
    reached: set[str] = set()
    for name, table in registry.tables().items():
        if table.takes("rules") or reached & set(table.inputs):
            reached.add(name)
    return reached


def short_hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
