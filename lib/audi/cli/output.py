"""What commands print. Text from feeds and users is never read as markup."""

import json
import logging
import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from decimal import Decimal
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

PIPE_WIDTH = 10_000  # a pipe has no edge to fold at
_SURROGATES = dict.fromkeys(range(0xD800, 0xE000), "�")  # as in a file name that is not UTF-8
_CONTROLS = _SURROGATES | dict.fromkeys((*range(32), *range(127, 160)), "�") | {9: " ", 10: " "}
_documents: ContextVar[list[Any]] = ContextVar("documents")  # what `only_json` is to print


def console(*, stderr: bool = False) -> Console:
    plain = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not plain.is_terminal:
        plain.width = PIPE_WIDTH
    return plain


def print_json(value: Any) -> None:
    """Strict JSON, in ASCII, and all at once: a failure leaves nothing half printed."""
    if (held := _documents.get(None)) is not None:
        held.append(value)
    else:
        print(json.dumps(_json_value(value), indent=2, allow_nan=False))


@contextmanager
def only_json() -> Iterator[None]:
    """Standard output gets one document: the command's, or else its error. Any other print goes to standard error."""
    documents: list[Any] = []
    token = _documents.set(documents)
    try:
        with redirect_stdout(sys.stderr):
            yield
    except SystemExit as stop:
        if stop.code:  # the parser has said why
            documents.append({"error": "the command was not understood, or was stopped; see standard error"})
        raise
    except Exception as error:
        documents.append({"error": str(error)})
        raise
    finally:
        _documents.reset(token)
        if documents:
            print_json(documents[0])  # `run --strict` fails after it has its summary


def _json_value(value: Any) -> Any:
    match value:
        case None | int():
            return value
        case float() | Decimal():
            return float(value) if math.isfinite(value) else None
        case bytes() | bytearray():
            return value.hex()
        case Mapping():
            return {_json_value(key): _json_value(item) for key, item in value.items()}
        case list() | tuple():
            return [_json_value(item) for item in value]
        case set() | frozenset():
            return _json_value(sorted(value))
        case _:
            return str(value).translate(_SURROGATES)


def print_rows(rows: Sequence[dict[str, Any]], title: str | None = None) -> None:
    """Rows that share their keys, as a table."""
    out = console()
    if title:
        out.print(title, style="bold")
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in rows[0] if rows else ():
        is_number = any(type(row[name]) in (int, float, Decimal) for row in rows)
        table.add_column(name, justify="right" if is_number else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(cell, row.values()))
    out.print(table if rows else "none")


def cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, list):
        return ", ".join(map(cell, value))
    return f"{value:.2f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value).translate(_CONTROLS)


@contextmanager
def progress_of(steps: int, verbose: bool = False) -> Iterator[Callable[[str, float], None]]:
    """A function to call with each finished step: it prints a line if `verbose`, or else moves a terminal's bar."""
    out = console(stderr=True)
    if verbose or not out.is_terminal:
        yield lambda name, seconds: out.print(f"{seconds:6.1f}s  {name}") if verbose else None
        return
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.description}"))
    with Progress(*columns, console=out, transient=True) as bar:
        task = bar.add_task("starting", total=steps)
        yield lambda name, seconds: bar.update(task, advance=1, description=name)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        console(stderr=True).print(prefix + cell(record.getMessage()), soft_wrap=True)


def show_notices() -> None:
    logger = logging.getLogger("audi")
    logger.setLevel(logging.INFO)
    logger.handlers, logger.propagate = [_Notices()], False
