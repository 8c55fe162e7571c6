from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.codes import dealer_id, words
from audi.columns import PROVENANCE
from audi.payload import Group, parsed, rejected
from audi.settings import Settings
from audi.table import table


@table(
    "transformed",
    inputs=["raw.pss_dealers"],
    upkeep="days",
    settings="feeds.pss_dealers",
    columns=[PROVENANCE, "dealer_id name city state zip_code latitude longitude"],
)
def pss_dealers(raw: DataFrame, *, settings: Settings) -> DataFrame:
    """One row per dealer in a day's directory."""
    feed = settings.feeds["pss_dealers"]
    answers, answer = parsed(raw, feed)
    answers = answers.withColumn("reject_reason", rejected((answer["dealers"].isNull(), "no dealers in the answer")))
    dealer = Group(feed, "dealers")
    dealers = answer.explode(answers, "dealers").withColumn("dealer_id", dealer_id(dealer["id"]))
    has_no_id = F.col("position").isNotNull() & F.col("dealer_id").isNull()
    return dealers.withColumns(
        {
            "reject_reason": rejected((has_no_id, "a dealer with no id")),
            "is_kept": F.col("dealer_id").isNotNull(),
            **{name: words(dealer[name]) for name in ("name", "city", "state", "zip_code")},
            **{name: dealer[name].try_cast("double") for name in ("latitude", "longitude")},
        }
    )
