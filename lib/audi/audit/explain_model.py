"""A model's published row, beside what each feed said of it and the vehicles that resolved to it."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from pyspark.sql import Column
from pyspark.sql import functions as F

from audi.audit.facts import Fact, Row, changes, compared, landed_file, stated, stretches, text
from audi.consolidated.models import CARLINE_ONLY
from audi.engine.arrow import records
from audi.lake.publish import Publish
from audi.tables.declaration import DAY

IDENTITY = ["model_year", "model_code", "trim_code"]
STATED = [*CARLINE_ONLY, "model_name"]


def explain_model(publish: Publish, model_id: str) -> dict[str, list[Fact]]:
    def rows(name: str, condition: Column) -> list[Row]:
        return records(publish.read(name).where(condition))

    is_model = F.col("model_id") == model_id
    with ThreadPoolExecutor() as pool:
        counts = publish.read("consolidated.inventory").where(is_model).groupBy(*IDENTITY, "trim_rule", "listing_state")
        counting = pool.submit(records, counts.count())
        found, vehicles = rows("consolidated.models", is_model), counting.result()
        if not found:
            return _only_on_vehicles(model_id, vehicles)
        [model] = found
        same_code = F.col("model_code") == model["model_code"]
        in_line = same_code & (F.col("sales_model_year") == model["model_year"])
        in_trim = in_line & (F.col("trim_code") == model["trim_code"])
        reads = {
            "consolidated.models": same_code & (F.col("model_year") == model["model_year"]),
            "enriched.onegraph_models": in_trim,
            "enriched.accessaudi_models": in_trim,
            "transformed.onegraph_models": same_code,
            "transformed.accessaudi_models": in_line & F.col("is_kept"),
        }
        line, carline, portal, entries, products = pool.map(rows, reads, reads.values())

    carline.sort(key=lambda row: row[DAY])
    views = {source: said[-1] for source, said in (("onegraph", carline), ("accessaudi", portal)) if said}
    places = {(row[DAY], row["feed_position"]) for row in carline[-1:]}
    # Only drive is published from it, and a publish of lake format 1 has no such column.
    engine = ["engine_name"] if any(row.get("engine_name") for row in carline) else []
    facts = [
        *stated("summary", model, ["model_id", "base_model_id", *IDENTITY, "trim_source", "drive"]),
        *_timeline(carline, [*STATED, *engine]),
        *(compared("fields", name, model[name], views) for name in (*STATED, "is_current")),
        *(compared("fields", name, None, views) for name in engine),
        *(compared("trim", name, None, views) for name in ("catalog_trim_code", "offered_trim_codes", DAY)),
        *(_trim_of_line(trim) for trim in sorted(line, key=lambda trim: trim["trim_code"])),
        *_vehicles(vehicles),
        *(landed_file("onegraph_carlines", "onegraph", e) for e in entries if (e[DAY], e["feed_position"]) in places),
        *(
            landed_file("accessaudi_product_models", "accessaudi", product)
            for product in products
            if product[DAY] in {row[DAY] for row in portal}
        ),
    ]
    return {f"model {model_id}": facts}


def _only_on_vehicles(model_id: str, vehicles: list[Row]) -> dict[str, list[Fact]]:
    if not vehicles:
        return {}
    missing = Fact("summary", item="model_id", value=model_id, note="vehicles carry it, but no model feed states it")
    return {f"model {model_id}": [missing, *stated("summary", vehicles[0], IDENTITY), *_vehicles(vehicles)]}


def _timeline(carline: list[Row], names: list[str]) -> Iterator[Fact]:
    before = None
    for alike in stretches(carline, names):
        first = alike[0]
        note = changes(before, first, names) if before else "first stated"
        yield Fact(
            "timeline", first[DAY], alike[-1][DAY], value=first["model_catalog_id"], source="onegraph", note=note
        )
        before = first


def _trim_of_line(trim: Row) -> Fact:
    note = changes({}, trim, ["trimline_name", "model_catalog_id", "trim_source"])
    return Fact("line", item=text(trim["trim_code"]), value=trim["model_id"], note=note)


def _vehicles(counts: list[Row]) -> Iterator[Fact]:
    for row in sorted(counts, key=lambda row: (row["listing_state"], row["trim_rule"])):
        yield Fact(
            "vehicles", item=row["listing_state"], value=str(row["count"]), note=f"trim rule: {row['trim_rule']}"
        )
