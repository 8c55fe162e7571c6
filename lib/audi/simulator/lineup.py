"""What is for sale: model lines, their years and trims, and the ways each is ordered."""

from dataclasses import dataclass
from random import Random
from typing import Literal

from audi.simulator import reference
from audi.simulator.scenario import Scenario

OLDEST_YEAR, NEWEST_YEAR = 2025, 2027
NEW_CODES = {"F3BCEA": "FJBABY"}  # the Q3 changes its code with the newest year
TOKENS = {"Base": "", "Premium": "", "Premium Plus": "WPS", "Prestige": "WPT"}
BUILDS_PER_MODEL = 120
LISTED_EQUIPMENT = 3  # standard items that a listing names beside the options
NOTICE_DAYS = 120  # from a year's announcement to its first orders

Quirk = Literal[
    "",
    "oldest_unpublished",
    "yearless_name",
    "nested_trims",
    "catalog_year_behind",
    "prestige_code_is_package",
    "drive_only_in_engine",
]


@dataclass(frozen=True)
class Line:
    code: str
    family: str
    name: str
    drive: str
    vin_prefix: str
    plant: str
    price: int
    share: float
    lot_days: int  # the median
    trims: str
    years: str
    quirk: Quirk

    @property
    def is_electric(self) -> bool:
        return "e-tron" in self.name

    @property
    def engine_name(self) -> str:
        return f"{'Electric' if self.is_electric else 'TFSI'} {self.drive}"

    def model_name(self, trim: str = "Base") -> str:
        drive = "" if self.quirk == "drive_only_in_engine" else self.drive
        return " ".join(filter(None, [self.name, "" if trim == "Base" else trim, drive]))


@dataclass(frozen=True)
class Option:
    """Standard equipment states only a code, a name and a category."""

    code: str
    name: str
    category: str
    price: int = 0
    take_rate: float = 0
    first_year: int = OLDEST_YEAR
    last_year: int = NEWEST_YEAR
    holds: str = ""

    def sold_alone_in(self, year: int) -> bool:
        return self.take_rate > 0 and self.first_year <= year <= self.last_year


@dataclass(frozen=True)
class Build:
    """One way a model is ordered. The options include the trim's own code and some standard equipment."""

    options: tuple[Option, ...]
    msrp: int


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    trim_name: str
    trim_code: str
    token: str  # what its id spells: on an elevated floor, WPS for the trim ""
    price: int
    builds: tuple[Build, ...]

    @property
    def extensions(self) -> list[str]:
        return ["S0D", self.token] if self.token else []


@dataclass(frozen=True, eq=False)
class Carline:
    """A line in one sales year."""

    line: Line
    year: int
    code: str
    launch_day: int  # of the line's newest year
    revision_day: int | None
    models: tuple[Model, ...]
    equipment: tuple[Option, ...]
    options: tuple[Option, ...]

    @property
    def catalog_year(self) -> int:
        return self.year - (self.line.quirk == "catalog_year_behind")

    def version(self, day: int) -> int:
        return int(self.revision_day is not None and day >= self.revision_day)

    def announced(self, day: int) -> bool:
        return self.year < NEWEST_YEAR or day >= self.launch_day - NOTICE_DAYS

    def model_id(self, model: Model, day: int) -> dict[str, object]:
        version, extensions = self.version(day), model.extensions
        return {"code": self.code, "year": self.catalog_year, "version": version, "extensions": extensions}

    def catalog_id(self, model: Model, day: int) -> str:
        return f"{self.code}{self.version(day)}{''.join(model.extensions)}_{self.catalog_year}"


OPTIONS = {option.code: option for option in reference.read("options", Option)}
EQUIPMENT = reference.read("equipment", Option)
TRIM_OPTIONS = {"WPS": Option("WPS", "Premium Plus", "Trims", 4200), "WPT": Option("WPT", "Prestige", "Trims", 8600)}
EXECUTIVE_PACKAGE = Option("WPT", "Executive Plus package", "Packages", 5900, take_rate=0.4)


def line_up(scenario: Scenario, dealers: int) -> dict[Line, dict[int, Carline]]:
    """Each line's carlines by year. Small markets take the first lines, which hold every quirk."""
    lines = reference.read("lines", Line)[: 8 + dealers // 10]
    return {
        line: {int(year): _carline(scenario, line, int(year), place) for year in line.years.split("/")}
        for place, line in enumerate(lines)
    }


def absurd_year(year: int, vehicle_number: int) -> int:
    return (year % 100, 0, 9999)[vehicle_number % 3]


def _carline(scenario: Scenario, line: Line, year: int, place: int) -> Carline:
    random = scenario.random("carline", line.code, year)
    options = [option for option in OPTIONS.values() if option.sold_alone_in(year)]
    if line.quirk == "prestige_code_is_package":
        options.append(EXECUTIVE_PACKAGE)
    equipment = [item for item in EQUIPMENT if scenario.roll(line.code, item.code) < 0.47 + line.price / 500_000]
    listed = equipment[:LISTED_EQUIPMENT]
    revised = year == NEWEST_YEAR and place % 3 == 0
    return Carline(
        line=line,
        year=year,
        code=NEW_CODES.get(line.code, line.code) if year == NEWEST_YEAR else line.code,
        launch_day=scenario.last_day - 110 - int(110 * scenario.roll("launch", line.code)),
        revision_day=scenario.partway(random.uniform(0.2, 0.8)) if revised else None,
        models=tuple(_model(random, line, year, trim, listed, options) for trim in line.trims.split("/")),
        equipment=tuple(equipment),
        options=tuple(options),
    )


def _model(random: Random, line: Line, year: int, trim: str, listed: list[Option], options: list[Option]) -> Model:
    token = TOKENS[trim]
    trim_code = "" if line.trims.split("/")[0] == trim else token
    price = line.price + 900 * (year - NEWEST_YEAR) + (TRIM_OPTIONS[token].price if trim_code else 0)
    included = (TRIM_OPTIONS[token], *listed) if token else tuple(listed)
    orders = (_order(random, options) for _ in range(BUILDS_PER_MODEL))
    builds = tuple(Build(included + order, price + sum(option.price for option in order)) for order in orders)
    return Model(line.model_name(trim), trim, trim_code, token, price, builds)


def _order(random: Random, options: list[Option]) -> tuple[Option, ...]:
    taken = [option for option in options if random.random() < option.take_rate]
    spare_wheels = [option for option in taken if option.category == "Wheels"][1:]
    return tuple(option for option in taken if option not in spare_wheels)
