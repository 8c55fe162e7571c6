"""OneGraph's stock search: the public view of each dealer, which is not always whole."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise

from audi.simulator.car import Car
from audi.simulator.dealers import Dealer
from audi.simulator.gaps import Gaps
from audi.simulator.scenario import Scenario, to_json
from audi.simulator.shelf import Shelf
from audi.simulator.vehicles import Vehicle
from audi.simulator.vin import make_vin

PAGE_SIZE = 200
ERROR_DOCUMENT = to_json({"errors": [{"message": "Upstream service timed out"}], "data": {"stockCarSearch": None}})


@dataclass(frozen=True)
class Stock:
    """One dealer's search on one day."""

    cars: list[str]  # each the JSON of one `{"stockCar": ...}`
    total: int  # as stated: more than len(cars) in a short search
    failed: bool = False  # the search answers with an error document

    def page(self, offset: int = 0, limit: int = PAGE_SIZE) -> str:
        if self.failed:
            return ERROR_DOCUMENT
        paging, cars = to_json({"limit": limit, "offset": offset}), ",".join(self.cars[offset : offset + limit])
        search = f'"resultNumber":{self.total},"results":{{"paging":{paging},"cars":[{cars}]}}'
        return f'{{"data":{{"stockCarSearch":{{{search}}}}}}}'

    def pages(self) -> list[str]:
        return [self.page(offset) for offset in range(0, len(self.cars) or 1, PAGE_SIZE)]


class StockSearch:
    def __init__(self, scenario: Scenario, dealers: list[Dealer], vehicles: list[Vehicle], gaps: Gaps) -> None:
        self._scenario = scenario
        random = scenario.random("onegraph")
        sisters = dict(pairwise(dealer for dealer in dealers if dealer.size > 0.5))
        cars: defaultdict[Dealer, list[Car]] = defaultdict(list)
        for vehicle in vehicles:
            is_shared = not vehicle.trade and scenario.trouble(0.01, "sister store", vehicle.number)
            sister = sisters.get(vehicle.dealer) if is_shared else None
            car = Car(vehicle, random, scenario, gaps.in_onegraph(vehicle), sister)
            copies = 2 if scenario.trouble(0.002, "listed twice", vehicle.number) else 1
            for dealer in (*vehicle.dealers, sister) if sister else vehicle.dealers:
                cars[dealer] += [car] * copies
            if random.random() < 0.005:
                cars[vehicle.dealer].append(Car(_trade_in(vehicle), random, scenario, [], used=True))
        self._shelves = {dealer: Shelf(dealer, cars[dealer]) for dealer in dealers}

    def search(self, dealer: Dealer, day: int) -> Stock:
        scenario = self._scenario
        week, weekday = divmod(day, 7)
        if scenario.trouble(0.015, "outage", dealer.id, week) and weekday < 1 + 5 * scenario.roll(dealer.id, week):
            return Stock([], 0)
        cars = self._shelves[dealer].on(day)
        if scenario.roll("under load", day) < 0.2:  # failures come together, so most days have none
            if scenario.trouble(0.04, "error", dealer.id, day):
                return Stock([], 0, failed=True)
            if scenario.trouble(0.03, "short", dealer.id, day):
                return Stock(cars[: len(cars) * 2 // 3], len(cars))
        return Stock(cars, len(cars))


def _trade_in(vehicle: Vehicle) -> Vehicle:
    """A used car on the same lot. No plant has the code U, so its VIN is no new vehicle's."""
    vin = make_vin(vehicle.carline.line.vin_prefix, vehicle.carline.year, "U", int(vehicle.vin[-6:]))
    return replace(vehicle, number=vehicle.number + 100_000_000, vin=vin, trade=None)
