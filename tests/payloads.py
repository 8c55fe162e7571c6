"""Literal feed documents, stated tersely, and the tables that they give.

An engine is slow to start on a table and quick on its rows, so a test module states all its cases on one `Feeds`, each
just above its test, and computes the tables once. A day is a number: 1 is 1 March 2026. What a case leaves out is null.
"""

import json
from collections import defaultdict
from datetime import date, timedelta
from hashlib import sha256
from pathlib import Path

from audi.config.settings import load_settings
from audi.engine.arrow import frame, records, via_driver
from audi.engine.engines import Engine
from audi.tables import registry
from audi.tables.deriving import Derived

STOCK, INLAND, PORT, AT_SEA = "Dealer Stock", "Intransit Inland", "Port Stock", "Intransit From Factory"


def day(number):
    return date(2026, 2, 28) + timedelta(number)


def span(first, last):
    return range(first, last + 1)


def vin(serial, year="T"):
    """T is 2026, and V is 2027."""
    return f"WAUZZZF50{year}A{serial:06}"


def hashed(*parts):
    return sha256("|".join(map(str, parts)).encode()).hexdigest()[:16]


def _model_id(catalog_id):
    """From `code version extension ... year`, as in "8WCAAY 0 WPS 2026"."""
    code, version, *extensions, year = catalog_id.split()
    return {"code": code, "version": int(version), "extensions": extensions, "year": int(year)}


def model(catalog_id, name=None, price=None):
    return {"name": name, "modelId": _model_id(catalog_id), "prices": {"price": {"value": price}}}


def carline(name, is_fake=False, **trimlines):
    """Each further keyword is a trimline: its models, or just their catalog ids."""
    listed = [
        {"id": title.lower(), "name": title, "models": [model(m) if isinstance(m, str) else m for m in models]}
        for title, models in trimlines.items()
    ]
    return {"name": name, "isFake": is_fake, "trimlines": listed}


def feature(code, name=None, price=None, group=None, standard=None):
    details = {"group": {"name": group}, "price": {"value": price}, "status": {"standard": standard}}
    return {"pr3": code, "name": name, **details}


def car(vin, dealer=None, status=None, *, id=None, year=None, options="", msrp=None, sale=None, paint=None, **more):
    prices = [{"type": "sale", "price": {"value": sale}}, {"type": "list", "price": {"value": msrp}}]
    stated = {
        "vin": vin,
        "dealer": {"id": dealer},
        "model": {"salesModelyear": year, "id": id and _model_id(id)},
        "salesInfo": {"orderStatusText": status},
        "carPrices": prices,
        "features": [{"pr3": code} for code in options.split()],
        "colorInfo": {"exteriorColor": {"colorInfo": {"code": paint}}},
    }
    return {"stockCar": stated | more}


def page(cars, total=None, offset=0):
    results = {"paging": {"offset": offset}, "cars": cars}
    return {"data": {"stockCarSearch": {"resultNumber": len(cars) if total is None else total, "results": results}}}


def order(number, vin=None, status=None, *, code=None, year=None, options="", paint=None, **more):
    stated = {"commNum": number, "vin": vin, "inventoryStatus": status, "modelCode": code, "modelYear": year}
    return stated | {"exteriorColorCode": paint, "options": [{"option_code": c} for c in options.split()]} | more


class Feeds:
    """A landing folder in memory. `days` is one day or several, on each of which the same is said."""

    def __init__(self):
        self._files = defaultdict(list)
        self._searches = defaultdict(list)

    def add(self, feed, days, file_name, *documents):
        for number in _numbers(days):
            self._files[feed, number, file_name] += documents

    def carlines(self, days, *carlines):
        structure = {"carlineGroups": [{"carlines": list(carlines)}]}
        self.add("onegraph_carlines", days, "carlines.jsonl", {"data": {"carlineStructure": structure}})

    def catalog(self, days, catalog_id, *features):
        catalog = {"features": {"data": [feature(f) if isinstance(f, str) else f for f in features]}}
        self.add("catalog_features", days, f"{catalog_id}.json", {"data": {"configuredCar": {"catalog": catalog}}})

    def dealers(self, days, *dealers):
        self.add("pss_dealers", days, "dealers.jsonl", {"data": {"dealersByMarket": {"dealers": list(dealers)}}})

    def product(self, days, code, year, options="", name=None, **more):
        """An option is `CODE` or `CODE:label`."""
        blob = [dict(zip(("option_code", "label"), option.split(":"), strict=False)) for option in options.split()]
        row = {"model_code": code, "model_year": year, "model_name": name, "options_blob": blob}
        self.add("accessaudi_product_models", days, "products.jsonl", row | more)

    def pages(self, days, *pages, file_name="pages.jsonl"):
        self.add("onegraph_inventory", days, file_name, *pages)

    def stock(self, days, *cars):
        """All the cars given this way make one complete search a day."""
        for number in _numbers(days):
            self._searches[number] += cars

    def portal(self, days, dealer, *orders, at=None):
        for number in _numbers(days):
            fetch_date = f"{day(number)}T{at}:00Z" if at else str(day(number))
            rows = [{"fetch_date": fetch_date, "raw_blob": blob} for blob in orders]
            self.add("accessaudi_inventory", number, f"inventory_{dealer}.jsonl", *rows)

    def tables(self, spark, empty=(), **settings):
        """As of the last day on which anything was said. The `empty` tables are not computed."""
        searches = {("onegraph_inventory", n, "stock.jsonl"): [page(cars)] for n, cars in self._searches.items()}
        rows = defaultdict(list, {name: [] for name in empty})
        for (feed, number, file_name), documents in (self._files | searches).items():
            place = {"snapshot_date": day(number), "file_name": file_name}
            rows[f"raw.{feed}"] += [
                place | {"line_number": at, "payload": json.dumps(document)} for at, document in enumerate(documents, 1)
            ]
        given = {name: frame(spark, registry.tables()[name].ddl, found) for name, found in rows.items()}
        return Tables(spark, given, day(max(number for _, number, _ in self._files | searches)), **settings)


class Landing(Feeds):
    """The same, as files."""

    def __init__(self, folder):
        self.folder = folder

    def add(self, feed, days, file_name, *documents):
        for number in _numbers(days):
            path = Path(self.folder, feed, str(day(number)), file_name)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a") as file:
                file.writelines(json.dumps(document) + "\n" for document in documents)


def _numbers(days):
    return [days] if isinstance(days, int) else days


class OnDriver(Engine):
    """The quickest way to keep a few rows."""

    computed_for_good = staticmethod(via_driver)


class Tables:
    """Any table or check, computed once from those given, as Python rows with days as numbers."""

    def __init__(self, spark, given, as_of, **settings):
        self._spark, self._rows = spark, {}
        self.frames = Derived(OnDriver(lambda: spark), given, as_of=as_of, settings=load_settings(**settings))

    def again(self, *kept, as_of=None, **settings):
        """The same under other settings. Only what follows from the `kept` tables is computed anew."""
        given = {name: self.frames[name] for name in kept}
        return Tables(self._spark, given, day(as_of) if as_of else self.frames.context["as_of"], **settings)

    def rows(self, name, **where):
        """The rows of a table, or those that a check reports."""
        if name not in self._rows:
            check = registry.checks().get(name)
            rows = check(*(self.frames[t] for t in check.inputs), **self.frames.context) if check else self.frames[name]
            self._rows[name] = [{column: _plain(value) for column, value in row.items()} for row in records(rows)]
        return [row for row in self._rows[name] if all(row[column] == value for column, value in where.items())]

    def values(self, name, columns, **where):
        """Some columns of those rows, nulls first. One column gives bare values."""
        found = [tuple(row[column] for column in columns.split()) for row in self.rows(name, **where)]
        found.sort(key=lambda row: [(value is not None, value) for value in row])
        return found if " " in columns else [value for (value,) in found]

    def one(self, name, columns, **where):
        [found] = self.values(name, columns, **where)
        return found


def _plain(value):
    return (value - day(0)).days if type(value) is date else value
