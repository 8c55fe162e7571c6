"""The result of every check, run by run."""

from dataclasses import asdict, dataclass, field
from operator import itemgetter
from typing import Self

from audi.lake.delta import Lake
from audi.tables.columns import Field
from audi.tables.declaration import log_table

SAMPLES = 5
ERROR_LENGTH = 1000


RESULTS = log_table(
    "ops.check_results",
    "One row per run and check, passes included.",
    [
        "run_id",
        Field("check_name", "string", "The name of the check."),
        Field("table_name", "string", "The table that it guards, or the first that it reads."),
        Field("is_blocking", "boolean", "Whether a failure stops the table from changing."),
        Field("offending_rows", "bigint", "The number of rows at fault; 0 is a pass. Null if the check itself failed."),
        Field("samples", "array<string>", f"Up to {SAMPLES} of them, as JSON."),
        Field("error", "string", "Why an advisory check could not be computed."),
    ],
)


@dataclass(frozen=True)
class Result:
    check_name: str
    table_name: str
    is_blocking: bool
    offending_rows: int | None = 0
    samples: list[str] = field(default_factory=list)
    error: str | None = None

    @classmethod
    def of_error(cls, check_name: str, table_name: str, error: Exception) -> Self:
        cause = str(error).strip().partition("\n")[0][:ERROR_LENGTH]
        return cls(check_name, table_name, False, None, error=f"{type(error).__name__}: {cause}")

    @property
    def has_failed(self) -> bool:
        return self.offending_rows != 0


def save_results(lake: Lake, run_id: int, results: list[Result]) -> None:
    """A job that is tried again replaces its own results, and keeps those of the run's other jobs."""
    if results:
        new = [asdict(result) | {"run_id": run_id, "samples": result.samples[:SAMPLES]} for result in results]
        place = itemgetter("check_name", "table_name")
        lake.save_rows(RESULTS, list({place(row): row for row in (*lake.rows(RESULTS, run_id), *new)}.values()), run_id)


def results_of(lake: Lake, run_id: int) -> list[Result]:
    found = (Result(**{name: row[name] for name in row if name != "run_id"}) for row in lake.rows(RESULTS, run_id))
    return sorted(found, key=lambda result: (result.check_name, result.table_name))
