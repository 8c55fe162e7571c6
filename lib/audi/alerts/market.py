"""Checks on each model's and each dealer's stock, sales and prices, against its own last weeks."""

from collections.abc import Iterator
from datetime import date, timedelta
from math import sqrt

from audi.alerts.breaks import USUAL_DAYS, Break, lasting_break
from audi.alerts.declaration import failing, history_check
from audi.alerts.recent import Recent, Row, days_from
from audi.lake.findings import Finding
from audi.market.history import DATE
from audi.tables.declaration import DAY, PAGE, WARNING

MIN_VANISHED = 6  # fewer can all stand at one dealer whose search failed
MIN_VEHICLES = 10
NO_FIGURES = {"on_lot": 0, "in_transit": 0, "sales": 0, "mean_advertised_price": None}

Line = tuple[int, str]


@history_check("transformed.day_summary")
def vanished_models(recent: Recent) -> Iterator[Finding]:
    """Model lines of which OneGraph dropped four cars in five from one day to the next."""
    for line, found in _vanished_lines(recent).items():
        detail = f"OneGraph lists {found.now:,.0f}, against {found.usual:,.0f} before {found.day}"
        yield failing(PAGE, recent.line(*line), detail, found.day, found.usual - found.now)


@history_check("ops.mass_exits")
def mass_exits(recent: Recent) -> Iterator[Finding]:
    """Dealers and model lines whose cars left a feed together, and are not back. None counts as sold."""
    vanished, largest = _vanished_lines(recent), {}
    for row in sorted(recent.rows["exits"], key=lambda row: (row["vehicles"], row["missed_date"], row["listed"])):
        if (line := (row["sales_model_year"], row["model_code"])) not in vanished:
            place = recent.dealer(row["dealer_id"]) if row["dealer_id"] else recent.line(*line)
            largest[f"{row['source']} {place}"] = row
    for subject, row in largest.items():
        detail = f"{row['vehicles']:,} of {row['listed']:,} cars left together by {row['missed_date']}, unsold"
        severity = PAGE if 2 * row["vehicles"] > row["listed"] and not row["dealer_id"] else WARNING
        yield failing(severity, subject, detail, row["missed_date"], row["vehicles"])


@history_check("market.model_history")
def stock_jumps(recent: Recent) -> Iterator[Finding]:
    """Models and dealers whose stock, on lots and on its way, halved or doubled from one day to the next."""

    def is_far(usual: float, now: float) -> bool:
        return abs(now - usual) >= MIN_VEHICLES and max(usual, now) >= 2 * min(usual, now)

    vanished = _vanished_lines(recent)
    for subject, line, days in _series(recent):
        stock = {day: row["on_lot"] + row["in_transit"] for day, row in days.items()}
        if line not in vanished and (found := lasting_break(stock, is_far)):
            detail = f"{found.now:,.0f} in stock, against {found.usual:,.0f} before {found.day}"
            severity = PAGE if _has_vanished(found.usual, found.now) else WARNING
            yield failing(severity, subject, detail, found.day, found.now)


@history_check("market.model_history")
def price_jumps(recent: Recent) -> Iterator[Finding]:
    """Models and dealers whose mean advertised price moved by a quarter, or vanished, from one day to the next."""
    for subject, _, days in _series(recent):
        prices = {day: row["mean_advertised_price"] or 0 for day, row in days.items() if row["on_lot"] >= MIN_VEHICLES}
        found = lasting_break(prices, lambda usual, now: usual > 0 and abs(now - usual) > usual / 4)
        if found and recent.as_of in prices:
            now = f"a mean of ${found.now:,.0f}" if found.now else "no readable price"
            yield failing(PAGE, subject, f"{now}, against ${found.usual:,.0f} before {found.day}", found.day)


@history_check("market.model_history")
def unusual_sales(recent: Recent) -> Iterator[Finding]:
    """Models and dealers whose last week of known sales is twice or half what the weeks before give, beyond chance."""
    last = recent.as_of - timedelta(recent.settings.sold_grace_days)
    for subject, _, days in _series(recent):
        sales = [row["sales"] or 0 for day, row in days.items() if day <= last][1:]  # a first day can show none
        week, before = sum(sales[-USUAL_DAYS:]), sales[:-USUAL_DAYS]
        if len(before) < 2 * USUAL_DAYS:
            continue
        usual = USUAL_DAYS * sum(before) / len(before)
        # The root of a Poisson count varies by a half whatever its mean, so this is four deviations.
        if abs(sqrt(week) - sqrt(usual)) > 2 and max(week, usual) >= max(2 * min(week, usual), MIN_VEHICLES):
            detail = f"{week:,.0f} sales in the week to {last}, against a usual {usual:,.0f}"
            yield failing(WARNING, subject, detail, last, week)


def _has_vanished(usual: float, now: float) -> bool:
    return usual >= MIN_VANISHED and now <= usual / 5


def _vanished_lines(recent: Recent) -> dict[Line, Break]:
    days = sorted({row[DAY] for row in recent.rows["line_counts"]})  # a day with no car at all is the feed's fault
    found = {}
    for (year, code), rows in recent.grouped("line_counts", "sales_model_year", "model_code").items():
        counts = {day: rows[day]["sightings"] if day in rows else 0 for day in days}
        if drop := lasting_break(counts, _has_vanished):
            found[year, code] = drop
    return found


def _series(recent: Recent) -> Iterator[tuple[str, Line | None, dict[date, Row]]]:
    """Each model and dealer: its name, a model's line, and its figures on every day since its first."""

    def on_every_day(rows: dict[date, Row]) -> dict[date, Row]:
        return {day: rows.get(day, NO_FIGURES) for day in days_from(min(rows), recent.as_of)}

    models = {row["model_id"]: row for row in recent.rows["models"]}
    for (model_id,), rows in recent.grouped("model_history", "model_id", by=DATE).items():
        if model := models.get(model_id):  # `vehicles_without_model` reports the others
            line = model["model_year"], model["model_code"]
            yield f"{model['model_label']} ({model['model_code']})", line, on_every_day(rows)
    for (dealer_id,), rows in recent.grouped("dealer_history", "dealer_id", by=DATE).items():
        yield recent.dealer(dealer_id), None, on_every_day(rows)
