"""The market as a whole: what each feed says on a day, and what really happened."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from audi.errors import AudiError, nearest
from audi.simulator import portal
from audi.simulator.catalog import Catalog
from audi.simulator.dealers import Dealer, directory, invent_dealers
from audi.simulator.feed_files import write_days
from audi.simulator.gaps import Gaps
from audi.simulator.lineup import line_up
from audi.simulator.scenario import ALL_TROUBLES, Scenario, Trouble
from audi.simulator.stock import Stock, StockSearch
from audi.simulator.vehicles import OrderBook, Vehicle

LAST_DAY = date(2026, 10, 31)
MAX_DEALERS, MAX_DAYS, MAX_DEALER_DAYS = 5_000, 1_100, 500_000


@dataclass(frozen=True, slots=True)
class Truth:
    """What happened to one vehicle. Its dates, and its cancellation, may lie outside the market's days."""

    vin: str | None  # None for an order cancelled at the factory
    order_number: str
    dealer_id: str  # on the market's last day, or when it left
    model_year: int
    model_code: str
    trim_code: str
    arrival_date: date | None  # its first day at any dealer; None if cancelled
    sale_date: date | None  # its first day off the lot, or its arrival if a buyer was waiting; None if cancelled
    cancelled: bool


class Market:
    """The same arguments give the same market. Documents and rows are JSON text, and threads may share one.

    `without` names single troubles to leave out, and `troubles=False` leaves out all. Neither changes the truth.
    `tastes` multiplies the days on the lot of the stock that has an option or a color, by its code.
    """

    def __init__(
        self,
        dealers: int = 12,
        days: int = 60,
        seed: int = 1,
        last_day: date = LAST_DAY,
        troubles: bool = True,
        without: Collection[Trouble] = (),
        tastes: Mapping[str, float] | None = None,
    ) -> None:
        _check_size(dealers, days)
        if name := min(set(without) - ALL_TROUBLES, default=None):
            raise AudiError(f"the simulator has no trouble {name!r}; {nearest(name, sorted(ALL_TROUBLES))}")
        chosen = ALL_TROUBLES.difference(without if troubles else ALL_TROUBLES)
        self._scenario = scenario = Scenario(seed, last_day - timedelta(days - 1), days - 1, chosen, tastes or {})
        self.days = [scenario.date(day) for day in range(days)]

        network = invent_dealers(scenario, dealers)
        self._dealers = {dealer.id: dealer for dealer in network}
        self.dealer_ids = list(self._dealers)
        self._directory = directory(scenario, network)

        lines = line_up(scenario, dealers)
        self._carlines = [carline for years in lines.values() for carline in years.values()]
        self._catalog = Catalog(scenario, self._carlines)

        self._vehicles = OrderBook(scenario, lines, network).vehicles()
        gaps = Gaps(scenario, network)
        self._search = StockSearch(scenario, network, self._vehicles, gaps)
        self._portal = portal.Portal(scenario, network, self._vehicles, gaps)

    def carlines(self, day: date) -> str:
        return self._catalog.structure(self._number(day))

    def catalogs(self, day: date) -> dict[str, str]:
        """The catalog document of each id in the day's carlines."""
        return self._catalog.documents(self._number(day))

    def dealers(self, day: date) -> str:
        self._number(day)
        return self._directory

    def stock(self, day: date, dealer_id: str) -> Stock:
        return self._search.search(self._dealer(dealer_id), self._number(day))

    def portal_rows(self, day: date, dealer_id: str) -> list[str]:
        return self._portal.rows(self._dealer(dealer_id), self._number(day))

    def portal_tables(self, day: date) -> dict[str, list[str]]:
        """The rows of each `inventory_*` table that has any that day, a backup shard included."""
        return self._portal.tables(self._number(day))

    def product_rows(self, day: date) -> list[str]:
        return portal.product_rows(self._scenario, self._carlines, self._number(day))

    def truth(self) -> list[Truth]:
        """Each new vehicle that is on order, on its way or on a lot on some day, whether or not a feed lists it."""
        return [self._truth(vehicle) for vehicle in self._vehicles]

    def land(self, landing: Path, days: Iterable[date] | None = None) -> None:
        """Write the given days, or all. `days` is read as the work goes, so it can drive a progress bar."""
        write_days(landing, map(self._files, self.days if days is None else days))

    def _files(self, day: date) -> Iterator[tuple[Path, list[str]]]:
        def path(feed: str, name: str) -> Path:
            return Path(feed, day.isoformat(), name)

        yield path("onegraph_carlines", "carlines.json"), [self.carlines(day)]
        yield path("pss_dealers", "dealers.json"), [self.dealers(day)]
        for catalog_id, document in self.catalogs(day).items():
            yield path("catalog_features", f"{catalog_id}.json"), [document]
        for dealer_id, pages in self._searches(day):
            yield path("onegraph_inventory", f"dealer_{dealer_id}.jsonl.gz"), pages
        for table, rows in self._portal.exports(self._number(day)).items():
            yield path("accessaudi_inventory", f"{table}.jsonl.gz"), self._damaged(rows, table, day)
        if products := self.product_rows(day):
            yield path("accessaudi_product_models", "product_models.jsonl"), products

    def _searches(self, day: date) -> Iterator[tuple[str, list[str]]]:
        """A failed search leaves its error document, an empty file, or no file."""
        for dealer_id in self.dealer_ids:
            stock = self.stock(day, dealer_id)
            if stock.failed and self._scenario.trouble(0.3, "missing file", dealer_id, day):
                continue
            is_empty = stock.failed and self._scenario.trouble(0.4, "empty file", dealer_id, day)
            yield dealer_id, [] if is_empty else self._damaged(stock.pages(), dealer_id, day)

    def _damaged(self, lines: list[str], name: str, day: date) -> list[str]:
        """Now and then a file ends in a line cut short: an extra, so files and accessors hold the same records."""
        return [*lines, lines[-1][:40]] if lines and self._scenario.trouble(0.002, "broken line", name, day) else lines

    def _truth(self, vehicle: Vehicle) -> Truth:
        scenario, cancelled = self._scenario, vehicle.cancelled
        return Truth(
            vin=vehicle.vin if vehicle.left > vehicle.journey.shipped else None,
            order_number=vehicle.order_number,
            dealer_id=vehicle.dealer_on(scenario.last_day).id,
            model_year=vehicle.carline.year,
            model_code=vehicle.carline.code,
            trim_code=vehicle.model.trim_code,
            arrival_date=None if cancelled else scenario.date(vehicle.journey.arrived),
            sale_date=None if cancelled else scenario.date(vehicle.left),
            cancelled=cancelled,
        )

    def _number(self, day: date) -> int:
        if not self.days[0] <= day <= self.days[-1]:
            raise AudiError(f"the simulated market runs from {self.days[0]} to {self.days[-1]}, so it has no {day}")
        return (day - self.days[0]).days

    def _dealer(self, dealer_id: str) -> Dealer:
        if dealer_id not in self._dealers:
            raise AudiError(f"the simulated market has no dealer {dealer_id!r}")
        return self._dealers[dealer_id]


def _check_size(dealers: int, days: int) -> None:
    if not (1 <= dealers <= MAX_DEALERS and 1 <= days <= MAX_DAYS and dealers * days <= MAX_DEALER_DAYS):
        raise AudiError(
            f"cannot simulate {dealers:,} dealers for {days:,} days: a market has 1 to {MAX_DEALERS:,} dealers, "
            f"1 to {MAX_DAYS:,} days, and at most {MAX_DEALER_DAYS:,} dealers times days"
        )
