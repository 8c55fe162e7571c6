"""Whether next year's line-up can be recommended in full, and for each gap, the change to the rules that mends it."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from audi.domain.choices import choices
from audi.domain.identity import hashed_id
from audi.output.cohorts import Plan
from audi.synthetic.authoring import RuleFile
from audi.tables.columns import Field
from audi.tables.declaration import check, table

WHOLE_MODEL = ""  # in place of a feature id, so that one pass counts a model's candidates and its features'
NOT_A_COHORT, NO_SOURCES, ALL_EXCLUDED = "not a cohort", "no prior-year vehicles", "all excluded"
UNUSED, FOREIGN = "in no candidate", "not a feature of this model"


@table(
    "output",
    revision=2,
    inputs=["output.candidates_output", "consolidated.models", "consolidated.features", "consolidated.inventory"],
    key="coverage_id",
    columns=[
        Field("coverage_id", "string", "Hash of model id and feature id."),
        Field("requirement", "string", "model_has_candidate, feature_in_candidate or feature_belongs_to_model."),
        "model_id feature_id",
        Field("candidates", "bigint", "The model's synthetic candidates; for a feature, all candidates that have it."),
        Field("gap_reason", "string", "Why the requirement is not met. Null when it is."),
        "model_label pr3_id name",
        Field("mend", "string", "The change to the rule file that closes the gap."),
    ],
)
def candidate_coverage(
    candidates: DataFrame, models: DataFrame, features: DataFrame, inventory: DataFrame, *, rules: Sequence[RuleFile]
) -> DataFrame:
    """One row per current model of a target year, per option that it sells, and per feature on the wrong model."""
    is_target_year = F.col("model_year").isin([file.target_year for file in rules]) if rules else F.lit(False)
    # No rule can give candidates to a model with no features.
    planned = models.where(is_target_year & F.col("is_current")).join(features, "model_id", "left_semi")
    of_planned = features.join(F.broadcast(planned), "model_id", "left_semi")
    orderable = choices(of_planned, models).where(~F.col("is_available").eqNullSafe(False))
    required = planned.select("model_id", F.lit(WHOLE_MODEL).alias("item")).unionByName(
        orderable.select("model_id", F.col("feature_id").alias("item"), "pr3_id", "name"), allowMissingColumns=True
    )
    is_model, is_missing = F.col("item") == WHOLE_MODEL, F.col("candidates").isNull()
    is_foreign = ~is_model & F.col("is_known").isNull()
    is_generated = F.max(is_model & ~is_missing).over(Window.partitionBy("model_id"))
    gap_reason = (
        F.when(is_foreign, FOREIGN)
        .when(is_missing & is_model, F.coalesce("why_none", F.lit(NOT_A_COHORT)))
        .when(is_missing, UNUSED)
    )
    requirement = (
        F.when(is_model, "model_has_candidate")
        .when(is_foreign, "feature_belongs_to_model")
        .otherwise("feature_in_candidate")
    )
    known = features.select("model_id", F.col("feature_id").alias("item"), F.lit(True).alias("is_known"))
    judged = (
        required.withColumn("is_required", F.lit(True))
        .join(_used(candidates.where(is_target_year)), ["model_id", "item"], "full")
        .join(F.broadcast(known), ["model_id", "item"], "left")
        .withColumn("is_generated", is_generated)
        # An add does nothing for a model with no candidates, so that is its only gap.
        .where(is_foreign | (F.col("is_required") & (is_model | F.col("is_generated"))))
        .join(F.broadcast(_why_none(Plan.of(rules, models, features), inventory)), "model_id", "left")
        .join(F.broadcast(models), "model_id", "left")
        .withColumn("gap_reason", gap_reason)
    )
    return judged.withColumns(
        {
            "coverage_id": hashed_id("coverage", "model_id", "item"),
            "requirement": requirement,
            "feature_id": F.when(~is_model, F.col("item")),
            "candidates": F.coalesce("candidates", F.lit(0)),
            "mend": _mend(),
        }
    )


@check("output.candidate_coverage")
def coverage_gaps(coverage: DataFrame) -> DataFrame:
    """Target-year models with no synthetic candidate, and their options that no candidate has."""
    return coverage.where(F.col("gap_reason").isNotNull()).select("model_label", "name", "gap_reason", "mend")


def _used(candidates: DataFrame) -> DataFrame:
    """The candidates with each feature, and the synthetic ones of each model."""
    items = F.when(F.col("is_synthetic"), F.concat(F.array(F.lit(WHOLE_MODEL)), "feature_ids"))
    listed = candidates.select("model_id", F.explode(F.coalesce(items, "feature_ids")).alias("item"))
    return listed.groupBy("model_id", "item").agg(F.count("*").alias("candidates"))


def _why_none(plan: Plan, inventory: DataFrame) -> DataFrame:
    """For each model that the rules select, the reason that holds if it ends with no candidate."""
    sourced = plan.sources(inventory).groupBy("model_id").agg(F.count("*").alias("sources"))
    # Nothing but an exclusion loses every set: even the empty one is a candidate.
    why_none = F.when(F.col("sources").isNull(), NO_SOURCES).otherwise(ALL_EXCLUDED)
    targets = plan.target_frame(inventory.sparkSession)
    return targets.join(sourced, "model_id", "left").select("model_id", why_none.alias("why_none"))


def _mend() -> Column:
    """What to paste into the rule file. Feeds' codes are quoted, and escaped within a filter."""

    def quoted(text: Column) -> Column:
        return F.concat(F.lit("'"), F.replace(text, F.lit("'"), F.lit("''")), F.lit("'"))

    def exactly(column: str) -> Column:
        return quoted(F.concat(F.lit("^"), F.regexp_replace(column, r"(\W)", r"\\$1"), F.lit("$")))

    def joined(*parts: str | Column) -> Column:
        return F.concat(*(F.lit(part) if isinstance(part, str) else part for part in parts))

    filters = joined("model_filters: {model_code: ", exactly("model_code"), ", trim_code: ", exactly("trim_code"), "}")
    predecessor = ", predecessor: {model_code: LAST_YEARS_CODE}}; a first entry needs {model_filters: {}} beside it"
    add = joined(", adds: [{codes: [", quoted(F.col("pr3_id")), "], optional: true}]}")
    reason = F.col("gap_reason")
    return (
        F.when(reason == NOT_A_COHORT, joined("under cohorts, add {", filters, "}"))
        .when(reason == NO_SOURCES, joined("under cohorts, add {", filters, predecessor))
        .when(reason == ALL_EXCLUDED, "loosen an exclusive group, or make the swap or add that breaks it optional")
        .when(reason == UNUSED, joined("under rules, add {", filters, add))
    )
