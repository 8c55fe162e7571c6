"""Finds what a key names, and has it explained."""

import re
from dataclasses import asdict, dataclass, replace
from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.audit import facts
from audi.audit.explain_dealer import explain_dealer
from audi.audit.explain_feature import explain_code, explain_feature
from audi.audit.explain_model import explain_model
from audi.audit.explain_vehicle import explain_vehicles
from audi.audit.facts import Fact
from audi.audit.naming import Naming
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
    """`key` names a vehicle, a model, a feature, a candidate, a dealer or an option, and is tried in that order."""
    publish, code = Publish.find(lake, run, as_of), str(key).strip().upper().removeprefix("#")
    subjects = explain_vehicles(publish, [code]) if len(code) == VIN_LENGTH else {}  # a VIN needs no search
    subjects = subjects or explain_vehicles(publish, _vehicle_keys(publish, code))
    if not subjects and _is_id(code):
        hashed = code.lower()
        subjects = explain_model(publish, hashed) or explain_feature(publish, hashed) or _synthetic(publish, hashed)
    elif not subjects:
        subjects = _dealers(publish, code) or explain_code(publish, code)
    if not subjects:
        raise AudiError(f"{key!r} is no VIN, order number, id, dealer or option code in {publish}")
    naming = Naming(publish)
    return Explanation(publish, {name: [_named(fact, naming) for fact in found] for name, found in subjects.items()})


def _named(fact: Fact, naming: Naming) -> Fact:
    is_bare_id = fact.item in ("model_id", "dealer_id") and fact.value and not fact.note
    return replace(fact, note=naming.one(str(fact.item), fact.value)) if is_bare_id else fact


def _dealers(publish: Publish, code: str) -> dict[str, list[Fact]]:
    """By its id, with or without the country, or by its whole name."""
    if re.fullmatch(r"(USA)?\w{5}", code) and (found := explain_dealer(publish, code[-5:])):
        return found
    named = records(publish.read("consolidated.dealers").where(F.upper("name") == code).select("dealer_id"))
    ids = sorted(row["dealer_id"] for row in named)
    return {subject: found for dealer_id in ids for subject, found in explain_dealer(publish, dealer_id).items()}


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
