from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.identity import hashed_id
from audi.output.candidates_output import CANDIDATE_COLUMNS, msrp_bucket, real_candidates
from audi.output.cohorts import Plan
from audi.synthetic.authoring import RuleFile
from audi.synthetic.generation import Cohort
from audi.synthetic.pricing import Repricing
from audi.tables.declaration import table

_EXPANDED = "signature string, feature_ids array<string>, price_changes array<decimal(17,2)>"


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
    vehicles = F.collect_list(F.struct("dealer_id", "source_model", "msrp"))
    # Dealers travel as one array per signature, so that no shuffle carries the feature ids once per dealer.
    signatures = (
        plan.for_each_code_set(plan.sources(inventory), vehicles, partial(_expand, plan.repricings), _EXPANDED)
        .withColumn("vehicles", F.transform("vehicles", lambda vehicle: _repriced(vehicle, settings)))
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


def _expand(
    repricings: Mapping[str, Sequence[Repricing]], cohort: Cohort, codes: list[str]
) -> Iterator[dict[str, Any]]:
    """Vehicles of several models can share one set of codes, so each candidate has a change of price for each model."""
    renamed = cohort.renamed(codes)
    for signature, kept in cohort.expand(codes).items():
        yield {
            "signature": signature,
            "feature_ids": cohort.offer.feature_ids(kept),
            "price_changes": [repricing.change(renamed, kept) for repricing in repricings[cohort.model_id]],
        }


def _repriced(vehicle: Column, settings: Settings) -> Column:
    bucket = msrp_bucket(vehicle["msrp"] + F.get("price_changes", vehicle["source_model"]), settings)
    return F.struct(
        vehicle["dealer_id"].alias("dealer_id"),
        vehicle["msrp"].isNull().alias("is_unpriced"),
        bucket.alias("msrp_bucket"),
    )


def _first_per_dealer(vehicles: Column) -> Column:
    """In a sorted array, that is each dealer's lowest known bucket."""
    return F.filter(vehicles, lambda v, i: (i == 0) | ~v["dealer_id"].eqNullSafe(F.get(vehicles, i - 1)["dealer_id"]))
