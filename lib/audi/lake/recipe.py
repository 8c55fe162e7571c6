"""All that decides a run's values beside the data: the settings and the rules. A lake remembers both."""

import json
import shlex
from dataclasses import dataclass, replace
from datetime import date
from importlib.metadata import version
from typing import Any, Self

from pydantic import TypeAdapter

from audi.config.settings import Settings, flattened, nested
from audi.lake.ledger import Run
from audi.synthetic.authoring import RuleFile
from audi.tables.hashes import short_hash, table_hashes

RULES = TypeAdapter(tuple[RuleFile, ...])
# These say where and how a run works, and change no value. `sources` also holds secrets.
NOT_DECIDING = {"landing", "lake", "catalog", "rules", "engine", "sources", "batch_megabytes", "acknowledged"}


@dataclass(frozen=True)
class Recipe:
    settings: Settings
    rules: tuple[RuleFile, ...]

    @classmethod
    def of_run(cls, run: Run) -> Self:
        """What a recorded run worked with. A setting that is newer than the record has its default."""
        return cls(_with_values(Settings(), flattened(json.loads(run.settings))), RULES.validate_json(run.rules))

    @classmethod
    def following(cls, run: Run | None, settings: Settings, *, default_settings: bool = False) -> Self:
        """The rules of `run`, and its value for each setting that is not given."""
        given = settings.stated | cls(settings, ()).overrides.keys()
        remembered = {} if run is None or default_settings else overrides_of(run)
        kept = {name: value for name, value in remembered.items() if name not in given}
        return cls(_with_values(settings, kept), RULES.validate_json(run.rules) if run else ())

    def with_rules(self, rules: tuple[RuleFile, ...] | None) -> Self:
        """None keeps those that it has."""
        return self if rules is None else replace(self, rules=rules)

    def context(self, as_of: date) -> dict[str, Any]:
        """What a transform may ask for beside its inputs."""
        return {"as_of": as_of, "settings": self.settings, "rules": self.rules}

    @property
    def overrides(self) -> dict[str, Any]:
        """The settings that are not at their default. Only these are remembered, so a better default takes effect."""
        defaults = flattened(_deciding(Settings()))
        return {name: value for name, value in flattened(_deciding(self.settings)).items() if value != defaults[name]}

    def settings_record(self) -> dict[str, Any]:
        deciding = _deciding(self.settings)
        return {
            "product_version": version("audi-lakehouse"),
            "settings": json.dumps(deciding),
            "overrides": json.dumps(self.overrides),
            "settings_hash": short_hash(deciding),
            "table_hashes": table_hashes(self.settings),
        }

    def rules_record(self) -> dict[str, Any]:
        rules = RULES.dump_json(self.rules, by_alias=True).decode()
        return {"rules": rules, "rules_hash": short_hash(rules)}

    def flags(self, earlier: Run | None) -> list[object]:
        """What gives a run this recipe again, in a lake that remembers that of `earlier`."""
        flags: list[object] = []
        if self.settings.landing:
            flags += ["--landing", self.settings.landing.absolute()]
        if self.settings.rules and self.rules:
            flags += ["--rules", self.settings.rules.absolute()]
        if earlier and json.loads(earlier.rules) and not self.rules:
            flags += ["--no-rules"]
        if earlier and overrides_of(earlier).keys() - self.overrides.keys():
            flags += ["--default-settings"]
        return flags + [word for name, value in self.overrides.items() for word in ("--set", assignment(name, value))]


def overrides_of(run: Run) -> dict[str, Any]:
    overrides: dict[str, Any] = json.loads(run.overrides) if run.overrides else Recipe.of_run(run).overrides
    return overrides


def recipe_changes(before: Run, after: Run) -> list[str]:
    """Each setting and each year's rules that differ between two runs, in words."""
    old, new = ({"product_version": r.product_version, **flattened(json.loads(r.settings))} for r in (before, after))
    found = [
        f"{name} changed from {_spelled(old[name])} to {_spelled(new[name])}"
        for name in new
        if name in old and old[name] != new[name]
    ]
    old, new = ({file["target_year"]: file for file in json.loads(run.rules)} for run in (before, after))
    for year in sorted(old.keys() | new.keys()):
        if old.get(year) != new.get(year):
            verb = "were added" if year not in old else "were removed" if year not in new else "changed"
            found.append(f"the rules for {year} {verb}")
    return found


def places_of(settings: Settings) -> Settings:
    """Only where and how a command works."""
    return Settings(**{name: getattr(settings, name) for name in NOT_DECIDING})


def command_line(settings: Settings, *words: object) -> str:
    """An `audi` command on the lake that the settings name, ready to paste."""
    place = ["--lake", settings.lake.absolute()] if settings.lake else ["--catalog", settings.catalog]
    engine = ["--engine", settings.engine] if settings.engine != Settings.model_fields["engine"].default else []
    return shlex.join(map(str, ["audi", *words, *place, *engine]))


def assignment(name: str, value: Any) -> str:
    return f"{name}={_spelled(value)}"


def _spelled(value: Any) -> str:
    return ",".join(value) if isinstance(value, list) else str(value)


def _deciding(settings: Settings) -> dict[str, Any]:
    values = settings.model_dump(mode="json", exclude=NOT_DECIDING)
    return values | {"feeds": {name: {"fields": feed.fields} for name, feed in settings.feeds.items()}}


def _with_values(settings: Settings, values: dict[str, Any]) -> Settings:
    """A value for a setting that is since gone is left out."""
    deciding = {name: values.get(name, value) for name, value in flattened(_deciding(settings)).items()}
    return Settings.model_validate(nested(deciding) | {name: getattr(settings, name) for name in NOT_DECIDING})
