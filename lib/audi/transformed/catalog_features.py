from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.landing import values
from audi.landing.decoder import Records
from audi.landing.file_names import catalog_id
from audi.landing.nodes import Nodes
from audi.tables.columns import PROVENANCE
from audi.tables.declaration import DAY, table
from audi.transformed.decode import decode


@table(
    "transformed",
    inputs=["raw.catalog_features"],
    upkeep="by day",
    partition_by=DAY,
    settings="feeds.catalog_features",
    columns=[PROVENANCE, "model_catalog_id pr3_id parent_package_code name category price is_standard is_available"],
)
def catalog_features(raw: DataFrame, *, settings: Settings) -> DataFrame:
    """One row per feature in the catalog's answer for one catalog id."""
    paths = settings.feeds["catalog_features"].fields
    features = decode(raw, paths, catalog_features.ddl, _read_answers, Records("features", "features", _read_features))
    return features.withColumn("is_kept", F.col("pr3_id").isNotNull())


def _read_answers(answers: Nodes) -> Nodes:
    answers.reject("no features in the answer", answers.lack_list("features"))
    answers.columns["model_catalog_id"] = list(map(catalog_id, answers.columns["file_name"]))
    return answers


def _read_features(features: Nodes) -> None:
    """The code CHILD_in_PACKAGE is an option inside a package. Its price is the package's, so it has none."""
    parts = [(code or "").partition("_IN_") for code in features.read("pr3_id", values.code, "code")]
    features.columns["pr3_id"] = [child.strip() or None for child, _, _ in parts]
    features.columns["parent_package_code"] = [package.strip() or None for _, _, package in parts]
    features.reject("a feature with no code", (code is None for code in features.columns["pr3_id"]))
    prices = zip(features.read("price", values.money), parts, strict=True)
    features.columns["price"] = [None if is_inside else price for price, (_, is_inside, _) in prices]
    features.read("name", values.words)
    features.read("category", values.words)
    features.read("is_standard", values.flag)
    features.read("is_available", values.flag)
