"""What happened in the market between two publishes."""

from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.alerts.recent import Read
from audi.engine.arrow import records
from audi.errors import AudiError
from audi.lake.delta import in_weeks
from audi.lake.ledger import Ledger, Run
from audi.lake.publish import Publish

INVENTORY = "consolidated.inventory"


@dataclass(frozen=True)
class Moves:
    arrivals: int = 0  # vehicles that gained an arrival date
    sales: int = 0  # vehicles that became SOLD
    reversals: int = 0  # vehicles that were SOLD, and no longer are


def moves(read: Read, ledger: Ledger, run: Run) -> Moves | None:
    """Since the last publish, or None if Delta no longer keeps that. Only the weeks that the run derived can differ."""
    if (weeks := run.derived_weeks.get(INVENTORY, [])) == []:
        return Moves()

    def states(rows: DataFrame, *names: str) -> DataFrame:
        flags = F.col("arrival_date").isNotNull(), F.col("listing_state") == "SOLD"
        return rows.where(in_weeks(weeks) if weeks else "true").select("inventory_id", *flags).toDF("id", *names)

    now, last = read(INVENTORY), ledger.last_publish
    try:
        before = Publish(ledger, last).read_as_declared(INVENTORY) if last else now.limit(0)
    except AudiError:
        return None
    both = states(now, "has_arrived", "is_sold").join(states(before, "had_arrived", "was_sold"), "id", "left")
    had_arrived, was_sold = (F.col(name).eqNullSafe(True) for name in ("had_arrived", "was_sold"))
    [row] = records(
        both.agg(
            F.count(F.when(F.col("has_arrived") & ~had_arrived, 1)).alias("arrivals"),
            F.count(F.when(F.col("is_sold") & ~was_sold, 1)).alias("sales"),
            F.count(F.when(~F.col("is_sold") & was_sold, 1)).alias("reversals"),
        )
    )
    return Moves(**row)
