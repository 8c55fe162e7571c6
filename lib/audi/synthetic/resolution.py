"""The boundary: filters are evaluated here, once, and only ids go further."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from audi.errors import AudiError
from audi.synthetic.authoring import INHERITED_COLUMN, Rule, RuleFile
from audi.synthetic.filters import MATCH_SECONDS, is_found
from audi.synthetic.generation import Exclusion, ModelRules, Rename, Step

Model = Mapping[str, Any]  # a row of consolidated.models


@dataclass(frozen=True)
class Target:
    """A model that a rule file selects. It is a cohort if it also has features."""

    model_id: str
    base_model_id: str
    model_year: int
    source_base_model_ids: list[str]  # its own and its predecessors', sorted
    rules: ModelRules


@dataclass(frozen=True)
class Resolution:
    """One rule file in terms of model_id. Rules and cohort entries are numbered from 1."""

    file: RuleFile
    targets: dict[str, Target]
    rule_models: dict[int, frozenset[str]]
    entry_models: dict[int, frozenset[str]]
    orphans: dict[int, frozenset[str]]  # the models for which an entry's predecessor filters found nothing


def resolve(rule_files: Iterable[RuleFile], models: Sequence[Model]) -> tuple[Resolution, ...]:
    """Raises AudiError where one model's rules conflict or multiply past the limit, or a filter is too slow."""
    return tuple(_resolve(file, sorted(models, key=lambda model: model["model_id"])) for file in rule_files)


def model_label(model: Model) -> str:
    """Its name, where it has one, and the codes that a filter would use."""
    codes = f"{model['model_code']} {model['trim_code']}".rstrip()
    return f"{model['model_label']} ({codes})" if model["model_label"] else f"{model['model_year']} {codes}"


def _resolve(file: RuleFile, models: Sequence[Model]) -> Resolution:
    this_year = {model["model_id"]: model for model in models if model["model_year"] == file.target_year}
    last_year = [model for model in models if model["model_year"] == file.target_year - 1]

    def covered(filters: Mapping[str, str]) -> frozenset[str]:
        return frozenset(model_id for model_id, model in this_year.items() if _matches(file, model, filters))

    entry_models = {number: covered(entry.model_filters) for number, entry in enumerate(file.cohorts, 1)}
    selected = frozenset[str]().union(*entry_models.values()) if file.cohorts else frozenset(this_year)
    rule_models = {number: covered(rule.model_filters) & selected for number, rule in file.numbered_rules.items()}

    sources = {model_id: {this_year[model_id]["base_model_id"]} for model_id in sorted(selected)}
    orphans = {}
    for number, entry in enumerate(file.cohorts, 1):
        if entry.predecessor:
            found = {m: _predecessors(file, this_year[m], entry.predecessor, last_year) for m in entry_models[number]}
            orphans[number] = frozenset(model_id for model_id, bases in found.items() if not bases)
            for model_id, bases in found.items():
                sources[model_id] |= bases

    targets = {}
    for model_id, bases in sources.items():
        model = this_year[model_id]
        rules = {number: rule for number, rule in file.numbered_rules.items() if model_id in rule_models[number]}
        file.check_together(rules, model_label(model))
        own_rules = _model_rules(rules, file.max_per_base)
        targets[model_id] = Target(model_id, model["base_model_id"], file.target_year, sorted(bases), own_rules)
    return Resolution(file, targets, rule_models, entry_models, orphans)


def _matches(file: RuleFile, model: Model, filters: Mapping[str, str]) -> bool:
    for column, expression in filters.items():
        try:
            if model[column] is None or not is_found(expression, str(model[column])):
                return False
        except TimeoutError:
            raise AudiError(
                f"{file.origin}: the {column} filter '{expression}' took over {MATCH_SECONDS:g} s on "
                f"{str(model[column])[:80]!r}; simplify it, so that a repeated group can match its text in one way only"
            ) from None
    return True


def _predecessors(file: RuleFile, model: Model, filters: Mapping[str, str], last_year: Iterable[Model]) -> set[str]:
    return {
        old["base_model_id"]
        for old in last_year
        if _matches(file, old, filters)
        and (INHERITED_COLUMN in filters or old[INHERITED_COLUMN] == model[INHERITED_COLUMN])
    }


def _model_rules(rules: Mapping[int, Rule], cap: int) -> ModelRules:
    numbered = rules.items()
    swaps = [Step(n, frozenset(s.loses), frozenset(s.gains), s.optional) for n, rule in numbered for s in rule.swaps]
    adds = [Step(n, frozenset(), frozenset(a.codes), a.optional) for n, rule in numbered for a in rule.adds]
    return ModelRules(
        cap,
        renames=tuple(Rename(n, old, new) for n, rule in numbered for old, new in rule.renames.items()),
        steps=(*swaps, *adds),
        exclusions=tuple(Exclusion(n, frozenset(group)) for n, rule in numbered for group in rule.exclusive),
    )
