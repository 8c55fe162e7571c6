"""The days on which a feed stops carrying a vehicle that still exists."""

from audi.simulator.dealers import Dealer
from audi.simulator.scenario import Scenario
from audi.simulator.vehicles import Vehicle

DROPPED_LINE = (2026, "F4BAL3")
DROPPED_SHARE = 0.4  # of a dealer's cars: at a half it would read as an outage
EXIT_DAYS, DAYS_BETWEEN_EXITS, FIRST_EXIT_DAY = 12, 120, 14


class Gaps:
    def __init__(self, scenario: Scenario, dealers: list[Dealer]) -> None:
        self._scenario = scenario
        # The first dealer's exit and the line's come late, so that the last day of a two-month market shows them.
        self._line_exits = _exits(scenario.partway(0.9)) if scenario.has("line exit") else []
        self._dealer_exits = {
            dealer: _exits(scenario.partway(0.85) - 17 * turn % DAYS_BETWEEN_EXITS)
            for turn, dealer in enumerate(dealers[1::13])
        }

    def in_both_feeds(self, vehicle: Vehicle) -> list[range]:
        exits = self._dealer_exits.get(vehicle.dealer)
        is_dropped = exits and self._scenario.trouble(DROPPED_SHARE, "dealer exit", vehicle.number)
        return self._on_its_way(vehicle) + (exits if exits and is_dropped else [])

    def in_onegraph(self, vehicle: Vehicle) -> list[range]:
        is_dropped = (vehicle.carline.year, vehicle.carline.code) == DROPPED_LINE
        return self.in_both_feeds(vehicle) + (self._line_exits if is_dropped else [])

    def _on_its_way(self, vehicle: Vehicle) -> list[range]:
        """It is back by the day it reaches the lot."""
        if not self._scenario.trouble(0.015, "transit gap", vehicle.number):
            return []
        random, journey = self._scenario.random("transit gap", vehicle.number), vehicle.journey
        start = random.randint(journey.shipped + 1, journey.released)
        return [range(start, min(start + random.randint(4, 20), journey.arrived))]


def _exits(latest: int) -> list[range]:
    return [range(start, start + EXIT_DAYS) for start in range(latest, FIRST_EXIT_DAY - 1, -DAYS_BETWEEN_EXITS)]
