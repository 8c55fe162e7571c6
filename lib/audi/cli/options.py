"""The flags that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from audi.config.settings import Settings, load_settings
from audi.errors import AudiError

Conf = Annotated[Path | None, Option("--conf", metavar="FILE", help="A settings file. Flags override it.")]
Set = Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="Override one setting. Repeatable.")]
Landing = Annotated[Path | None, Option("--landing", metavar="DIR", help="The landing folder.")]
LakeDir = Annotated[Path | None, Option("--lake", metavar="DIR", help="The folder of a local lake.")]
Catalog = Annotated[str | None, Option("--catalog", metavar="NAME", help="The catalog that holds the lake, instead.")]
Rules = Annotated[Path | None, Option("--rules", metavar="DIR", help="The folder of synthetic-candidate rules.")]
Engine = Annotated[str | None, Option("--engine", metavar="spark|sail", help="Spark by default; Sail needs no Java.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def settings_from(conf: Path | None, assignments: list[str] | None = None, **flags: Any) -> Settings:
    """`--set sources.x.y=1` reaches a nested setting, and `--set name=a,b` a list."""
    flags = {name: value for name, value in flags.items() if value is not None}
    for assignment in assignments or []:
        path, equals, value = assignment.partition("=")
        if not equals:
            raise AudiError("--set takes NAME=VALUE")
        *sections, name = path.strip().split(".")
        section = flags
        for key in sections:
            section = section.setdefault(key, {})
        section[name] = value.split(",") if name == "source_priority" else value
    return load_settings(conf, **flags)
