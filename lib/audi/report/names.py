"""What people call the models and dealers. Where no feed gives a name, the code stands in."""

import re
from dataclasses import dataclass
from typing import Any, Self

from audi.engine.arrow import records
from audi.lake.publish import Publish

Row = dict[str, Any]
NO_MODEL, NO_DEALER = "Model not stated", "Dealer not stated"


@dataclass(frozen=True)
class Names:
    models: dict[str, Row]
    dealers: dict[str, Row]
    carlines: dict[str, str]  # by model code

    @classmethod
    def of(cls, publish: Publish) -> Self:
        models = records(publish.read("consolidated.models"))
        models.sort(key=lambda row: (row["carline_name"] is not None, row["model_year"], row["model_id"]))
        return cls(
            {row["model_id"]: row for row in models},
            {row["dealer_id"]: row for row in records(publish.read("consolidated.dealers"))},
            {row["model_code"]: _carline(row) for row in models},  # the newest year's name wins
        )

    def carline(self, model_code: str | None) -> str:
        return self.carlines.get(model_code or "") or model_code or NO_MODEL

    def model(self, model_id: str | None, model_code: str | None = None) -> str:
        if (row := self.models.get(model_id or "")) is None:
            return self.carline(model_code)
        name = row["model_name"] or row["model_code"]
        trim = row["trimline_name"] or row["trim_code"]
        return f"{row['model_year']} {name}" + (f", {trim}" if trim not in name else "")

    def dealer(self, dealer_id: str | None) -> str:
        return self.dealers.get(dealer_id or "", {}).get("name") or dealer_id or NO_DEALER

    def place(self, dealer_id: str) -> str:
        row = self.dealers.get(dealer_id, {})
        return ", ".join(filter(None, (row.get("city"), row.get("state"))))


def _carline(model: Row) -> str:
    """The name without its year and make: `2027 Audi Q5` is `Q5`."""
    return " ".join(re.sub(r"\b(20\d\d|Audi)\b", "", model["carline_name"] or model["model_name"] or "").split())
