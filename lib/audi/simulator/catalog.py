"""OneGraph's carline structure, and the feature catalog of each model in it."""

from collections import defaultdict

from audi.simulator.lineup import OLDEST_YEAR, OPTIONS, TRIM_OPTIONS, Carline, Model, Option
from audi.simulator.scenario import Scenario, to_json

WITHDRAWN = OPTIONS["7HB"]  # it stays in the catalog after its last year, as unavailable
FAKE_MODEL = {"name": "Concept", "modelId": {"code": "XXXXXX", "year": 2027, "version": 0, "extensions": []}}
FAKE_CARLINE = {
    "name": "2027 Audi Concept",
    "vehicleType": "BEV",
    "isFake": True,
    "trimlines": [{"id": "trimline_default", "name": "Concept", "models": [FAKE_MODEL]}],
}


class Catalog:
    def __init__(self, scenario: Scenario, carlines: list[Carline]) -> None:
        self._carlines = carlines
        self._oldest_dropped = scenario.partway(0.5)
        self._features = {model: _features(carline, model) for carline in carlines for model in carline.models}

    def structure(self, day: int) -> str:
        families: defaultdict[str, list[object]] = defaultdict(list)
        for carline in self._published(day):
            families[carline.line.family].append(_carline(carline, day))
        families["Concepts"].append(FAKE_CARLINE)
        groups = [{"name": name, "carlines": carlines} for name, carlines in families.items()]
        return to_json({"data": {"carlineStructure": {"carlineGroups": groups}}})

    def documents(self, day: int) -> dict[str, str]:
        published = self._published(day)
        return {line.catalog_id(model, day): self._features[model] for line in published for model in line.models}

    def _published(self, day: int) -> list[Carline]:
        return [carline for carline in self._carlines if carline.announced(day) and not self._dropped(carline, day)]

    def _dropped(self, carline: Carline, day: int) -> bool:
        never_stated = carline.line.quirk == "oldest_unpublished"
        return carline.year == OLDEST_YEAR and (never_stated or day >= self._oldest_dropped)


def _carline(carline: Carline, day: int) -> dict[str, object]:
    line = carline.line
    trimlines = [[model] for model in carline.models]
    if line.quirk == "nested_trims":
        trimlines[0] += trimlines.pop(1)
    yearless = line.quirk == "yearless_name" and carline.year == OLDEST_YEAR + 1
    return {
        "name": f"Audi {line.name}" if yearless else f"{carline.year} Audi {line.name}",
        "vehicleType": "BEV" if line.is_electric else "ICEV",
        "isFake": False,
        "trimlines": [_trimline(carline, models, day) for models in trimlines],
    }


def _trimline(carline: Carline, models: list[Model], day: int) -> dict[str, object]:
    return {
        "id": f"trimline_{models[0].trim_code.lower() or 'default'}",
        "name": models[0].trim_name,
        "models": [
            {
                "name": model.name,
                "engineName": carline.line.engine_name,
                "prices": {"price": {"value": model.price}},
                "modelId": carline.model_id(model, day),
            }
            for model in models
        ],
    }


def _features(carline: Carline, model: Model) -> str:
    included = [*carline.equipment, *([TRIM_OPTIONS[model.token]] if model.token else [])]
    rows = [_feature(item.code, item, 0, standard=True) for item in included]
    for option in carline.options:
        rows.append(_feature(option.code, option, option.price))
        held = option.holds.split("/") if option.holds else []
        rows += [_feature(f"{code}_in_{option.code}", OPTIONS[code], option.price) for code in held]
    if carline.year > WITHDRAWN.last_year:
        rows.append(_feature(WITHDRAWN.code, WITHDRAWN, WITHDRAWN.price, available=False))
    return to_json({"data": {"configuredCar": {"catalog": {"features": {"data": rows}}}}})


def _feature(pr3: str, option: Option, price: int, standard: bool = False, available: bool = True) -> dict[str, object]:
    return {
        "pr3": pr3,
        "name": option.name,
        "group": {"name": option.category},
        "price": {"value": price},
        "status": {"standard": standard, "available": available},
    }
