from collections.abc import Sequence

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from audi.domain.identity import hashed_id
from audi.output.cohorts import Plan
from audi.synthetic.authoring import RuleFile
from audi.tables.columns import Field
from audi.tables.declaration import check, table

WHOLE_MODEL = ""  # in place of a feature id, so that one pass counts a model's candidates and its features'


@table(
    "output",
    inputs=["output.candidates_output", "consolidated.models", "consolidated.features", "consolidated.inventory"],
    key="coverage_id",
    columns=[
        Field("coverage_id", "string", "Hash of model id and feature id."),
        Field("requirement", "string", "model_has_candidate, feature_in_candidate or feature_belongs_to_model."),
        "model_id feature_id",
        Field("candidates", "bigint", "The rows of candidates_output with the model, and with the feature if any."),
        Field("gap_reason", "string", "Why the requirement is not met. Null when it is."),
    ],
)
def candidate_coverage(
    candidates: DataFrame, models: DataFrame, features: DataFrame, inventory: DataFrame, *, rules: Sequence[RuleFile]
) -> DataFrame:
    """One row per current model, per option that a target-year model sells, and per feature on the wrong model."""
    is_target_year = F.col("model_year").isin([file.target_year for file in rules]) if rules else F.lit(False)
    is_optional = ~F.col("is_standard").eqNullSafe(True)
    is_own_row = F.col("parent_package_code").isNull()
    # A package's contents come with it, so its availability is theirs.
    brought_together = Window.partitionBy("model_id", F.coalesce("parent_package_code", "pr3_id"))
    is_unavailable = F.max(is_own_row & F.col("is_available").eqNullSafe(False)).over(brought_together)
    whole_models = models.select("model_id", F.lit(WHOLE_MODEL).alias("item"), F.col("is_current").alias("is_required"))
    options = features.select(
        "model_id",
        F.col("feature_id").alias("item"),
        (is_target_year & is_optional & ~is_unavailable).alias("is_required"),
        "parent_package_code",
    )
    known = whole_models.unionByName(options, allowMissingColumns=True)
    items = F.explode(F.concat(F.array(F.lit(WHOLE_MODEL)), "feature_ids")).alias("item")
    used = candidates.select("model_id", items).groupBy("model_id", "item").agg(F.count("*").alias("candidates"))

    is_model = F.col("item") == WHOLE_MODEL
    is_foreign = ~is_model & F.col("is_required").isNull()
    is_missing = F.col("candidates").isNull()
    model_has_candidates = F.count("candidates").over(Window.partitionBy("model_id")) > 0
    gap_reason = (
        F.when(is_foreign, "not a feature of this model")
        .when(~model_has_candidates, F.coalesce("why_none", F.lit("not a cohort")))
        .when(is_missing & ~is_own_row, "its package is in no candidate")
        .when(is_missing, "in no candidate")
    )
    requirement = (
        F.when(is_model, "model_has_candidate")
        .when(is_foreign, "feature_belongs_to_model")
        .otherwise("feature_in_candidate")
    )
    return (
        known.join(used, ["model_id", "item"], "full")
        .join(F.broadcast(_why_none(Plan.of(rules, models, features), inventory)), "model_id", "left")
        .withColumn("gap_reason", gap_reason)
        .where(F.col("is_required") | is_foreign)
        .select(
            hashed_id("coverage", "model_id", "item").alias("coverage_id"),
            requirement.alias("requirement"),
            "model_id",
            F.when(~is_model, F.col("item")).alias("feature_id"),
            F.coalesce("candidates", F.lit(0)).alias("candidates"),
            "gap_reason",
        )
    )


@check("output.candidate_coverage")
def coverage_gaps(coverage: DataFrame) -> DataFrame:
    """Current models and optional target-year features with no candidate, and features on the wrong model."""
    return coverage.where(F.col("gap_reason").isNotNull()).select("requirement", "model_id", "feature_id", "gap_reason")


def _why_none(plan: Plan, inventory: DataFrame) -> DataFrame:
    """For each model that the rules select, the reason that holds if it ends with no candidate."""
    sourced = plan.sources(inventory).groupBy("model_id").agg(F.count("*").alias("sources"))
    why_none = (
        F.when(~F.col("is_cohort"), "no features")
        .when(F.col("sources").isNull(), "no prior-year vehicles")
        .otherwise("all excluded")  # nothing else loses every set: even the empty one is a candidate
    )
    targets = plan.target_frame(inventory.sparkSession)
    return targets.join(sourced, "model_id", "left").select("model_id", why_none.alias("why_none"))
