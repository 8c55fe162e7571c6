"""The six feeds: their names, their queries, and where each value sits in their JSON."""

import re
from collections.abc import Iterable
from datetime import date
from functools import cache
from importlib.resources import files
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, ConfigDict, StringConstraints

FEED_NAMES = (
    "onegraph_carlines",
    "onegraph_inventory",
    "catalog_features",
    "pss_dealers",
    "accessaudi_inventory",
    "accessaudi_product_models",
)
INVENTORY_FEEDS = ("onegraph_inventory", "accessaudi_inventory")
DEALER_TABLE = re.compile(r"inventory_[A-Za-z]*[0-9][A-Za-z0-9]*")  # with no digit, inventory_final names no dealer
COMPLETE_PERCENT = 99  # of its promised cars that a search must hold: totals move while paging
# By group and field. Any other may be left out of a query. Without these a record has no key, or misleads: the
# carlines' verdicts are kept for good, and would name a fake model as real, or every trim as the default.
ESSENTIAL_FIELDS = {
    "onegraph_carlines": {"carlines.is_fake", "models.code", "models.extensions"},
    "onegraph_inventory": {"cars.vin"},
    "catalog_features": {"features.code"},
    "pss_dealers": {"dealers.id"},
}

FIELD_PATH = r"^\w+(\[\])?(\.\w+(\[\])?)*$"
FieldPath = Annotated[str, StringConstraints(pattern=FIELD_PATH)]


class Feed(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    query: str = ""
    fields: dict[str, dict[str, FieldPath]]

    def value(self, node: Any, group: str, field: str) -> Any:
        """One field of a parsed JSON node of `group`."""
        return lookup(node, self.fields[group][field])

    def records(self, node: Any, *lists: str, group: str = "document") -> list[Any]:
        """The elements reached through nested lists, such as "groups" then "carlines"."""
        nodes = [node]
        for name in lists:
            nodes = [element for parent in nodes for element in self.value(parent, group, name) or []]
            group = name
        return nodes


def as_of_day(snapshots: Iterable[tuple[str, date]]) -> date:
    """Of some (feed, day) pairs, the latest day of an inventory feed, so that a stray file ages no vehicle."""
    return max((feed in INVENTORY_FEEDS, day) for feed, day in snapshots)[1]


def lookup(node: Any, path: str) -> Any:
    """The value at a field path, or None where the way is missing. A path with `[]` gives a list."""
    steps, is_list, rest = path.partition("[]")
    for key in filter(None, steps.split(".")):
        node = node.get(key) if isinstance(node, dict) else None
    if not is_list:
        return node
    return [lookup(element, rest) for element in node] if isinstance(node, list) else None


@cache
def shipped_feeds() -> dict[str, Any]:
    """feeds.yml as plain data, for a settings file to be laid over."""
    feeds: dict[str, Any] = yaml.safe_load(files("audi.config").joinpath("feeds.yml").read_bytes())
    return feeds
