"""Rows as the answer to a question: printed, as JSON, or in a file, and with names beside their ids."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from audi.cli.output import cell, console, print_json, print_rows

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from audi.lake.publish import Publish

AsOf = Annotated[str | None, Option("--as-of", metavar="DAY", help="The last publish as of this day.")]
Run = Annotated[int | None, Option("--run", metavar="ID", help="The publish of this run. Default: the latest.")]
Out = Annotated[Path | None, Option("--out", metavar="FILE", help="Write all the rows to a .csv or .parquet file.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Let --out replace a file.")]
Limit = Annotated[int, Option("--limit", metavar="N", min=0, max=100_000, help="How many rows to print.")]
NoNames = Annotated[bool, Option("--no-names", help="Add no names beside the ids.")]

Row = dict[str, Any]
COLUMN_GAP = 3


@dataclass(frozen=True)
class Delivery:
    """Where the flags of a command send its rows. A bad target is refused at once, before the slow work."""

    out: Path | None
    overwrite: bool
    limit: int
    as_json: bool

    def __post_init__(self) -> None:
        from audi.audit.export import check_target

        if self.out:
            check_target(self.out, self.overwrite)

    def give(
        self,
        rows: "DataFrame",
        title: str,
        head: Row,
        names_from: "Publish | None",
        show: Callable[[list[Row]], None] = print_rows,
    ) -> None:
        """`head` opens the JSON, as `title` does the text."""
        from audi.audit.export import export
        from audi.audit.naming import Naming

        named = Naming(names_from).beside_ids if names_from else lambda table: table
        if self.out:
            count, firsts = export(rows, self.out, overwrite=self.overwrite, finish=named), []
        else:
            firsts = named(rows.limit(self.limit).toArrow()).to_pylist(maps_as_pydicts="strict")
            count = len(firsts) if len(firsts) < self.limit else rows.count()
        if self.as_json:
            print_json(head | {"row_count": count} | ({"file": self.out} if self.out else {"rows": firsts}))
        else:
            place = f", written to {self.out}" if self.out else ""
            console().print(f"{title}: {count:,} rows{place}", style="bold", soft_wrap=True)
            if firsts:
                show(firsts)
        if firsts and count > len(firsts):
            console(stderr=self.as_json).print(f"The first {self.limit:,} rows. See --limit and --out.")


def head_of(publish: "Publish") -> Row:
    return {"run_id": publish.run.run_id, "as_of": publish.run.as_of}


def print_what_fits(rows: list[Row]) -> None:
    """On a terminal, the first columns: as many as fit without folding, and at least one."""
    widths = (max(len(name), *(len(cell(row[name])) for row in rows)) + COLUMN_GAP for name in rows[0])
    fitting = sum(end <= console().width + COLUMN_GAP for end in accumulate(widths)) or 1
    shown = list(rows[0])[:fitting] if console().is_terminal else list(rows[0])
    print_rows([{name: row[name] for name in shown} for row in rows])
    if hidden := list(rows[0])[len(shown) :]:
        console().print(f"More with --columns: {', '.join(hidden)}")
