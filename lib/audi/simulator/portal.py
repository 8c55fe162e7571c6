"""The dealer portal's BigQuery tables: each covered dealer's orders, and the products on offer."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date

from audi.simulator.dealers import Dealer
from audi.simulator.gaps import Gaps
from audi.simulator.lineup import TRIM_OPTIONS, Carline, Option, absurd_year
from audi.simulator.scenario import Scenario, to_json
from audi.simulator.shelf import Shelf, changes_within, edges, is_within
from audi.simulator.vehicles import Stage, Vehicle
from audi.simulator.vin import filler_vin

STATUSES = {
    Stage.FACTORY: ("FACTORY", 10),
    Stage.AT_SEA: ("IN_TRANSIT_FROM_FACTORY", 20),
    Stage.PORT: ("PORT", 30),
    Stage.INLAND: ("IN_TRANSIT_TO_DEALER", 35),
    Stage.LOT: ("DEALER_STOCK", 50),
}
IN_PRODUCTION, PRODUCTION_DAYS = 15, 10  # the status of an order's last days at the factory
XP_CODES = {"WPS": "XPP", "WPT": "XPR"}
REPLAY_AGE = 5  # days
FETCH_DATE_FORMS = ("{day}", "{day}T{hour:02}:00:00Z", "{day} {hour:02}:00:00 UTC")


class Order:
    """A vehicle as the portal lists it: its `raw_blob`."""

    __slots__ = ("blob_as_text", "changes", "gaps", "no_vin", "vehicle", "year")

    def __init__(self, vehicle: Vehicle, scenario: Scenario, gaps: list[range], blob_as_text: bool) -> None:
        self.vehicle, self.gaps, self.blob_as_text = vehicle, gaps, blob_as_text
        self.year, self.no_vin = vehicle.carline.year, "TBD" if vehicle.number % 10 == 0 else None
        if scenario.trouble(0.02, "filler vin", vehicle.number):
            self.no_vin = filler_vin(vehicle.vin)
        if scenario.trouble(0.003, "absurd year", vehicle.number):
            self.year = absurd_year(self.year, vehicle.number)
        days = (vehicle.journey.shipped - PRODUCTION_DAYS, *vehicle.moves(), *edges(gaps))
        self.changes = changes_within(vehicle.ordered, vehicle.left, days)

    def text(self, dealer: Dealer, day: int) -> str:
        vehicle = self.vehicle
        if is_within(day, self.gaps) or vehicle.dealer_on(day) is not dealer:
            return ""
        stage = vehicle.stage_on(day)
        group, status = STATUSES[stage]
        order = {
            "commNum": vehicle.order_number,
            "vin": self.no_vin if stage is Stage.FACTORY else vehicle.vin,
            "modelCode": vehicle.carline.code,
            "modelYear": str(self.year) if vehicle.number % 50 == 1 else self.year,
            "inventoryStatusGroup": group,
            "inventoryStatus": IN_PRODUCTION if 0 < vehicle.journey.shipped - day <= PRODUCTION_DAYS else status,
            "inventorySubStatus": 0,
            "orderType": vehicle.order_type,
            "msrp": vehicle.build.msrp,
            "exteriorColorCode": vehicle.exterior_color,
            "interiorColorCode": vehicle.interior_color,
            "options": _options(vehicle.build.options, xp_form=vehicle.number % 7 == 0),
        }
        return to_json(_blob(order, self.blob_as_text))


class Portal:
    def __init__(self, scenario: Scenario, dealers: list[Dealer], vehicles: list[Vehicle], gaps: Gaps) -> None:
        self._scenario = scenario
        covered = [dealer for dealer in dealers if dealer.portal_days]
        self._places = {dealer: place for place, dealer in enumerate(covered)}
        orders: defaultdict[Dealer, list[Order]] = defaultdict(list)
        for vehicle in vehicles:
            for dealer in vehicle.dealers:
                if dealer.portal_days:
                    blob_as_text = self._places[dealer] % 2 == 1
                    orders[dealer].append(Order(vehicle, scenario, gaps.in_both_feeds(vehicle), blob_as_text))
        self._shelves = {dealer: Shelf(dealer, orders[dealer]) for dealer in covered}

    def rows(self, dealer: Dealer, day: int) -> list[str]:
        if day not in dealer.portal_days:
            return []
        scenario = self._scenario
        blobs = self._shelves[dealer].on(day)
        if scenario.trouble(0.01, "truncated", dealer.id, day):
            blobs = blobs[: len(blobs) // 3]
        form = FETCH_DATE_FORMS[self._places[dealer] % len(FETCH_DATE_FORMS)]
        hours = _collections(scenario.roll("collections", dealer.id, day))
        stamps = [form.format(day=scenario.date(day), hour=hour) for hour in hours]
        return [f'{{"fetch_date":"{stamp}","raw_blob":{blob}}}' for stamp in stamps for blob in blobs]

    def tables(self, day: int) -> dict[str, list[str]]:
        tables = {self._table(dealer): rows for dealer in self._shelves if (rows := self.rows(dealer, day))}
        if self._scenario.has("backup shard") and tables and day == self._scenario.partway(0.3):
            name = next(iter(tables))
            tables[f"{name}_backup"] = tables[name]
        return tables

    def exports(self, day: int) -> dict[str, list[str]]:
        """The tables as files hold them: now and then with an old snapshot again, or with no row at all."""
        tables = self.tables(day)
        for dealer in (dealer for dealer in self._shelves if day in dealer.portal_days):
            name = self._table(dealer)
            if self._scenario.trouble(0.008, "replayed rows", dealer.id, day):
                tables[name] = tables.get(name, []) + self.rows(dealer, day - REPLAY_AGE)
            elif name not in tables and self._scenario.trouble(0.25, "empty table", dealer.id, day):
                tables[name] = []
        return tables

    def _table(self, dealer: Dealer) -> str:
        return f"inventory_{dealer.id_as_number if self._scenario.has('lost zero') else dealer.id}"


def product_rows(scenario: Scenario, carlines: list[Carline], day: int) -> list[str]:
    # The first day always has a collection, so that the shortest market has all six feeds.
    hours = _collections(scenario.roll("products", day)) if day else (8,)
    offered = [carline for carline in carlines if carline.announced(day)]
    return [_product(carline, scenario.date(day), hour) for hour in hours for carline in offered]


def _product(carline: Carline, day: date, hour: int) -> str:
    trims = [TRIM_OPTIONS[model.token] for model in carline.models if model.token]
    options = _options([*trims, *carline.options], xp_form=carline.line.plant == "slovakia")
    row = {
        "fetch_date": f"{day}T{hour:02}:00:00Z",
        "model_code": carline.code,
        "model_year": carline.year,
        "model_name": carline.line.model_name(),
        "options_blob": _blob(options, as_text=carline.year % 2 == 0),
        "rules_blob": [],
    }
    return to_json(row)


def _collections(roll: float) -> tuple[int, ...]:
    """The hours at which the mirror ran on one day."""
    return () if roll < 0.06 else (8, 20) if roll < 0.11 else (8,)


def _options(options: Iterable[Option], xp_form: bool) -> list[dict[str, str]]:
    spelling = XP_CODES if xp_form else {}
    return [{"option_code": spelling.get(option.code, option.code), "label": option.name} for option in options]


def _blob(value: object, as_text: bool) -> object:
    return to_json(value) if as_text else value
