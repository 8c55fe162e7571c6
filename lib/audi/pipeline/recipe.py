"""All that decides a run's values beside the data: the settings and the rules."""

import json
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Self

from pydantic import TypeAdapter

from audi.ops.ledger import Run
from audi.pipeline.revisions import short_hash, table_hashes
from audi.settings import Settings
from audi.synthetic.authoring import RuleFile

RULES = TypeAdapter(tuple[RuleFile, ...])
PLACES = ("landing", "lake", "catalog", "rules")
# These say where and how a run works, and change no value. `sources` also holds secrets.
NOT_DECIDING = {*PLACES, "engine", "sources", "batch_megabytes"}


@dataclass(frozen=True)
class Recipe:
    settings: Settings
    rules: tuple[RuleFile, ...]

    @classmethod
    def of_run(cls, run: Run, places: Settings | None = None) -> Self:
        """What a recorded run worked with."""
        where = {name: getattr(places or Settings(), name) for name in NOT_DECIDING}
        recorded = _still_known(json.loads(run.settings), _deciding(Settings()))
        return cls(Settings.model_validate(recorded | where), RULES.validate_json(run.rules))

    def settings_record(self) -> dict[str, Any]:
        deciding = _deciding(self.settings)
        return {
            "product_version": version("audi-lakehouse"),
            "settings": json.dumps(deciding),
            "settings_hash": short_hash(deciding),
            "table_hashes": table_hashes(self.settings),
        }

    def rules_record(self) -> dict[str, Any]:
        rules = RULES.dump_json(self.rules, by_alias=True).decode()
        return {"rules": rules, "rules_hash": short_hash(rules)}

    def command(self, *words: object) -> str:
        """An `audi` command line with these settings spelled out."""
        line = ["audi", *words]
        for name in PLACES:
            if value := getattr(self.settings, name):
                line += [f"--{name}", value if isinstance(value, str) else value.absolute()]
        if self.settings.engine != Settings().engine:
            line += ["--engine", self.settings.engine]
        for assignment in _differences(_deciding(self.settings), _deciding(Settings())):
            line += ["--set", assignment]
        return shlex.join(map(str, line))


def _deciding(settings: Settings) -> dict[str, Any]:
    values = settings.model_dump(mode="json", exclude=NOT_DECIDING)
    return values | {"feeds": {name: {"fields": feed.fields} for name, feed in settings.feeds.items()}}


def _still_known(recorded: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """A setting that is since gone is left out, and one that is newer than the record has its default."""
    values = {name: recorded.get(name, default) for name, default in defaults.items()}
    nested = {name: _still_known(values[name], inner) for name, inner in defaults.items() if isinstance(inner, dict)}
    return values | nested


def _differences(values: dict[str, Any], defaults: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _differences(value, defaults[name], f"{prefix}{name}.")
        elif value != defaults[name]:
            yield f"{prefix}{name}={','.join(value) if isinstance(value, list) else value}"
