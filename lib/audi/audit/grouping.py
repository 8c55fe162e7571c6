"""The market's metrics for the groups and the vehicles that a person asks for."""

import re
from collections.abc import Sequence
from math import cos, radians

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.audit.reading import blaming
from audi.engine.arrow import records
from audi.errors import AudiError, nearest
from audi.lake.publish import Publish
from audi.landing import values
from audi.market.metrics import metrics
from audi.market.survival import median_days
from audi.market.vehicles import LIST_SEPARATOR

GROUPS = {
    "model": ["model_id", "model_label"],
    "line": ["line_name"],
    "year": ["model_year"],
    "trim": ["trim_name"],
    "package": ["package"],
    "option": ["option"],
    "color": ["exterior_color"],
    "interior": ["interior_color"],
    "dealer": ["dealer_id", "dealer_name"],
    "state": ["state"],
    "age": ["age"],
}
SPELLINGS = {"colour": "color"}
AGE_BANDS = (30, 60, 90)  # the last day of each
# Vehicles that are picked by how their stay went can say nothing of how long stays last.
OUTCOMES = re.compile(
    r"\b(listing_state|is_listed|status_code|inventory_(sub_)?status|inferred_sold_date|age_days"
    r"|advertised_price|discount|markdown|last_listed_week)\b",
    re.IGNORECASE,
)
EARTH_MILES, DEFAULT_MILES = 3958.8, 50.0


def grouped_metrics(
    publish: Publish,
    by: str | Sequence[str] = (),
    where: str | None = None,
    near: str | tuple[float, float] | None = None,
    miles: float | None = None,
) -> DataFrame:
    """One row per group with a vehicle listed or a recent sale, the largest stock first."""
    groups, vehicles = _groups(by), publish.read("market.vehicles")
    if near is not None:
        vehicles = vehicles.where(_miles_from(*_point(publish, near)) <= _radius(miles))
    elif miles is not None:
        raise AudiError("a distance needs a place to be near: a dealer's id, or LATITUDE,LONGITUDE")
    if where:
        with blaming(f"the filter {where}"):
            vehicles = vehicles.where(where)
            vehicles.count()

    columns = [column for group in groups for column in GROUPS[group]]
    chosen = _with_groups(vehicles, groups).select("inventory_id", *columns)
    both = publish.read("consolidated.inventory").drop(*columns).join(chosen, "inventory_id", "inner")
    found = metrics(both, publish.read("ops.looks"), columns, publish.run.as_of, publish.recipe.settings)
    if "age" in groups or OUTCOMES.search(where or ""):
        found = found.withColumns({name: F.when(F.lit(False), F.col(name)) for name in median_days()})
    is_in_play = F.greatest("on_lot", "in_transit", "on_order", "sales") > 0
    order = columns if "age" in groups else [F.desc("on_lot"), *columns]
    return found.where(is_in_play).orderBy(*order) if columns else found


def _groups(by: str | Sequence[str]) -> list[str]:
    words = (by if isinstance(by, str) else " ".join(by)).lower().replace(",", " ").split()
    groups = list(dict.fromkeys(SPELLINGS.get(word, word) for word in words))
    if unknown := [group for group in groups if group not in GROUPS]:
        raise AudiError(f"cannot group by {unknown[0]}; {nearest(unknown[0], GROUPS)}")
    return groups


def _with_groups(vehicles: DataFrame, groups: list[str]) -> DataFrame:
    """A vehicle has a row for each of its packages or options, or one with null."""
    lists = {"package": F.col("packages"), "option": F.concat_ws(LIST_SEPARATOR, "packages", "options")}
    for group in lists.keys() & groups:
        names = F.array_distinct(F.split(F.nullif(lists[group], F.lit("")), LIST_SEPARATOR))
        vehicles = vehicles.withColumn(group, F.explode_outer(names))
    return vehicles.withColumn("age", _age_band())


def _age_band() -> Column:
    """The age of a vehicle with no arrival date is only a lower bound, which settles the last band alone."""
    age, oldest = F.col("age_days"), AGE_BANDS[-1]
    band = F.when(age > oldest, f"{oldest + 1} or more").when(F.col("arrival_date").isNull() & (age >= 0), "not known")
    for first, last in zip((0, *(end + 1 for end in AGE_BANDS)), AGE_BANDS, strict=False):
        band = band.when(age <= last, f"{first} to {last}")
    return band.otherwise("not on a lot")


def _point(publish: Publish, near: str | tuple[float, float]) -> tuple[float, float]:
    parts = str(near).replace(",", " ").strip("() ").split()
    if len(parts) == 1:
        return _place_of_dealer(publish, parts[0])
    try:
        latitude, longitude = map(float, parts)
    except ValueError:
        raise AudiError(f"{near!r} is neither a dealer's id nor LATITUDE,LONGITUDE, such as 40.7,-74.0") from None
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise AudiError(f"{near!r} is not on the globe; give the latitude first, as in 40.7,-74.0")
    return latitude, longitude


def _place_of_dealer(publish: Publish, code: str) -> tuple[float, float]:
    is_it = F.col("dealer_id") == F.lit(values.dealer_id(code))
    found = records(publish.read("consolidated.dealers").where(is_it).select("latitude", "longitude").dropna())
    if not found:
        raise AudiError(f"the directory gives no place for a dealer {code!r}; `audi show dealers` lists them")
    return found[0]["latitude"], found[0]["longitude"]


def _radius(miles: float | None) -> float:
    if miles is not None and not miles >= 0:
        raise AudiError(f"{miles} is no distance")
    return DEFAULT_MILES if miles is None else miles


def _miles_from(latitude: float, longitude: float) -> Column:
    """As the crow flies, by the haversine."""
    north, east = (F.radians(F.col("latitude") - latitude), F.radians(F.col("longitude") - longitude))
    chord = F.sin(north / 2) ** 2 + cos(radians(latitude)) * F.cos(F.radians("latitude")) * F.sin(east / 2) ** 2
    return 2 * EARTH_MILES * F.asin(F.sqrt(chord))
