"""What people call the models and dealers. Where no feed gives a name, the code stands in."""

from dataclasses import dataclass
from typing import Any, Self

from audi.domain.names import line_names, with_model_names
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
        models = publish.read("consolidated.models")
        return cls(
            {row["model_id"]: row for row in records(with_model_names(models))},
            {row["dealer_id"]: row for row in records(publish.read("consolidated.dealers"))},
            {row["model_code"]: row["line_name"] for row in records(line_names(models))},
        )

    def carline(self, model_code: str | None) -> str:
        return self.carlines.get(model_code or "") or model_code or NO_MODEL

    def model(self, model_id: str | None, model_code: str | None = None) -> str:
        return self.models.get(model_id or "", {}).get("model_label") or self.carline(model_code)

    def dealer(self, dealer_id: str | None) -> str:
        return self.dealers.get(dealer_id or "", {}).get("name") or dealer_id or NO_DEALER

    def place(self, dealer_id: str) -> str:
        row = self.dealers.get(dealer_id, {})
        return ", ".join(filter(None, (row.get("city"), row.get("state"))))
