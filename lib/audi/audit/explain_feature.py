"""A feature's published row, beside what each feed said of it, and the vehicles and candidates that have it."""

from concurrent.futures import ThreadPoolExecutor

from pyspark.sql import functions as F

from audi.audit.facts import Fact, Row, changes, compared, stated
from audi.consolidated.features import CATALOG_ONLY
from audi.domain.names import with_model_names
from audi.engine.arrow import records
from audi.lake.publish import Publish
from audi.tables.declaration import DAY

SUMMARY = ["feature_id", "pr3_id", "name", "model_id", "parent_package_code"]
EFFECT = ["verdict", "speed_ratio", "speed_ratio_low", "speed_ratio_high", "vehicles_with", "vehicles_without"]


def explain_feature(publish: Publish, feature_id: str) -> dict[str, list[Fact]]:
    features = publish.read("consolidated.features")
    if not (found := records(features.where(F.col("feature_id") == feature_id))):
        return {}
    [feature] = found
    code, package = feature["pr3_id"], feature["parent_package_code"]
    of_line, of_model = F.col("model_code") == feature["model_code"], F.col("model_id") == feature["model_id"]
    in_trim = (F.col("sales_model_year") == feature["model_year"]) & (F.col("trim_code") == feature["trim_code"])
    is_it = of_line & in_trim & (F.col("pr3_id") == code)
    has_it = of_model & F.array_contains("feature_ids", feature_id)
    in_its_package = F.col("parent_package_code").eqNullSafe(package)
    frames = [
        publish.read("enriched.catalog_features").where(is_it & in_its_package & F.col("is_kept")),
        publish.read("enriched.accessaudi_features").where(is_it & F.lit(package is None)),
        features.where(of_model & ((F.col("parent_package_code") == code) | (F.col("pr3_id") == code))),
        publish.read("consolidated.inventory").where(has_it).groupBy("listing_state").count(),
        publish.read("output.synthetic_candidates").where(has_it).groupBy("is_synthetic").count(),
        publish.read_as_declared("output.candidate_coverage").where(F.col("feature_id") == feature_id),
        publish.read_as_declared("market.option_effects").where(of_line & (F.col("code") == code)),
    ]
    with ThreadPoolExecutor() as pool:
        catalog, portal, related, vehicles, synthetic, coverage, effects = pool.map(records, frames)
    views = {source: said[0] for source, said in (("onegraph", catalog), ("accessaudi", portal)) if said}
    counts = {row["listing_state"]: row["count"] for row in vehicles}
    counts["synthetic"] = sum(row["count"] for row in synthetic)
    facts = [
        *stated("summary", feature, SUMMARY),
        *(compared("fields", name, feature.get(name), views) for name in ("name", *CATALOG_ONLY[1:], DAY)),
        *sorted((_relation(row, code) for row in related if row != feature), key=lambda fact: (fact.item, fact.note)),
        *(Fact("vehicles", item=state, value=str(count)) for state, count in sorted(counts.items())),
        *(Fact("gaps", item=row["gap_reason"], value=row["mend"]) for row in coverage if row["gap_reason"]),
        *(fact for row in effects for fact in stated("figures", row, EFFECT)),
    ]
    return {f"feature {feature_id}": facts}


def explain_code(publish: Publish, code: str) -> dict[str, list[Fact]]:
    """An option code is a feature of each model that has it."""
    features = publish.read_as_declared("consolidated.features")
    labels = with_model_names(publish.read("consolidated.models")).select("model_id", "model_label")
    rows = records(features.where(F.col("pr3_id") == code).join(labels, "model_id", "left"))
    details = ["name", "parent_package_code", "price", "is_standard", "is_available"]
    facts = [
        Fact("models", item=row["model_label"], value=row["feature_id"], note=changes({}, row, details))
        for row in sorted(rows, key=lambda row: (-row["model_year"], row["model_label"] or "", row["feature_id"]))
    ]
    return {f"option {code}": facts} if facts else {}


def _relation(row: Row, code: str) -> Fact:
    package = row["parent_package_code"]
    item = "holds" if package == code else f"also in {package}" if package else "also by itself"
    return Fact("packages", item=item, value=row["feature_id"], note=f"{row['pr3_id']} {row['name'] or ''}".strip())
