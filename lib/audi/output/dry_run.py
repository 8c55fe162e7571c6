"""What the rules would do to the lake's vehicles, rule by rule and cohort by cohort. Nothing is written."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.domain.choices import LINE
from audi.domain.identity import SPELLINGS
from audi.engine.arrow import records
from audi.output.cohorts import Plan
from audi.output.synthetic_candidates import generate
from audi.synthetic.authoring import Rule
from audi.synthetic.generation import Cohort, Trace
from audi.synthetic.resolution import Resolution, model_label

TOKENS = {code: token for token, codes in SPELLINGS.items() for code in codes}
_TRACED = "rules array<int>, retired array<string>, tokens array<string>, excluded bigint, capped bigint"
Traced = Mapping[str, Any]  # one distinct (cohort, code set): the columns above, its model_id and its vehicles


@dataclass(frozen=True)
class RuleReport:
    rule: str
    models: list[str]
    vehicles_changed: int


@dataclass(frozen=True)
class CohortReport:
    model_id: str
    model: str
    sources: int
    candidates: int
    retired_codes: dict[str, int]  # the source vehicles that lose each
    sets_excluded: int  # summed over the source vehicles
    sets_over_cap: int


@dataclass(frozen=True)
class FileReport:
    file: str
    target_year: int
    rules: list[RuleReport]
    cohorts: list[CohortReport]
    warnings: list[str]
    option_names: dict[str, str]  # of the retired codes


def dry_run(plan: Plan, inventory: DataFrame, settings: Settings) -> list[FileReport]:
    traced: dict[str, list[Traced]] = defaultdict(list)
    for row in records(plan.for_each_code_set(plan.sources(inventory), F.count("*"), _trace, _TRACED)):
        traced[row["model_id"]].append(row)
    counted = generate(plan, inventory, settings).groupBy("model_id").count().collect()
    candidates = {row["model_id"]: row["count"] for row in counted}

    reports = []
    for resolution in plan.resolutions:
        file = resolution.file
        changed = _vehicles_by("rules", (row for model_id in resolution.targets for row in traced[model_id]))
        rules = [
            RuleReport(file.label("rules", number), _labels(plan, models), changed[number])
            for number, models in resolution.rule_models.items()
        ]
        cohorts = [
            _cohort_report(plan, model_id, traced[model_id], candidates.get(model_id, 0))
            for model_id in resolution.targets.keys() & plan.cohorts.keys()
        ]
        cohorts.sort(key=lambda cohort: cohort.model)
        warnings = [
            *_cohort_warnings(plan, resolution, cohorts),
            *_rule_warnings(plan, resolution, changed),
            *_token_warnings(plan, resolution, traced),
        ]
        retired = sorted({code for cohort in cohorts for code in cohort.retired_codes})
        names = {code: plan.option_names[code] for code in retired if code in plan.option_names}
        reports.append(FileReport(file.origin, file.target_year, rules, cohorts, warnings, names))
    return reports


def _trace(cohort: Cohort, codes: list[str]) -> Iterator[dict[str, Any]]:
    trace = Trace()
    kept = cohort.expand(codes, trace)
    yield {
        "rules": sorted(trace.rules),
        "retired": sorted(trace.retired),
        "tokens": sorted({code for codes in kept.values() for code in codes & TOKENS.keys()}),
        "excluded": len(trace.excluded),
        "capped": len(trace.allowed) - len(kept),
    }


def _vehicles_by(column: str, traced: Iterable[Traced]) -> Counter[Any]:
    vehicles: Counter[Any] = Counter()
    for row in traced:
        vehicles.update(dict.fromkeys(row[column], row["vehicles"]))
    return vehicles


def _cohort_report(plan: Plan, model_id: str, traced: list[Traced], candidates: int) -> CohortReport:
    retired = _vehicles_by("retired", traced)
    return CohortReport(
        model_id,
        model_label(plan.models[model_id]),
        sources=sum(row["vehicles"] for row in traced),
        candidates=candidates,
        retired_codes=dict(sorted(retired.items(), key=lambda item: (-item[1], item[0]))),
        sets_excluded=sum(row["excluded"] * row["vehicles"] for row in traced),
        sets_over_cap=sum(row["capped"] * row["vehicles"] for row in traced),
    )


def _cohort_warnings(plan: Plan, resolution: Resolution, cohorts: list[CohortReport]) -> Iterator[str]:
    file = resolution.file
    if not resolution.targets:
        yield f"the file selects no {file.target_year} model"
    for number, models in resolution.entry_models.items():
        if not models:
            yield f"{file.label('cohorts', number)} matches no {file.target_year} model"
        if orphans := resolution.orphans.get(number):
            yield f"{file.label('cohorts', number)} finds no predecessor for {_listed(plan, orphans)}"
    if featureless := resolution.targets.keys() - plan.cohorts.keys():
        yield f"no features, so no candidates, for {_listed(plan, featureless)}"
    if sourceless := [cohort.model_id for cohort in cohorts if not cohort.sources]:
        yield f"no prior-year vehicles for {_listed(plan, sourceless)}; a cohort entry can name a predecessor"
    if excluded := [cohort.model_id for cohort in cohorts if cohort.sources and not cohort.candidates]:
        yield f"every set is excluded for {_listed(plan, excluded)}"


def _rule_warnings(plan: Plan, resolution: Resolution, changed: Counter[int]) -> Iterator[str]:
    for number, rule in resolution.file.numbered_rules.items():
        label, models = resolution.file.label("rules", number), resolution.rule_models[number]
        if not models:
            yield f"{label} matches no model that is generated"
        elif not changed[number]:
            yield f"{label} changes no vehicle"
        for code in sorted(_target_year_codes(rule)):
            reasons = {m: plan.cohorts[m].offer.why_retired(code) for m in models & plan.cohorts.keys()}
            for reason in sorted(set(filter(None, reasons.values()))):
                lacking = [model_id for model_id in reasons if reasons[model_id] == reason]
                yield f"{label} names {_named(plan, code)}, which {reason} on {_listed(plan, lacking)}"


def _token_warnings(plan: Plan, resolution: Resolution, traced: Mapping[str, list[Traced]]) -> Iterator[str]:
    """The portal offers every trim's token on every trim, so it does not retire. No such car can be built."""
    for model_id in sorted(resolution.targets.keys() & plan.cohorts.keys(), key=lambda one: _listed(plan, [one])):
        model = plan.models[model_id]
        line = (one for one in plan.models.values() if all(one[name] == model[name] for name in LINE))
        others = {one["trim_code"]: one["trim_name"] for one in line if one["trim_code"] != model["trim_code"]}
        for code in sorted(code for code in _vehicles_by("tokens", traced[model_id]) if TOKENS[code] in others):
            covering = (n for n, models in resolution.rule_models.items() if model_id in models)
            giving = [n for n in covering if code in _gained_codes(resolution.file.numbered_rules[n])]
            culprit = resolution.file.label("rules", giving[0]) if giving else "a source vehicle"
            mend = "narrow its model_filters" if giving else f"swap it out, as in {{from: [{code}], to: []}}"
            yield f"{culprit} puts {code}, the token of {others[TOKENS[code]]}, on {model_label(model)}; {mend}"


def _gained_codes(rule: Rule) -> set[str]:
    return set(rule.renames.values()).union(*(swap.gains for swap in rule.swaps), *(add.codes for add in rule.adds))


def _named(plan: Plan, code: str) -> str:
    return f"{code} ({plan.option_names[code]})" if code in plan.option_names else code


def _target_year_codes(rule: Rule) -> set[str]:
    """The codes that a rule expects the model to offer. Those it takes away are last year's."""
    return _gained_codes(rule).union(*rule.exclusive)


def _labels(plan: Plan, model_ids: Iterable[str]) -> list[str]:
    return sorted(model_label(plan.models[model_id]) for model_id in model_ids)


def _listed(plan: Plan, model_ids: Iterable[str]) -> str:
    return ", ".join(_labels(plan, model_ids))
