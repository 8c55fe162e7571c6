from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.config.settings import Settings
from audi.landing import values
from audi.landing.decoder import Records
from audi.landing.nodes import Nodes
from audi.tables.columns import PROVENANCE
from audi.tables.declaration import table
from audi.transformed.decode import decode


@table(
    "transformed",
    inputs=["raw.pss_dealers"],
    upkeep="by day",
    settings="feeds.pss_dealers",
    columns=[PROVENANCE, "dealer_id name city state zip_code latitude longitude"],
)
def pss_dealers(raw: DataFrame, *, settings: Settings) -> DataFrame:
    """One row per dealer in a day's directory."""
    paths = settings.feeds["pss_dealers"].fields
    dealers = decode(raw, paths, pss_dealers.ddl, _read_answers, Records("dealers", "dealers", _read_dealers))
    return dealers.withColumn("is_kept", F.col("dealer_id").isNotNull())


def _read_answers(answers: Nodes) -> Nodes:
    answers.reject("no dealers in the answer", answers.lack_list("dealers"))
    return answers


def _read_dealers(dealers: Nodes) -> None:
    ids = dealers.read("dealer_id", values.dealer_id, "id")
    dealers.reject("a dealer with no id", (dealer_id is None for dealer_id in ids))
    for column in ("name", "city", "state", "zip_code"):
        dealers.read(column, values.words)
    for column in ("latitude", "longitude"):
        dealers.read(column, values.degrees)
