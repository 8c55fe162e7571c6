"""The fields that feeds.yml marks as guesses."""

import re
from importlib.resources import files

# Where the simulator's schemas have those of the GraphQL feeds.
IN_SCHEMAS = {
    ("onegraph_carlines", "carlines.trimlines"): "Carline.trimlines",
    ("onegraph_carlines", "models.engine_name"): "Model.engineName",
    ("onegraph_carlines", "models.version"): "ModelId.version",
    ("onegraph_carlines", "models.extensions"): "ModelId.extensions",
    ("onegraph_inventory", "cars.version"): "StockModelId.version",
    ("onegraph_inventory", "cars.extensions"): "StockModelId.extensions",
    ("onegraph_inventory", "cars.option_codes"): "StockFeature.pr3",
    ("catalog_features", "features.code"): "Feature.pr3",
}


def unconfirmed(*, in_portal):
    """Each as (feed, group.field)."""
    found, feed, group = [], "", ""
    for line in files("audi.config").joinpath("feeds.yml").read_text().splitlines():
        match re.match(r"( *)(\w+):", line):
            case re.Match() as key if len(key[1]) == 0:
                feed = key[2]
            case re.Match() as key if len(key[1]) == 4:
                group = key[2]
            case re.Match() as key if "unconfirmed" in line and feed.startswith("accessaudi") == in_portal:
                found.append((feed, f"{group}.{key[2]}"))
    return found
