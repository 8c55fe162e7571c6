"""Settings: defaults, then a conf/*.yml file, then flags."""

import re
from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    PrivateAttr,
    ValidationError,
)

from audi.config.acknowledgements import Acknowledgements
from audi.config.feeds import Feed, shipped_feeds
from audi.config.services import Sources
from audi.config.typed_yaml import read_yaml
from audi.errors import AudiError, nearest

PATHS = ("landing", "lake", "rules")
URL = re.compile(r"\w{2,}:/")  # as a path, s3://bucket would be a local folder named s3:

# As a status is spelled anywhere: Dealer Stock, DEALER_STOCK or dealer-stock.
NoStatus = Annotated[
    Literal["unknown", "dealer_stock"], BeforeValidator(lambda text: re.sub(r"[\s-]+", "_", str(text).strip().lower()))
]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    landing: Path | None = Field(None, description="The landing folder.")
    lake: Path | None = Field(None, description="The folder of a local lake.")
    catalog: str | None = Field(None, pattern=r"^[\w-]+$", description="The catalog that holds the lake, instead.")
    rules: Path | None = Field(None, description="The folder of synthetic-candidate rules.")
    engine: Literal["spark", "sail"] = Field("spark", description="What runs the code when no session exists yet.")

    window_days: PositiveInt = Field(365, description="A vehicle stays in inventory this long after its last sighting.")
    snapshot_lookback_days: NonNegativeInt = Field(30, description="A snapshot speaks for this many days.")
    stale_after_days: NonNegativeInt = Field(3, description="A feed this far behind the other one is stale.")
    sold_grace_days: NonNegativeInt = Field(2, description="A vehicle may be missing this long and stay ACTIVE.")
    transit_grace_days: NonNegativeInt = Field(
        14, description="A DELISTED vehicle on its last leg, or with a buyer, is SOLD once it has been gone for longer."
    )
    mass_exit_min_vehicles: PositiveInt = Field(10, description="Fewer vehicles that leave together are no mass exit.")
    outage_min_vehicles: NonNegativeInt = Field(5, description="A dealer smaller than this can sell out.")
    outage_baseline_days: PositiveInt = Field(7, description="The days that a dealer's count is compared with.")
    msrp_bucket_size: PositiveInt = Field(5000, description="The width of an MSRP bucket, in dollars.")
    source_priority: (
        tuple[Literal["onegraph"], Literal["accessaudi"]] | tuple[Literal["accessaudi"], Literal["onegraph"]]
    ) = Field(("onegraph", "accessaudi"), description="Which source wins a field that both state.")
    no_status_means: NoStatus = Field(
        "unknown",
        description="A OneGraph car with none keeps its last status (unknown), or is on a lot (dealer_stock).",
    )

    acknowledged: Acknowledgements = Field(
        (), description="Findings that need not page: each a check, a subject, a reason, and the last day as until."
    )
    max_row_loss: float = Field(0.5, ge=0, le=1, description="The share of rows that a guarded table may lose.")
    max_quarantine_share: float = Field(0.01, ge=0, le=1, description="The share of a feed's day that may be rejected.")
    max_file_megabytes: PositiveInt = Field(256, le=1024, description="The largest landed file, once unzipped.")
    batch_megabytes: PositiveInt = Field(1500, description="The most landed text that a backfill takes in one pass.")

    feeds: dict[str, Feed] = Field(
        default_factory=shipped_feeds, validate_default=True, description="Corrections to queries and field paths."
    )
    sources: Sources = Field(default_factory=Sources, description="Hosts and credentials for `audi fetch`.")

    _stated_paths: frozenset[str] = PrivateAttr(frozenset())  # into `feeds`, where model_fields_set does not see

    @property
    def stated(self) -> set[str]:
        """The dotted names of the settings that were given, even if with their default value."""
        return self.model_fields_set | self._stated_paths


def load_settings(conf: Path | str | None = None, **flags: Any) -> Settings:
    """Settings from `conf`, whose relative paths start at its own folder, under the flags that are not None."""
    stated = (read_yaml(Path(conf)) or {}) if conf else {}
    if not isinstance(stated, dict):
        raise AudiError(f"{conf}: expected lines of `setting: value`")
    flags = {name: value for name, value in flags.items() if value is not None}
    defaults = {name: field.default for name, field in Settings.model_fields.items() if not field.default_factory}
    defaults |= {"feeds": shipped_feeds(), "sources": Sources().model_dump()}
    values = _overlay(defaults, stated, f"{conf}: ")
    for name in PATHS:
        if URL.match(str(place := flags.get(name, values[name]))):
            raise AudiError(f"{name}: {place} is a URL; name a local or mounted folder, such as /Volumes/...")
        if conf and isinstance(values[name], str):
            values[name] = Path(conf).parent / Path(values[name]).expanduser()
    if flags.keys() & {"lake", "catalog"}:  # a flag for either replaces the file's choice of both
        values |= {"lake": None, "catalog": None}
    given = {name for name, value in (flattened(stated) | flattened(flags)).items() if value != ""}
    sections = {name.partition(".")[0] for name in given}
    try:
        settings = Settings.model_validate({k: v for k, v in _overlay(values, flags, "").items() if k in sections})
    except ValidationError as error:
        problem = error.errors()[0]  # its input is left out: it may be a secret
        origin = f"{conf}: " if conf and problem["loc"][0] not in flags else ""
        parts = (part + 1 if isinstance(part, int) else part for part in problem["loc"])  # people count from one
        name = ".".join(str(part) for part in parts if "[" not in str(part))
        raise AudiError(f"{origin}setting {name}: {problem['msg'].removeprefix('Value error, ')}") from None
    settings._stated_paths = frozenset(name for name in given if name.startswith("feeds."))
    return settings


def flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings by their dotted names."""
    found: dict[str, Any] = {}
    for name, value in values.items():
        found |= flattened(value, f"{prefix}{name}.") if isinstance(value, dict) else {f"{prefix}{name}": value}
    return found


def nested(values: Mapping[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for path, value in values.items():
        *sections, name = path.split(".")
        reduce(lambda section, key: section.setdefault(key, {}), sections, found)[name] = value
    return found


def _overlay(known: Mapping[str, Any], stated: Mapping[str, Any], origin: str, prefix: str = "") -> dict[str, Any]:
    merged = dict(known)
    for name, value in stated.items():
        if name not in known:
            raise AudiError(f"{origin}unknown setting {prefix}{name}; {nearest(name, known)}")
        if isinstance(known[name], dict) and isinstance(value, dict):
            merged[name] = _overlay(known[name], value, origin, f"{prefix}{name}.")
        elif value != "":  # a key with nothing after it keeps its default
            merged[name] = value
    return merged
