"""Files that appear whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A hidden file beside `path` to write to. It takes that path's place when the block ends well."""
    draft = path.with_name(f".{uuid4().hex}.partial")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
