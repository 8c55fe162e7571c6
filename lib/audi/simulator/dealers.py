"""Invented dealers, and the directory that lists them."""

from dataclasses import dataclass
from math import exp
from statistics import NormalDist, fmean
from string import ascii_uppercase

from audi.simulator import reference
from audi.simulator.scenario import Scenario, to_json

NAME_STARTS = ("Wobble", "Pickle", "Noodle", "Fizzle", "Muffin", "Doodle", "Waffle", "Giggle", "Puddle", "Tumble")
NAME_ENDS = ("brook", "ford", "ton", "vale", "wick", "field", "bury", "haven", "moor", "shire", "dale")
TINY = 0.02  # about three vehicles listed


@dataclass(frozen=True)
class City:
    name: str
    state: str
    zip_code: str
    latitude: float
    longitude: float
    coast: str


@dataclass(frozen=True, eq=False)
class Dealer:
    id: str
    name: str
    city: City
    size: float  # 1 is the average
    portal_days: range  # when the portal mirrors it

    @property
    def id_as_number(self) -> int | str:
        """As a spreadsheet leaves it: an id of digits alone loses its leading zero."""
        return int(self.id) if self.id.isdigit() else self.id


def invent_dealers(scenario: Scenario, count: int) -> list[Dealer]:
    cities = reference.read("cities", City)
    return [
        Dealer(_id(number), _name(number), cities[number % len(cities)], size, _portal_days(scenario, number))
        for number, size in enumerate(_sizes(scenario, count))
    ]


def directory(scenario: Scenario, dealers: list[Dealer]) -> str:
    rows = [
        {
            "dealerId": f"USAA{dealer.id}",
            "name": dealer.name,
            "city": dealer.city.name,
            "region": dealer.city.state,
            "zipCode": dealer.city.zip_code,
            "latitude": round(dealer.city.latitude + (scenario.roll("north", dealer.id) - 0.5) / 10, 4),
            "longitude": round(dealer.city.longitude + (scenario.roll("east", dealer.id) - 0.5) / 10, 4),
        }
        for dealer in dealers
    ]
    return to_json({"data": {"dealersByMarket": {"dealers": rows}}})


def _id(number: int) -> str:
    if number % 12 == 2:
        return f"{4000 + number:05}"
    return f"{number % 9 + 1:02}{ascii_uppercase[number // 9 % 26]}{number // (9 * 26) + 1:02}"


def _name(number: int) -> str:
    # The lists' lengths share no factor, so every pair comes up before one repeats.
    name = f"Audi {NAME_STARTS[number % len(NAME_STARTS)]}{NAME_ENDS[number % len(NAME_ENDS)]}"
    repeat = number // (len(NAME_STARTS) * len(NAME_ENDS))
    return f"{name} {repeat + 1}" if repeat else name


def _sizes(scenario: Scenario, count: int) -> list[float]:
    """Quantiles of a log-normal, so that the market's size does not depend on the seed."""
    sizes = [exp(NormalDist(0, 0.7).inv_cdf((rank + 0.5) / count)) for rank in range(count)]
    scenario.random("sizes").shuffle(sizes)
    sizes = [TINY if number % 40 == 7 else size for number, size in enumerate(sizes)]
    mean = fmean(sizes)
    return [size / mean for size in sizes]


def _portal_days(scenario: Scenario, number: int) -> range:
    """Of twelve dealers, five are never covered, one joins late and one goes silent."""
    end = scenario.last_day + 1
    turn = scenario.partway(0.2 + 0.5 * scenario.roll("coverage", number))
    match number % 12:
        case 1 | 4 | 6 | 9 | 11:
            return range(0)
        case 3:
            return range(turn, end)
        case 5:
            return range(turn)
        case _:
            return range(end)
