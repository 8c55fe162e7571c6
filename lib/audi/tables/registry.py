"""Every declared table and check, found in the tier packages."""

from collections.abc import Collection
from functools import cache
from graphlib import TopologicalSorter
from importlib import import_module
from pkgutil import iter_modules

from audi.errors import AudiError, nearest
from audi.tables.declaration import JOBS, Check, Table

SCHEMAS = ("raw", "transformed", "enriched", "consolidated", "days_to_lot", "output", "market", "ops")
PUBLISHED_SCHEMAS = ("consolidated", "days_to_lot", "output", "market")


@cache
def _declarations() -> list[object]:
    packages = [import_module(f"audi.{schema}") for schema in SCHEMAS]
    modules = [import_module(f"{p.__name__}.{m.name}") for p in packages for m in iter_modules(p.__path__)]
    return [value for module in modules for value in vars(module).values()]


@cache
def tables() -> dict[str, Table]:
    """The tables that runs build, by name, each after its inputs."""
    found = {table.name: table for table in _declarations() if isinstance(table, Table) and table.job in JOBS}
    order = TopologicalSorter({name: table.inputs for name, table in found.items()}).static_order()
    return {name: found[name] for name in sorted(order, key=lambda name: JOBS.index(found[name].job))}


@cache
def checks() -> dict[str, Check]:
    return {check.name: check for check in _declarations() if isinstance(check, Check)}


def published() -> list[Table]:
    return [table for name, table in tables().items() if name.partition(".")[0] in PUBLISHED_SCHEMAS]


def feeds_of(table: Table) -> set[str]:
    """The landed feeds that a table derives from."""
    return {feed for name in table.inputs for feed in feeds_of(tables()[name])} or {table.name.removeprefix("raw.")}


def find_table(name: str) -> Table:
    """A table by its full name, or by its last part where that names one published table."""
    name = name.strip().lower()
    short = {table.name.partition(".")[2]: table for table in published()}
    if found := tables().get(name) or short.get(name):
        return found
    raise AudiError(f"no table is named {name}; {nearest(name, [*tables(), *short] if '.' not in name else tables())}")


def steps_in(jobs: Collection[str]) -> int:
    """How many tables some jobs go through, and the four steps of `pipeline/alerting.py`."""
    return sum(table.job in jobs for table in tables().values()) + 4 * (JOBS[-1] in jobs)
