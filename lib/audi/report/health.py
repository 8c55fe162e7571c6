"""The pipeline's figures: how far the market's can be trusted."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from itertools import groupby
from operator import itemgetter

from pyspark.sql import functions as F

from audi.alerts.surveying import descriptions, findings_of
from audi.alerts.trends import rank
from audi.config.feeds import FEED_NAMES
from audi.domain.rows import days_since
from audi.domain.sightings import SOURCES
from audi.engine.arrow import records
from audi.lake.publish import Publish
from audi.lake.results import results_of
from audi.report.names import Names, Row
from audi.tables.declaration import DAY

MAP_DAYS = 90
REQUIREMENTS = {
    "model_has_candidate": "Target-year models with synthetic candidates",
    "feature_in_candidate": "Optional target-year features in a candidate",
}


def feeds(publish: Publish, names: Names) -> list[Row]:
    readable = F.when(F.col("records") > F.col("rejected"), F.col(DAY))
    per_feed = publish.read("ops.feed_days").groupBy("feed")
    latest = per_feed.agg(
        F.max(readable).alias("last_date"),
        F.max_by(F.col("records") - F.col("rejected"), readable).alias("records"),
        F.count(readable).alias("days"),
        F.sum("rejected").alias("rejected"),
    )
    latest = latest.withColumn("behind", days_since("last_date", publish.run.as_of))
    found = {row["feed"]: row for row in records(latest)}
    rows = [found.get(feed) or dict.fromkeys(latest.columns) | {"feed": feed} for feed in FEED_NAMES]
    limit = publish.recipe.settings.stale_after_days
    return [row | {"is_fresh": row["behind"] is not None and row["behind"] <= limit} for row in rows]


def coverage_map(publish: Publish, names: Names) -> Row:
    """For each dealer and source, the stretches of days with one verdict. Dealers longest out of sight come first."""
    as_of = publish.run.as_of
    looks = publish.read("ops.looks").where(F.col("dealer_id").isNotNull() & (days_since(DAY, as_of) < MAP_DAYS))
    verdicts: defaultdict[str, dict[tuple[str, date], str]] = defaultdict(dict)
    for row in records(looks.select("dealer_id", "source", DAY, "is_look")):
        verdicts[row["dealer_id"]][row["source"], row[DAY]] = "look" if row["is_look"] else "partial"
    first = min((day for seen in verdicts.values() for _, day in seen), default=as_of)
    days = [first + timedelta(number) for number in range((as_of - first).days + 1)]

    def stretches(dealer_id: str, source: str) -> list[Row]:
        alike = groupby(range(len(days)), lambda number: verdicts[dealer_id].get((source, days[number])))
        spans = ((verdict, list(numbers)) for verdict, numbers in alike if verdict)
        return [{"verdict": verdict, "start": numbers[0], "days": len(numbers)} for verdict, numbers in spans]

    def dealer(dealer_id: str) -> Row:
        looked = {day for (_, day), verdict in verdicts[dealer_id].items() if verdict == "look"}
        return {
            "dealer_id": dealer_id,
            "name": names.dealer(dealer_id),
            "unseen_days": len(days) - len(looked),
            "sources": [stretches(dealer_id, source) for source in SOURCES],
        }

    rows = [dealer(dealer_id) for dealer_id in sorted(verdicts.keys() | names.dealers.keys())]
    return {"days": days, "dealers": sorted(rows, key=lambda row: (-row["unseen_days"], row["name"]))}


def mass_exits(publish: Publish, names: Names) -> list[Row]:
    """The recent groups of vehicles that a feed dropped, the latest first."""

    def place(row: Row) -> str:
        if row["dealer_id"]:
            return names.dealer(row["dealer_id"])
        return f"{row['sales_model_year']} {names.carline(row['model_code'])} ({row['model_code']})"

    is_recent = days_since("missed_date", publish.run.as_of) < MAP_DAYS
    rows = [row | {"place": place(row)} for row in records(publish.read_as_declared("ops.mass_exits").where(is_recent))]
    rows.sort(key=lambda row: (row["place"], row["source"]))
    return sorted(rows, key=itemgetter("missed_date", "last_seen_date", "vehicles"), reverse=True)


def checks(publish: Publish, names: Names) -> Row:
    """The open findings, the gravest first, and the checks that passed."""
    found = sorted((finding for finding in findings_of(publish) if finding.is_open), key=rank)
    return {
        "findings": found,
        "pages": sum(not finding.is_ok for finding in found),
        "warnings": sum(finding.is_ok and finding.needs_attention for finding in found),
        "passed": [result for result in results_of(publish.lake, publish.run.run_id) if not result.has_failed],
        "descriptions": descriptions(),
    }


def candidates(publish: Publish, names: Names) -> Row:
    rows = records(publish.read_as_declared("candidate_coverage"))
    required = Counter(row["requirement"] for row in rows)
    met = Counter(row["requirement"] for row in rows if not row["gap_reason"])
    gaps = [row | {"model": names.model(row["model_id"])} for row in rows if row["gap_reason"]]
    return {
        "requirements": [
            {"name": name, "met": met[requirement], "required": required[requirement]}
            for requirement, name in REQUIREMENTS.items()
        ],
        "gaps": sorted(gaps, key=lambda gap: (gap["model"], gap["name"] or "")),
    }
