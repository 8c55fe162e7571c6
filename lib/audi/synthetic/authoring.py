"""Rule files as planners write them, checked as far as they can be without the lake."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from audi.config.typed_yaml import Place, read_yaml_with_lines
from audi.errors import AudiError, nearest
from audi.synthetic.filters import checked_expression

MODEL_COLUMNS = (
    "model_id",
    "base_model_id",
    "model_year",
    "model_code",
    "trim_code",
    "model_catalog_id",
    "catalog_model_year",
    "trimline_id",
    "trimline_name",
    "carline_name",
    "base_msrp",
    "model_name",
    "drive",
    "trim_source",
    "is_current",
    "trim_name",
    "model_label",
)
INHERITED_COLUMN = "trim_code"  # a model shares it with its predecessor, unless the predecessor's filters name it
MAX_OPTIONAL_STEPS = 20  # each can double the combinations of one source


def _code(text: str) -> str:
    if not re.fullmatch(r"[^\s,;|]+", text.strip()) or not text.strip().isascii():
        raise ValueError(f"{text!r} is not one option code; write several as [40R, 41R], and none as []")
    return text.strip().upper()


def _column(name: str) -> str:
    if name not in MODEL_COLUMNS:
        raise ValueError(f"consolidated.models has no column {name}; {nearest(name, MODEL_COLUMNS)}")
    return name


def _one_target_each(renames: Any) -> Any:
    """Keys that differ only in case become one key, which would hide their conflict."""
    targets: dict[str, str] = {}
    for old, new in renames.items() if isinstance(renames, dict) else ():
        if isinstance(new, str) and targets.setdefault(_code(old), _code(new)) != _code(new):
            raise ValueError(f"{_code(old)} is renamed to both {targets[_code(old)]} and {_code(new)}")
    return renames


def _rivals(group: tuple[str, ...]) -> tuple[str, ...]:
    if len(set(group)) < 2:
        raise ValueError("a group needs two or more different codes, as in exclusive: [[41R, 43T]]")
    return group


Code = Annotated[str, AfterValidator(_code)]
Codes = Annotated[
    tuple[Code, ...],
    BeforeValidator(lambda v: [v] if isinstance(v, str) else v, json_schema_input_type=list[str] | str),
]
Filters = Annotated[
    dict[Annotated[str, AfterValidator(_column)], Annotated[str, AfterValidator(checked_expression)]],
    Field(json_schema_extra={"propertyNames": {"enum": list(MODEL_COLUMNS)}}),
]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, protected_namespaces=())

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, stated: Any) -> Any:
        if not isinstance(stated, dict):
            return stated
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in stated:
            if key not in known:
                raise _UnknownKeyError(key, known)
        return {key: value for key, value in stated.items() if value != ""}  # a bare key keeps its default


class _UnknownKeyError(ValueError):
    def __init__(self, key: str, known: list[str]) -> None:
        super().__init__(f"unknown key {key}; {nearest(key, known)}")
        self.key = key


class Swap(_Section):
    loses: Codes = Field(alias="from", min_length=1, description="A set that holds all of these codes loses them.")
    gains: Codes = Field(alias="to", description="The codes it gains instead; [] for none.")
    optional: bool = Field(False, description="Keep the unchanged set as well.")


class Add(_Section):
    codes: Codes = Field(min_length=1, description="Every set gains these codes, together.")
    optional: bool = Field(False, description="Keep the unchanged set as well.")


class Rule(_Section):
    model_filters: Filters = Field({}, description="Column: regular expression. All must match. Default: any model.")
    renames: Annotated[dict[Code, Code], BeforeValidator(_one_target_each)] = Field(
        {}, description="Last year's code: this year's. Applied all at once, so they do not chain."
    )
    swaps: tuple[Swap, ...] = Field((), description="Applied after all renames, in file order.")
    adds: tuple[Add, ...] = Field((), description="Applied after all swaps, in file order.")
    exclusive: tuple[Annotated[Codes, AfterValidator(_rivals)], ...] = Field(
        (), description="Groups of codes. A set with two or more codes of one group is dropped."
    )

    @property
    def optional_steps(self) -> int:
        return sum(swap.optional for swap in self.swaps) + sum(add.optional for add in self.adds)


class CohortEntry(_Section):
    model_filters: Filters = Field({}, description="The target-year models to generate. Default: any model.")
    predecessor: Filters = Field(
        {},
        description="Filters on prior-year models whose vehicles are sources too. "
        f"Each model takes those with its own {INHERITED_COLUMN}, unless these filters name that column.",
    )


class RuleFile(_Section):
    """How one model year's synthetic candidates follow from the vehicles of the year before."""

    target_year: int = Field(ge=1981, le=2099, description="The model year to generate.")
    max_per_base: int = Field(64, ge=1, description="The most candidates that one source vehicle yields for a model.")
    cohorts: tuple[CohortEntry, ...] = Field((), description="A model matching any entry is generated. Default: all.")
    rules: tuple[Rule, ...] = Field((), description="All the rules that cover a model apply together.")

    # Private, so that moving a file or editing its comments does not change its dump.
    _path: Path | None = None
    _lines: dict[Place, int] = {}

    @classmethod
    def read(cls, path: Path) -> Self:
        stated, lines = read_yaml_with_lines(path)
        try:
            file = cls.model_validate(stated or {})
        except ValidationError as error:
            raise AudiError(_explain(error.errors()[0], path, lines)) from None
        file._path, file._lines = path, lines
        for rule in file.rules:  # whatever a rule covers, so does each rule with some of the same filters
            filters = rule.model_filters.items()
            file.check_together({n: r for n, r in file.numbered_rules.items() if r.model_filters.items() <= filters})
        return file

    @property
    def origin(self) -> str:
        return str(self._path or f"the rules for {self.target_year}")

    @property
    def numbered_rules(self) -> dict[int, Rule]:
        return dict(enumerate(self.rules, 1))

    def label(self, section: str, number: int) -> str:
        """A rule or cohort entry as its author would find it: `rule 2 (line 14)`."""
        line = self._lines.get((section, number - 1))
        return f"{section.removesuffix('s')} {number}" + (f" (line {line})" if line else "")

    def check_together(self, rules: Mapping[int, Rule], model: str = "the same models") -> None:
        """Refuse rules that cannot all cover one model."""
        first: dict[str, tuple[int, str]] = {}
        for number, rule in rules.items():
            for old, new in rule.renames.items():
                earlier, target = first.setdefault(old, (number, new))
                if target != new:
                    raise AudiError(
                        f"{self.origin}: {self.label('rules', earlier)} renames {old} to {target} and "
                        f"{self.label('rules', number)} renames it to {new}, on {model}; keep one, or narrow a filter"
                    )
        steps = {number: rule.optional_steps for number, rule in rules.items() if rule.optional_steps}
        if sum(steps.values()) > MAX_OPTIONAL_STEPS:
            culprits = ", ".join(f"{count} in {self.label('rules', number)}" for number, count in steps.items())
            raise AudiError(
                f"{self.origin}: optional swaps and adds make up to 2^{sum(steps.values())} combinations of one "
                f"vehicle on {model}, past the limit of 2^{MAX_OPTIONAL_STEPS}: {culprits}"
            )


def read_rules(folder: Path | None) -> tuple[RuleFile, ...]:
    """The folder's rule files, by target year."""
    if folder is None:
        return ()
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise AudiError(f"{folder}: cannot read the rules folder: {error.strerror}") from None
    by_year: dict[int, RuleFile] = {}
    for path in paths:
        if path.suffix.lower() in (".yml", ".yaml") and not path.name.startswith("."):
            file = RuleFile.read(path)
            if (other := by_year.setdefault(file.target_year, file)) is not file:
                raise AudiError(f"{other.origin} and {path} both have target_year {file.target_year}; merge them")
    return tuple(by_year[year] for year in sorted(by_year))


_IN_YAML_TERMS = {
    "missing": "is required",
    "too_short": "needs at least one code",
    "string_type": "expected one value, not a list or mapping; quote an expression that starts with [ or {",
    "tuple_type": "expected a list, in [brackets] or with a dash before each entry",
    "dict_type": "expected `key: value` pairs",
    "model_type": "expected `key: value` pairs",
    "int_parsing": "expected a whole number",
    "bool_parsing": "expected true or false",
}


def _explain(problem: ErrorDetails, path: Path, lines: Mapping[Place, int]) -> str:
    place = tuple(part for part in problem["loc"] if part != "[key]")
    cause = problem.get("ctx", {}).get("error")
    target = (*place, cause.key) if isinstance(cause, _UnknownKeyError) else place
    line = next((lines[target[:n]] for n in range(len(target), -1, -1) if target[:n] in lines), 1)
    trail = " > ".join(f"#{part + 1}" if isinstance(part, int) else part for part in place).replace(" > #", " #")
    message = cause or _IN_YAML_TERMS.get(problem["type"], problem["msg"].removeprefix("Input "))
    return f"{path}, line {line}: {trail + ': ' if trail else ''}{message}"
