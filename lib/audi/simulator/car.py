"""One vehicle as OneGraph lists it: a little late, and now and then misspelled."""

from bisect import bisect_right
from random import Random

from audi.simulator.dealers import Dealer
from audi.simulator.lineup import absurd_year
from audi.simulator.scenario import Scenario, Trouble, to_json
from audi.simulator.shelf import changes_within, edges, is_within
from audi.simulator.vehicles import Stage, Vehicle
from audi.simulator.vin import filler_vin

STATUS_TEXT = {
    Stage.AT_SEA: "Intransit From Factory",
    Stage.PORT: "Port Stock",
    Stage.INLAND: "Intransit Inland",
    Stage.LOT: "Dealer Stock",
}
MARKDOWN_AGES = (30, 60, 90, 150)  # days on the lot
SISTER_MARKUP = 500
# The share of cars with each. A car has one at most.
HABITS = {"center stock": 0.03, "trim only in features": 0.05, "no year": 0.02, "text numbers": 0.02}
TROUBLES: dict[Trouble, float] = {
    "invalid vin": 0.001,
    "filler vin": 0.003,
    "absurd year": 0.003,
    "payment as price": 0.006,
    "price in cents": 0.003,
    "formatted price": 0.01,
    "lost zero": 0.05,  # it shows only where the dealer's id is all digits
}


class Car:
    """Its oddities are drawn once, so they last. A `sister` store lists it beside its own dealer."""

    __slots__ = ("changes", "gaps", "lag", "markdown", "modelless", "oddity", "sister", "used", "vehicle")

    def __init__(
        self,
        vehicle: Vehicle,
        random: Random,
        scenario: Scenario,
        gaps: list[range],
        sister: Dealer | None = None,
        used: bool = False,
    ) -> None:
        self.vehicle, self.sister, self.used = vehicle, sister, used
        self.lag = random.randint(1, 4) if random.random() < 0.5 else 0
        self.markdown = random.choice((0, 0.01, 0.015, 0.02, 0.025))  # of the MSRP, at each age
        self.oddity = _oddity(random.random(), scenario)

        journey = vehicle.journey
        only_on_the_lot = used or random.random() < 0.12
        start = max(vehicle.ordered, (journey.arrived if only_on_the_lot else journey.shipped) + self.lag)
        stop = vehicle.left + (random.randint(1, 2) if random.random() < 0.15 and not vehicle.cancelled else 0)
        self.gaps = (*gaps, *_some_day(random, 0.04, start, stop))
        self.modelless = _some_day(random, 0.03, start, stop)

        days = [day + self.lag for day in vehicle.moves()] + [journey.arrived + age for age in MARKDOWN_AGES]
        self.changes = changes_within(start, stop, days + edges(self.gaps + self.modelless))

    def text(self, dealer: Dealer, day: int) -> str:
        vehicle = self.vehicle
        if is_within(day, self.gaps) or dealer not in (vehicle.dealer_on(day - self.lag), self.sister):
            return ""
        stage = vehicle.stage_on(day - self.lag)
        centered = stage is Stage.INLAND and self.oddity == "center stock"
        car = {
            "vin": self._vin(stage),
            "commissionNumber": str(500_000_000 + vehicle.number),
            "cartypeText": ("U", "Used")[vehicle.number % 2] if self.used else "N",
            "model": None if is_within(day, self.modelless) else self._model(),
            "dealer": {"id": dealer.id_as_number if self.oddity == "lost zero" else f"USA{dealer.id}"},
            "carPrices": self._prices(dealer, day),
            "salesInfo": {
                "orderStatusText": "Center Stock" if centered else STATUS_TEXT[stage],
                "saleOrderTypeText": vehicle.order_type,
            },
            "colorInfo": {
                "exteriorColor": {"colorInfo": {"code": vehicle.exterior_color}},
                "interiorColor": {"colorInfo": {"code": vehicle.interior_color}},
            },
            "features": [{"pr3": option.code} for option in vehicle.build.options],
        }
        return to_json({"stockCar": car})

    def _vin(self, stage: Stage) -> str:
        vin = self.vehicle.vin
        if self.oddity == "filler vin" and stage is Stage.AT_SEA:
            return filler_vin(vin)
        return vin[:-1] if self.oddity == "invalid vin" else vin

    def _model(self) -> dict[str, object]:
        vehicle, carline = self.vehicle, self.vehicle.carline
        model_id = carline.model_id(vehicle.model, vehicle.ordered)
        year: int | str = carline.year
        match self.oddity:
            case "no year":
                return {"id": model_id}
            case "trim only in features":
                model_id["extensions"] = []
            case "text numbers":
                year = str(year)
            case "absurd year":
                year = absurd_year(carline.year, vehicle.number)
        return {"salesModelyear": year, "id": model_id}

    def _prices(self, dealer: Dealer, day: int) -> list[dict[str, object]]:
        msrp = self.vehicle.build.msrp
        markdowns = bisect_right(MARKDOWN_AGES, day - self.vehicle.journey.arrived)
        asked = msrp - 50 * round(msrp * self.markdown * markdowns / 50) + SISTER_MARKUP * (dealer is self.sister)
        prices = [("sale", asked // 80 if self.oddity == "payment as price" else asked), ("list", msrp)]
        if self.vehicle.number % 2:
            prices.reverse()
        return [{"type": kind, "price": {"value": self._spelled(dollars)}} for kind, dollars in prices]

    def _spelled(self, dollars: int) -> int | str:
        match self.oddity:
            case "text numbers":
                return f"{dollars}.0"
            case "formatted price":
                return f"${dollars:,.2f}"
            case "price in cents":
                return 100 * dollars
        return dollars


def _oddity(roll: float, scenario: Scenario) -> str:
    for habit, rate in HABITS.items():
        if (roll := roll - rate) < 0:
            return habit
    for trouble, rate in TROUBLES.items():
        if (roll := roll - rate) < 0:
            return trouble if scenario.has(trouble) else ""
    return ""


def _some_day(random: Random, rate: float, start: int, stop: int) -> tuple[range, ...]:
    """At that rate, one day that is neither the first nor the last."""
    if random.random() < rate and stop - start > 2:
        day = random.randrange(start + 1, stop - 1)
        return (range(day, day + 1),)
    return ()
