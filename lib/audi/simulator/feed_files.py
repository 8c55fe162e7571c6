"""Writing a landing folder."""

import gzip
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from audi.errors import AudiError
from audi.landing.atomic import drafting

WRITERS = 2  # zlib releases the GIL, so a day is compressed while the next is rendered

Files = Iterable[tuple[Path, list[str]]]


def write_days(landing: Path, days: Iterable[Files]) -> None:
    """Each day is its files' paths within the landing folder, with their lines."""
    try:
        with ThreadPoolExecutor(WRITERS) as pool:
            writing: deque[Future[None]] = deque()
            for files in days:
                if len(writing) == WRITERS:  # rendering is the faster side, and must not run ahead
                    writing.popleft().result()
                writing.append(pool.submit(_write, landing, list(files)))
            for day in writing:
                day.result()
    except OSError as error:
        raise AudiError(f"cannot write the landing folder {landing}: {error.strerror}") from error


def _write(landing: Path, files: Files) -> None:
    for name, lines in files:
        path = landing / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = "\n".join([*lines, ""]).encode()
        with drafting(path) as draft:
            draft.write_bytes(gzip.compress(content, compresslevel=1, mtime=0) if path.suffix == ".gz" else content)
