"""Writes docs/dictionary.md from the declarations: `make docs`."""

from collections.abc import Iterable, Iterator, Sequence

from audi.config.settings import Settings
from audi.lake.logs import LOGS
from audi.tables import registry
from audi.tables.declaration import JOBS, Table


def dictionary() -> str:
    tables = [*registry.tables().values(), *LOGS.values()]
    by_schema = sorted(tables, key=lambda table: (registry.SCHEMAS.index(table.name.partition(".")[0]), table.name))
    sections = [
        "# Data dictionary",
        "Generated from the declarations in `lib/audi` by `make docs`.",
        "## Lineage",
        "Each box is a job. The tables that only report on the feeds' records are left out.",
        "\n".join(_lineage()),
        "## Settings",
        "Set them in a file given to `--conf`, or with `--set NAME=VALUE`. Paths in a file start at its folder.",
        _grid(["setting", "default", "meaning"], _settings()),
        "## Tables",
        *(part for table in by_schema for part in _describe(table)),
    ]
    return "\n\n".join(sections) + "\n"


def _lineage() -> Iterator[str]:
    shown = [
        table
        for table in registry.tables().values()
        if (table.name.partition(".")[0], table.upkeep) != ("ops", "by day")
    ]
    yield "```mermaid"
    yield "flowchart LR"
    for job in JOBS:
        yield f"  subgraph {job}_job [{job}]"
        yield from (f"    {table.name}" for table in shown if table.job == job)
        yield "  end"
    yield from (f"  {source} --> {table.name}" for table in shown for source in table.inputs)
    yield "```"


def _settings() -> Iterator[list[str]]:
    for name, field in Settings.model_fields.items():
        default = "" if field.default_factory or field.default is None else field.default
        yield [f"`{name}`", ", ".join(default) if isinstance(default, tuple) else str(default), field.description or ""]


def _describe(table: Table) -> Iterator[str]:
    yield f"### {table.name}"
    yield table.description
    if table.job:
        merged = ", and written by MERGE" if table.is_merged else ""
        key = f" Key: {', '.join(f'`{column}`' for column in table.key)}." if table.key else ""
        settings = f" Settings: {', '.join(f'`{name}`' for name in table.settings)}." if table.settings else ""
        yield f"Revision {table.revision}. Job `{table.job}`; kept {table.upkeep}{merged}.{key}{settings}"
    yield _grid(["column", "type", "meaning"], ([f"`{f.name}`", f"`{f.type}`", f.description] for f in table.fields))


def _grid(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cell.replace('|', '&#124;') for cell in line)} |" for line in lines)


if __name__ == "__main__":
    print(dictionary(), end="")
