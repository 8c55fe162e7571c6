"""Whether two rules clash depends on the models that both cover. That is found out before any table changes."""

from typing import Any

from audi.config.feeds import as_of_day
from audi.domain.names import with_model_names
from audi.engine.arrow import records
from audi.errors import AudiError
from audi.lake.ledger import Ledger
from audi.lake.recipe import Recipe
from audi.landing.listing import LandedDay
from audi.raw.payloads import listing
from audi.synthetic.authoring import RuleFile
from audi.synthetic.resolution import resolve
from audi.tables import registry
from audi.tables.deriving import Derived

MODELS = "consolidated.models"
MODEL_FEEDS = ("onegraph_carlines", "accessaudi_product_models")


def try_rules(ledger: Ledger, recipe: Recipe, landed: list[LandedDay]) -> None:
    """Resolve new rules against the published models; in a new lake, against those that have landed."""
    last = ledger.last_publish
    if not any(map(_could_clash, recipe.rules)) or (last and last.rules_hash == recipe.rules_record()["rules_hash"]):
        return
    if last:
        published = ledger.lake.read(registry.tables()[MODELS], last.versions[MODELS])
        resolve(recipe.rules, records(with_model_names(published)))  # which an earlier release did not store
    elif landed:
        resolve(recipe.rules, _landed_models(ledger, recipe, landed))


def _could_clash(file: RuleFile) -> bool:
    try:
        file.check_together(file.numbered_rules)
    except AudiError:
        return True
    return False


def _landed_models(ledger: Ledger, recipe: Recipe, landed: list[LandedDay]) -> list[dict[str, Any]]:
    as_of = as_of_day((files.feed, files.day) for files in landed)
    spark, context = ledger.lake.spark, {"as_of": as_of, "settings": recipe.settings}
    raw = {
        f"raw.{feed}": registry.tables()[f"raw.{feed}"](
            listing(spark, [f for f in landed if f.feed == feed]), **context
        )
        for feed in MODEL_FEEDS
    }
    return records(Derived(ledger.lake.engine, raw, **context)[MODELS])
