from collections.abc import Iterator, Sequence
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.identity import hashed_id
from audi.output.candidates_output import CANDIDATE_COLUMNS, msrp_bucket, real_candidates
from audi.output.cohorts import Plan
from audi.settings import Settings
from audi.synthetic.authoring import RuleFile
from audi.synthetic.generation import Cohort
from audi.table import table

_EXPANDED = "signature string, feature_ids array<string>"


@table(
    "output",
    inputs=["consolidated.models", "consolidated.features", "consolidated.inventory"],
    settings="msrp_bucket_size",
    key="inventory_id",
    columns=CANDIDATE_COLUMNS,
)
def synthetic_candidates(
    models: DataFrame, features: DataFrame, inventory: DataFrame, *, rules: Sequence[RuleFile], settings: Settings
) -> DataFrame:
    """One row per dealer, target-year model and set of codes that the rules make from the year before's vehicles."""
    return generate(Plan.of(rules, models, features), inventory, settings)


def generate(plan: Plan, inventory: DataFrame, settings: Settings) -> DataFrame:
    if not plan.cohorts:
        return real_candidates(inventory, settings).limit(0)  # the columns, without starting a Python worker
    bucket = msrp_bucket(settings)
    stocked = F.struct("dealer_id", bucket.isNull().alias("is_unpriced"), bucket.alias("msrp_bucket"))
    # Dealers travel as one array per signature, so that no shuffle carries the feature ids once per dealer.
    signatures = (
        plan.for_each_code_set(plan.sources(inventory), F.collect_set(stocked), _expand, _EXPANDED)
        .groupBy("model_id", "signature", "feature_ids")
        .agg(F.array_sort(F.flatten(F.collect_list("vehicles"))).alias("vehicles"))
    )
    return (
        signatures.join(F.broadcast(plan.target_frame(inventory.sparkSession)), "model_id", "inner")
        .withColumn("stocked", F.explode(_first_per_dealer(F.col("vehicles"))))
        .select(
            hashed_id("synthetic", F.coalesce("stocked.dealer_id", F.lit("")), "signature").alias("inventory_id"),
            "model_id",
            "stocked.dealer_id",
            "feature_ids",
            "model_year",
            "base_model_id",
            "stocked.msrp_bucket",
            F.lit(True).alias("is_synthetic"),
        )
    )


def _expand(cohort: Cohort, codes: list[str]) -> Iterator[dict[str, Any]]:
    for signature, kept in cohort.expand(codes).items():
        yield {"signature": signature, "feature_ids": cohort.offer.feature_ids(kept)}


def _first_per_dealer(vehicles: Column) -> Column:
    """In a sorted array, that is each dealer's lowest known bucket."""
    return F.filter(vehicles, lambda v, i: (i == 0) | ~v["dealer_id"].eqNullSafe(F.get(vehicles, i - 1)["dealer_id"]))
