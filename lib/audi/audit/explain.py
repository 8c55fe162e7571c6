"""Finds what a key names, and has it explained."""

import re
from dataclasses import asdict, dataclass
from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.audit import facts
from audi.audit.explain_model import explain_model
from audi.audit.explain_vehicle import explain_vehicles
from audi.audit.facts import Fact
from audi.domain.identity import hashed_id
from audi.engine.arrow import frame, records
from audi.errors import AudiError
from audi.lake.delta import Lake
from audi.lake.publish import Publish

VIN_LENGTH = 17


@dataclass(frozen=True)
class Explanation:
    publish: Publish
    subjects: dict[str, list[Fact]]  # an order number that was reused names several vehicles

    def records(self) -> list[facts.Row]:
        return [{"subject": subject, **asdict(fact)} for subject, found in self.subjects.items() for fact in found]

    def frame(self) -> DataFrame:
        return frame(self.publish.lake.spark, facts.DDL, self.records())


def explain(lake: Lake, key: str, *, run: int | None = None, as_of: date | str | None = None) -> Explanation:
    """`key` is a VIN, an order number, a current or former inventory_id, or a model_id."""
    publish, code = Publish.find(lake, run, as_of), str(key).strip().upper().removeprefix("#")
    subjects = explain_vehicles(publish, [code]) if len(code) == VIN_LENGTH else {}  # a VIN needs no search
    subjects = subjects or explain_vehicles(publish, _vehicle_keys(publish, code))
    if not subjects and _is_id(code):
        subjects = explain_model(publish, code.lower()) or _synthetic(publish, code.lower())
    if not subjects:
        raise AudiError(f"{key!r} is no VIN, order number, inventory_id or model_id in {publish}")
    return Explanation(publish, subjects)


def _is_id(code: str) -> bool:
    return bool(re.fullmatch("[0-9A-F]{16}", code))


def _vehicle_keys(publish: Publish, code: str) -> list[str]:
    is_named = F.col("order_number") == code
    if _is_id(code):
        is_named |= F.lit(code.lower()).isin(hashed_id("vin", "vin"), hashed_id("order_number", "order_number"))
    spells = publish.read("enriched.spells").where(is_named)
    return sorted({row["vehicle_key"] for row in records(spells.select("vehicle_key").dropna())})


def _synthetic(publish: Publish, inventory_id: str) -> dict[str, list[Fact]]:
    candidates = publish.read("output.synthetic_candidates").where(F.col("inventory_id") == inventory_id)
    return {f"synthetic candidate {inventory_id}": facts.stated("summary", row, row) for row in records(candidates)}
