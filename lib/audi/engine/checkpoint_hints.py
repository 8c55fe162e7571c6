"""Sail cannot read a version older than Delta's checkpoint hint. The hint is optional: it only shortens a listing.

So every engine drops it after a commit, which keeps a lake that Spark wrote open to audits on Sail.
"""

import tempfile
from contextlib import suppress
from pathlib import Path

from audi.engine.scratch import scratch

HINT = Path("_delta_log/_last_checkpoint")


def drop(table: Path) -> None:
    with suppress(OSError):
        (table / HINT).unlink()


def without_hint(table: Path) -> Path:
    """Where a crash or another writer left a hint, a reader goes by links to all the table's other files."""
    hint = table / HINT
    if not hint.exists():
        return table
    links = Path(tempfile.mkdtemp(dir=scratch()))
    (links / HINT.parent).mkdir()
    for path in {*table.iterdir(), *hint.parent.iterdir()} - {hint.parent, hint}:
        (links / path.relative_to(table)).symlink_to(path)
    return links
