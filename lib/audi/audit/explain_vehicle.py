"""A vehicle's published row, beside the views, spells, looks and files that it came from."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import product
from operator import itemgetter

from pyspark.sql import functions as F

from audi.audit.facts import NO_SIGHTINGS, Fact, Row, changes, compared, landed_file, stated, stretches
from audi.consolidated.inventory import MERGED, inventory
from audi.domain.identity import inventory_id
from audi.domain.lifecycle import BY_DEALER, GROUPINGS, WHEN
from audi.domain.sightings import SOURCES, STATED, content_id
from audi.domain.vehicles import dealer_or_none
from audi.engine.arrow import frame, records
from audi.lake.publish import Publish
from audi.ops.mass_exits import mass_exits
from audi.tables.declaration import DAY, apply
from audi.tables.registry import find_table

FILE_DAYS = 12  # per source. A vehicle that changed every day would otherwise have the whole year read
SUMMARY = "inventory_id listing_state status_code arrival_date inferred_sold_date latest_sold_date days_on_lot model_id"
SETTINGS = (
    "source_priority stale_after_days sold_grace_days transit_grace_days mass_exit_min_vehicles "
    "snapshot_lookback_days window_days"
)
MILESTONES = ("first_seen_date", "first_stock_date", "arrival_date", "last_seen_date")
JUDGEMENTS = ("is_stale", "is_gone")  # of a view, made by consolidated.inventory


@dataclass(frozen=True)
class Evidence:
    """What the tables hold of one vehicle."""

    published: Row  # empty once the vehicle has left the window
    working: Row  # the columns that consolidated.inventory computes and does not keep
    views: dict[str, Row]
    spells: list[Row]


def explain_vehicles(publish: Publish, keys: Sequence[str]) -> dict[str, list[Fact]]:
    """The facts of each vehicle key that exists. Every read starts as soon as what it needs is known."""
    if not keys:
        return {}
    with ThreadPoolExecutor(8) as pool:
        viewing = {s: pool.submit(_views, publish, s, keys) for s in SOURCES}
        publishing = pool.submit(_published, publish, keys)
        exiting = pool.submit(lambda: records(publish.read_as_declared(mass_exits.name)))
        timeline = _spells(publish, keys)
        if not timeline:
            return {}
        filing = {s: pool.submit(_records, publish, s, [r for r in timeline if r["source"] == s]) for s in SOURCES}
        views = {source: future.result() for source, future in viewing.items()}
        looking = pool.submit(_looks, publish, [view for found in views.values() for view in found.values()])
        working = _working(publish, views, exiting.result())

    subjects = {}
    for key in dict.fromkeys(spell["vehicle_key"] for spell in timeline):
        evidence = Evidence(
            published=publishing.result().get(key, {}),
            working=working.get(key, {}),
            views={source: found[key] for source, found in views.items() if key in found},
            spells=[spell for spell in timeline if spell["vehicle_key"] == key],
        )
        subjects[key.replace("#", "order ", 1)] = [
            *_summary(evidence),
            *_timeline(evidence),
            *_fields(evidence),
            *_trim(evidence),
            *_dates(evidence),
            *(f for s, view in evidence.views.items() for f in _absence(s, view, looking.result(), publish.run.as_of)),
            *(fact for s, view in evidence.views.items() for fact in _mass_exits(s, view, exiting.result())),
            *(fact for source in SOURCES for fact in _files(evidence, source, filing[source].result())),
            *_known("settings", json.loads(publish.run.settings), SETTINGS),
        ]
    return subjects


def _spells(publish: Publish, keys: Sequence[str]) -> list[Row]:
    spells = publish.read("enriched.spells").where(F.col("vehicle_key").isin(*keys))
    spells = spells.withColumn("content_id", content_id())
    return sorted(records(spells), key=itemgetter("first_seen_date", "last_seen_date", "fetched_at", "content_id"))


def _views(publish: Publish, source: str, keys: Sequence[str]) -> dict[str, Row]:
    views = publish.read(f"enriched.{source}_inventory").where(F.col("vehicle_key").isin(*keys))
    return {view["vehicle_key"]: view for view in records(views)}


def _published(publish: Publish, keys: Sequence[str]) -> dict[str, Row]:
    rows = publish.read(inventory.name).where(F.col("inventory_id").isin([inventory_id(F.lit(key)) for key in keys]))
    return {row["vin"] or f"#{row['order_number']}": row for row in records(rows)}


def _working(publish: Publish, views: dict[str, dict[str, Row]], exits: list[Row]) -> dict[str, Row]:
    """The table's own transform, on these views alone. Models and features decide none of the columns taken."""
    given = {f"enriched.{source}_inventory": list(found.values()) for source, found in views.items()}
    given[mass_exits.name] = exits
    inputs = [frame(publish.lake.spark, find_table(name).ddl, given.get(name, [])) for name in inventory.inputs]
    wanted = ["vehicle_key", "leading_source", "token", *(f"{s}_{name}" for s in SOURCES for name in JUDGEMENTS)]
    return {row["vehicle_key"]: row for row in records(apply(inventory.transform, inputs, publish.context)[wanted])}


def _looks(publish: Publish, views: list[Row]) -> list[Row]:
    dealers = [view["dealer_id"] or "" for view in views]
    since = min(view["last_seen_date"] for view in views)
    return records(publish.read("ops.looks").where(dealer_or_none().isin(dealers) & (F.col(DAY) > since)))


def _records(publish: Publish, source: str, spells: list[Row]) -> list[Row]:
    """The records behind each vehicle's first sighting, its latest changes and its last sighting."""
    days: set[date] = set()
    for key in {spell["vehicle_key"] for spell in spells}:
        own = _turning_days([spell for spell in spells if spell["vehicle_key"] == key])
        days |= {own[0], *own[1 - FILE_DAYS :]}
    if not days:
        return []
    is_named = F.coalesce("vin", "order_number").isin(list({_stated_key(spell) for spell in spells}))
    rows = publish.read(f"transformed.{source}_inventory").where(F.col(DAY).isin(sorted(days)) & is_named)
    return records(rows.select(DAY, "file_name", "line_number", "position", "is_kept", "vin", "order_number"))


def _turning_days(spells: list[Row]) -> list[date]:
    return sorted({*(spell["first_seen_date"] for spell in spells), max(spell["last_seen_date"] for spell in spells)})


def _stated_key(row: Row) -> str:
    return str(row["vin"] or row["order_number"])


def _known(section: str, row: Row, names: str) -> list[Fact]:
    """A publish is explained by the columns and settings that it had, which may be fewer than today's."""
    return stated(section, row, [name for name in names.split() if name in row])


def _summary(evidence: Evidence) -> list[Fact]:
    if evidence.published:
        return _known("summary", evidence.published, SUMMARY)
    return [Fact("summary", item="listing_state", note="not published: last sighted before window_days began")]


def _timeline(evidence: Evidence) -> Iterator[Fact]:
    others = [name for name in (*STATED, "inventory_sub_status", "also_listed_by") if name != "vehicle_order_status"]
    before: dict[str, Row] = {}
    for spell in evidence.spells:
        source, elsewhere = spell["source"], spell.get("other_listings") or []
        spell = {"inventory_sub_status": None, **spell, "also_listed_by": [one["dealer_id"] for one in elsewhere]}
        if source in before:
            note = changes(before[source], spell, others)
        else:
            note = f"first sighting: {changes({}, spell, ['vin', 'order_number', 'dealer_id'])}"
        days = (spell["first_seen_date"], spell["last_seen_date"])
        yield Fact("timeline", *days, value=spell["vehicle_order_status"], source=source, note=note)
        before[source] = spell


def _fields(evidence: Evidence) -> Iterator[Fact]:
    yield from stated("fields", evidence.working, ["leading_source"])
    names = {name.removeprefix("sales_"): name for name in MERGED} | {"status_code": "vehicle_order_status"}
    for item, column in names.items():
        yield compared("fields", item, evidence.published.get(item), evidence.views, column)


def _trim(evidence: Evidence) -> Iterator[Fact]:
    yield compared("trim", "catalog_trim_code", None, evidence.views)
    yield compared("trim", "option_trim_code", None, evidence.views)
    yield compared("trim", "token", evidence.working.get("token"), evidence.views)
    yield from stated("trim", evidence.published, ["trim_rule", "trim_code"])


def _dates(evidence: Evidence) -> Iterator[Fact]:
    views = {
        source: {name: evidence.working.get(f"{source}_{name}") for name in JUDGEMENTS} | view
        for source, view in evidence.views.items()
    }
    stored = [name for view in evidence.views.values() for name in view if name.endswith("_date")]
    for name in dict.fromkeys([*MILESTONES, *stored]):
        yield compared("dates", name, evidence.published.get(name), views)
    for name in (*JUDGEMENTS, "order_last_vin"):
        yield compared("dates", name, None, views)


def _absence(source: str, view: Row, looks: list[Row], as_of: date) -> Iterator[Fact]:
    """Each day from the last sighting to the first look that missed the vehicle, then a count of later looks."""
    own = {look[DAY]: look for look in looks if (look["source"], look["dealer_id"]) == (source, view["dealer_id"])}
    last_seen, dealer = view["last_seen_date"], f"dealer {view['dealer_id']}" if view["dealer_id"] else "no dealer"
    missed = sorted(day for day, look in own.items() if look["is_look"] and day > last_seen)
    days = [last_seen + timedelta(n + 1) for n in range((min(missed, default=as_of) - last_seen).days)]
    for alike in stretches((own.get(day, {DAY: day, "verdict": NO_SIGHTINGS}) for day in days), ["verdict"]):
        first = alike[0]
        counts = changes({}, first, [name for name in ("sightings", "baseline") if name in first])
        meaning = "the vehicle was missing" if first.get("is_look") else "not a look"
        note = f"{meaning} ({counts})" if counts else meaning
        yield Fact("looks", first[DAY], alike[-1][DAY], dealer, value=first["verdict"], source=source, note=note)
    if later := missed[1:]:
        yield Fact("looks", later[0], later[-1], dealer, value=f"later looks: {len(later)}", source=source)


def _mass_exits(source: str, view: Row, exits: list[Row]) -> Iterator[Fact]:
    """Each group that the view left in, with the numbers that made it a mass exit."""
    for found, group in product(exits, GROUPINGS[source]):
        is_in_it = all(view[name] is not None and view[name] == found[name] for name in (*group, *WHEN))
        if found["source"] == source and is_in_it:
            place = " ".join(["dealer" if group == BY_DEALER else "line", *(str(found[name]) for name in group)])
            numbers = "{vehicles} of {listed} vehicles left at once, over the limit of {limit_percent}%".format(**found)
            note = f"{numbers}, so this is not taken for a sale"
            days = (found["last_seen_date"] + timedelta(1), found["missed_date"])
            yield Fact("looks", *days, place, value="mass exit", source=source, note=note)


def _files(evidence: Evidence, source: str, found: list[Row]) -> Iterator[Fact]:
    spells = [spell for spell in evidence.spells if spell["source"] == source]
    for record in sorted(found, key=lambda r: (r[DAY], r["file_name"], r["line_number"], r["position"])):
        same_key = (spell for spell in spells if _stated_key(spell) == _stated_key(record))
        if any(spell["first_seen_date"] <= record[DAY] <= spell["last_seen_date"] for spell in same_key):
            yield landed_file(f"{source}_inventory", source, record)
