"""`audi rules`: check the synthetic-candidate rules, and show what they would do."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Option

from audi.cli import options
from audi.cli.output import cell, print_json, print_rows
from audi.config.settings import Settings
from audi.errors import AudiError
from audi.synthetic.authoring import RuleFile, read_rules

if TYPE_CHECKING:
    from audi.output.dry_run import FileReport

Schema = Annotated[bool, Option("--schema", help="Print the JSON Schema of a rule file instead.")]
MODELS_SHOWN = 3


def rules(
    rules: options.Rules = None,
    lake: options.LakeDir = None,
    catalog: options.Catalog = None,
    conf: options.Conf = None,
    engine: options.Engine = None,
    assignments: options.Set = None,
    as_json: options.Json = False,
    schema: Schema = False,
) -> None:
    """Check the synthetic-candidate rules, and show what they would do to the lake. Writes nothing."""
    if schema:
        print_json(RuleFile.model_json_schema())
        return
    settings = options.settings_from(conf, assignments, rules=rules, lake=lake, catalog=catalog, engine=engine)
    if settings.rules is None:
        raise AudiError("name the folder of rule files: --rules DIR, or the setting rules")
    files = read_rules(settings.rules)
    if not files:
        raise AudiError(f"{settings.rules}: holds no .yml or .yaml file")
    has_lake = settings.lake is not None or settings.catalog is not None
    if has_lake and as_json:
        print_json([asdict(report) for report in _dry_run(files, settings)])
    elif has_lake:
        for report in _dry_run(files, settings):
            _show(report)
    elif as_json:
        print_json([{"file": file.origin, "target_year": file.target_year} for file in files])
    else:
        print(*(f"{file.origin}: valid, for {file.target_year}" for file in files), sep="\n")
        print("Add --lake DIR to see what the rules would do.")


def _dry_run(files: tuple[RuleFile, ...], settings: Settings) -> list["FileReport"]:
    # Imported here, so that checking a file needs no Spark.
    from audi.domain.names import with_model_names
    from audi.lake.locating import lake_of
    from audi.lake.publish import Publish
    from audi.lake.recipe import Recipe
    from audi.output.cohorts import Plan
    from audi.output.dry_run import dry_run
    from audi.output.synthetic_candidates import synthetic_candidates

    publish = Publish.find(lake_of(settings))
    models, features, inventory = map(publish.read_as_declared, synthetic_candidates.inputs)
    plan = Plan.of(files, with_model_names(models), features)  # which an earlier release did not store
    return dry_run(plan, inventory, Recipe.following(publish.run, settings).settings)


def _show(report: "FileReport") -> None:
    total = sum(cohort.candidates for cohort in report.cohorts)
    print(f"{report.file}: {total:,} candidates for {len(report.cohorts):,} cohorts of {report.target_year}")
    by_rule = [
        {
            "rule": rule.rule,
            "vehicles changed": rule.vehicles_changed,
            "models": len(rule.models),
            "which": rule.models[:MODELS_SHOWN] + ["..."] * (len(rule.models) > MODELS_SHOWN),
        }
        for rule in report.rules
    ]
    by_cohort = [
        {
            "cohort": cohort.model,
            "sources": cohort.sources,
            "candidates": cohort.candidates,
            "excluded": cohort.sets_excluded,
            "over cap": cohort.sets_over_cap,
            "retired (vehicles)": [f"{code} ({vehicles})" for code, vehicles in cohort.retired_codes.items()],
        }
        for cohort in report.cohorts
    ]
    print_rows(by_rule, "\nRules")
    print_rows(by_cohort, "\nCohorts")
    if report.option_names:
        print_rows([{"code": code, "name": name} for code, name in report.option_names.items()], "\nRetired codes")
    for warning in report.warnings:
        print(f"warning: {cell(warning)}")
