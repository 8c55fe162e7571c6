"""Between Spark and the synthetic layers: the cohorts, their sources, and generation on the executors."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Any, Self

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from audi.domain.feature_ids import brought_by_code
from audi.domain.identity import base_model_id
from audi.domain.rows import SEPARATOR
from audi.engine.arrow import arrow_schema, frame, records, struct_type
from audi.synthetic.authoring import MODEL_COLUMNS, RuleFile
from audi.synthetic.generation import Cohort, Feature, Offer
from audi.synthetic.pricing import PriceList, Repricing
from audi.synthetic.resolution import Model, Resolution, Target, resolve

# Code sets are few bytes and much work, so adaptive execution would give them all to one task.
GENERATION_TASKS = 8
ROWS_PER_BATCH = 2048

_FEATURE = ("pr3_id", "parent_package_code", "is_available", "brings")
_TARGETS = (
    "model_id string, base_model_id string, model_year int, source_base_model_ids array<string>, is_cohort boolean"
)


@dataclass(frozen=True)
class Plan:
    """The rules resolved against the lake. It lives on the driver: models are hundreds, their features thousands."""

    models: Mapping[str, Model]
    resolutions: Sequence[Resolution]
    targets: Mapping[str, Target]
    cohorts: Mapping[str, Cohort]
    repricings: Mapping[str, Sequence[Repricing]]  # for each cohort, in the order of its source_base_model_ids
    option_names: Mapping[str, str]  # by code, as the newest year has them

    @classmethod
    def of(cls, rule_files: Sequence[RuleFile], models: DataFrame, features: DataFrame) -> Self:
        if not rule_files:
            return cls({}, (), {}, {}, {}, {})
        rows = records(models.select(*MODEL_COLUMNS))
        resolutions = resolve(rule_files, rows)
        targets = {model_id: target for each in resolutions for model_id, target in each.targets.items()}
        years = [year for file in rule_files for year in (file.target_year - 1, file.target_year)]
        of_years = features.where(F.col("model_year").isin(years)).withColumn("base_model_id", base_model_id())
        beside = of_years.join(brought_by_code(of_years), ["model_id", "pr3_id"], "left")
        feature_rows = records(beside.select(*_FEATURE, "model_id", "base_model_id", "model_year", "price", "name"))
        offers = defaultdict(list)
        for row in feature_rows:
            offers[row["model_id"]].append(Feature(*(row[name] for name in _FEATURE)))
        cohorts = {m: Cohort(m, target.rules, Offer(offers[m])) for m, target in targets.items() if m in offers}
        repricings = _repricings([targets[m] for m in cohorts], rows, feature_rows)
        named = sorted({(row["model_year"], row["pr3_id"], row["name"]) for row in feature_rows if row["name"]})
        names = {code: name for _, code, name in named}
        return cls({row["model_id"]: row for row in rows}, resolutions, targets, cohorts, repricings, names)

    def target_frame(self, spark: SparkSession) -> DataFrame:
        rows = [vars(target) | {"is_cohort": m in self.cohorts} for m, target in self.targets.items()]
        return frame(spark, _TARGETS, rows)

    def sources(self, inventory: DataFrame) -> DataFrame:
        """One row per cohort and source vehicle, under the cohort's model_id. `source_model` indexes its repricings."""
        cohorts = self.target_frame(inventory.sparkSession).where("is_cohort")
        wanted = cohorts.select(
            "model_id",
            F.posexplode("source_base_model_ids").alias("source_model", "base_model_id"),
            (F.col("model_year") - 1).alias("model_year"),
        )
        vehicles = inventory.where(F.col("listing_state") != "CANCELLED").select(
            "base_model_id",
            "model_year",
            "dealer_id",
            "msrp",
            F.coalesce(F.array_join("option_codes", SEPARATOR), F.lit("")).alias("code_set"),
        )
        return vehicles.join(F.broadcast(wanted), ["base_model_id", "model_year"], "inner")

    def for_each_code_set(
        self,
        sources: DataFrame,
        vehicles: Column,
        work: Callable[[Cohort, list[str]], Iterable[dict[str, Any]]],
        result_ddl: str,
    ) -> DataFrame:
        """Runs `work` on the executors, once per distinct (cohort, code set).

        Each row it yields gains the cohort's `model_id`, and `vehicles`: that aggregate of the sources with the set.
        """
        cohorts, result_type = self.cohorts, struct_type(result_ddl)
        result = arrow_schema(result_type)

        def on_executor(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in batches:
                sets = ([code for code in text.split(SEPARATOR) if code] for text in batch["code_set"].to_pylist())
                code_sets = zip(batch["model_id"].to_pylist(), sets, strict=True)
                rows = (
                    (n, row) for n, (model_id, codes) in enumerate(code_sets) for row in work(cohorts[model_id], codes)
                )
                while chunk := list(islice(rows, ROWS_PER_BATCH)):
                    origins = batch.select(["model_id", "vehicles"]).take([n for n, _ in chunk])
                    results = pa.RecordBatch.from_pylist([row for _, row in chunk], result)
                    yield pa.RecordBatch.from_arrays(
                        origins.columns + results.columns, origins.schema.names + result.names
                    )

        key = ("model_id", "code_set")
        code_sets = sources.repartition(GENERATION_TASKS, *key).groupBy(*key).agg(vehicles.alias("vehicles"))
        kept = code_sets.select("model_id", "vehicles").schema
        return code_sets.mapInArrow(on_executor, StructType(kept.fields + result_type.fields))


def _repricings(
    targets: Iterable[Target], models: Iterable[Model], features: Iterable[Mapping[str, Any]]
) -> dict[str, list[Repricing]]:
    base_msrps = {(model["base_model_id"], model["model_year"]): model["base_msrp"] for model in models}
    options: dict[tuple[str, int], dict[str, Decimal]] = defaultdict(dict)
    for row in features:
        if row["parent_package_code"] is None and row["price"] is not None:
            options[row["base_model_id"], row["model_year"]][row["pr3_id"]] = row["price"]

    def prices(base: str, year: int) -> PriceList:
        return PriceList(base_msrps.get((base, year)), options[base, year])

    return {
        target.model_id: [
            Repricing.between(prices(source, target.model_year - 1), prices(target.base_model_id, target.model_year))
            for source in target.source_base_model_ids
        ]
        for target in targets
    }
