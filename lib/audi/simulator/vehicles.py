"""The life of each vehicle, from the order to the sale. No feed's spelling is known here."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import accumulate, count
from math import ceil, prod
from random import Random
from string import ascii_uppercase
from typing import NamedTuple

from audi.simulator.dealers import Dealer
from audi.simulator.lineup import NEWEST_YEAR, OLDEST_YEAR, Build, Carline, Line, Model
from audi.simulator.scenario import Scenario
from audi.simulator.vin import make_vin

ORDERS_A_DAY = 1.7  # at the average dealer
WARM_UP_DAYS = 400  # orders start this long before day 0, which therefore finds a market in full swing
MAX_LOT_DAYS = 280
RESTS_BEFORE_REUSE = (7, 35)  # days that an order number lies unused: on either side of the lake's 30
TRADE_DAYS = 2  # on the road between two dealers

PLANT_CODES = {"germany": "A", "hungary": "1", "slovakia": "D", "mexico": "2"}
# Median days.
AT_SEA = {
    "germany": {"east": 14, "gulf": 19, "west": 28},
    "hungary": {"east": 18, "gulf": 23, "west": 32},
    "slovakia": {"east": 17, "gulf": 22, "west": 31},
    "mexico": {"east": 10, "gulf": 6, "west": 9},
}
INLAND = {"east": 4, "gulf": 5, "west": 7}

EXTERIOR_COLORS = ("2Y2Y", "0E0E", "6Y6Y", "A2A2", "L5L5", "2D2D", "M4M4", "Y1Y1")
INTERIOR_COLORS = ("YM", "JN", "BH", "AR")


class Stage(IntEnum):
    FACTORY = 0
    AT_SEA = 1
    PORT = 2
    INLAND = 3
    LOT = 4


class Journey(NamedTuple):
    """The first day of each stage after the factory."""

    shipped: int
    landed: int
    released: int
    arrived: int


class Trade(NamedTuple):
    day: int
    to: Dealer


@dataclass(slots=True, eq=False)
class Vehicle:
    number: int
    vin: str  # known to the feeds once it ships
    order_number: str
    carline: Carline
    model: Model
    build: Build
    exterior_color: str
    interior_color: str
    dealer: Dealer
    ordered: int
    journey: Journey
    left: int  # the day it is sold or cancelled
    trade: Trade | None
    presold: bool
    cancelled: bool = False

    def cancelled_on(self, day: int) -> "Vehicle":
        return replace(self, left=day, trade=None, cancelled=True)

    @property
    def dealers(self) -> tuple[Dealer, ...]:
        return (self.dealer, self.trade.to) if self.trade else (self.dealer,)

    @property
    def order_type(self) -> str:
        return "SOLD - Customer Order" if self.presold else "SHIP - Deliverable Inventory Order"

    def dealer_on(self, day: int) -> Dealer:
        return self.trade.to if self.trade and day >= self.trade.day else self.dealer

    def stage_on(self, day: int) -> Stage:
        if self.trade and 0 <= day - self.trade.day < TRADE_DAYS:
            return Stage.INLAND
        return Stage(bisect_right(self.journey, day))

    def moves(self) -> tuple[int, ...]:
        """The days on which its stage or its dealer changes."""
        return (*self.journey, self.trade.day, self.trade.day + TRADE_DAYS) if self.trade else self.journey


class OrderBook:
    """Places every dealer's orders and settles each one's fate."""

    def __init__(self, scenario: Scenario, lines: dict[Line, dict[int, Carline]], dealers: list[Dealer]) -> None:
        self._scenario = scenario
        self._dealers = dealers
        self._lines = list(lines.values())
        self._shares = list(accumulate(line.share for line in lines))
        self._coasts = {coast: [dealer for dealer in dealers if dealer.city.coast == coast] for coast in INLAND}
        self._numbers = count()
        self._serials: Counter[Carline] = Counter()

    def vehicles(self) -> list[Vehicle]:
        """Those that exist on some day of the market."""
        return [vehicle for dealer in self._dealers for vehicle in self._orders(dealer) if vehicle.left > 0]

    def _orders(self, dealer: Dealer) -> Iterator[Vehicle]:
        random = self._scenario.random("orders", dealer.id)
        closed: list[Vehicle] = []  # whose order numbers can come round again
        clock = float(-WARM_UP_DAYS)
        while (clock := clock + random.expovariate(ORDERS_A_DAY * dealer.size)) <= self._scenario.last_day:
            if (vehicle := self._order(random, dealer, ceil(clock))) is None:
                continue
            if random.random() < 0.03:
                free_since = clock - random.choice(RESTS_BEFORE_REUSE)
                if earlier := next((v for v in closed if 0 < v.left < free_since), None):
                    closed.remove(earlier)
                    vehicle.order_number = earlier.order_number
            filled_by = self._fate(random, vehicle)
            closed.append(filled_by[-1])
            yield from (each for each in filled_by if each.ordered <= self._scenario.last_day)

    def _fate(self, random: Random, vehicle: Vehicle) -> list[Vehicle]:
        """The vehicles that fill one order, in turn."""
        fate, journey = random.random(), vehicle.journey
        if fate < 0.025:
            return [vehicle.cancelled_on(random.randint(vehicle.ordered + 1, journey.shipped))]
        if fate < 0.04:  # damaged on the way; a third of the time, another VIN fills the order
            lost = vehicle.cancelled_on(random.randint(journey.shipped + 1, journey.arrived))
            if fate < 0.035:
                return [lost]
            return [
                lost,
                replace(vehicle, number=next(self._numbers), vin=self._vin(vehicle.carline), ordered=lost.left),
            ]
        if vehicle.presold and fate < 0.3:  # the buyer takes it off the truck
            return [replace(vehicle, left=journey.arrived, trade=None)]
        return [vehicle]

    def _order(self, random: Random, dealer: Dealer, day: int) -> Vehicle | None:
        """None where nothing can be ordered yet, or the vehicle is sold before the market opens."""
        carline = self._carline(random, day)
        if carline is None:
            return None
        journey = _journey(random, carline.line, dealer, day)
        presold = random.random() < 0.08
        usual_days = _days(random, 2 if presold else carline.line.lot_days, 0.8)
        tastes = {} if presold else self._scenario.tastes
        if journey.arrived + _lot_days(usual_days, (max(taste, 1) for taste in tastes.values())) <= 0:
            return None
        number = next(self._numbers)
        model = random.choice(carline.models)
        build = model.builds[_favourite(random, len(model.builds))]
        exterior, interior = (colors[_favourite(random, len(colors))] for colors in (EXTERIOR_COLORS, INTERIOR_COLORS))
        codes = (exterior, interior, *(option.code for option in build.options))
        lot_days = _lot_days(usual_days, (tastes.get(code, 1) for code in codes))
        return Vehicle(
            number=number,
            vin=self._vin(carline),
            order_number=_order_number(number),
            carline=carline,
            model=model,
            build=build,
            exterior_color=exterior,
            interior_color=interior,
            dealer=dealer,
            ordered=day,
            journey=journey,
            left=journey.arrived + lot_days,
            trade=self._trade(random, dealer, journey.arrived, lot_days),
            presold=presold,
        )

    def _carline(self, random: Random, day: int) -> Carline | None:
        """The newest year takes over orders in the months after its launch, while the oldest fades out."""
        years = random.choices(self._lines, cum_weights=self._shares)[0]
        newest, oldest = years.get(NEWEST_YEAR), years.get(OLDEST_YEAR)
        if newest and random.random() < min((day - newest.launch_day) / 120, 0.85):
            return newest
        if oldest and random.random() < (self._scenario.last_day - 90 - day) / 500:
            return oldest
        return years.get(NEWEST_YEAR - 1)

    def _trade(self, random: Random, dealer: Dealer, arrived: int, lot_days: int) -> Trade | None:
        if lot_days < 15 or random.random() > 0.06:
            return None
        partner = random.choice(self._coasts[dealer.city.coast])
        if partner is dealer or random.random() > partner.size:  # small dealers take few
            return None
        return Trade(arrived + random.randint(7, lot_days - 5), partner)

    def _vin(self, carline: Carline) -> str:
        self._serials[carline] += 1
        line = carline.line
        return make_vin(line.vin_prefix, carline.year, PLANT_CODES[line.plant], self._serials[carline])


def _journey(random: Random, line: Line, dealer: Dealer, ordered: int) -> Journey:
    shipped = ordered + _days(random, 30, 0.35)
    landed = shipped + _days(random, AT_SEA[line.plant][dealer.city.coast], 0.2)
    hold = _days(random, 22, 0.5) if random.random() < 0.07 else 0
    released = landed + _days(random, 9 if line.is_electric else 5, 0.5) + hold
    return Journey(shipped, landed, released, released + _days(random, INLAND[dealer.city.coast], 0.4))


def _days(random: Random, median: float, spread: float) -> int:
    return max(1, round(median * random.lognormvariate(0, spread)))


def _lot_days(usual: int, tastes: Iterable[float]) -> int:
    return min(max(1, round(usual * prod(tastes))), MAX_LOT_DAYS)


def _favourite(random: Random, choices: int) -> int:
    """An index that favours the first few."""
    return int(choices * random.random() ** 2)


def _order_number(number: int) -> str:
    # A multiplier coprime to the count of numbers scatters them without repeating one.
    letters, digits = divmod((number + 1) * 2_654_437 % (26 * 26 * 10_000), 10_000)
    return f"{ascii_uppercase[letters // 26]}{ascii_uppercase[letters % 26]}{digits:04}"
