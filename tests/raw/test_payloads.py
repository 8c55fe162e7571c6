from datetime import date
from pathlib import Path

import pytest
from pyspark.sql import functions as F

from audi.engine.arrow import records
from audi.landing.listing import LandedDay
from audi.raw.payloads import listing


def tasks_by_day(spark, days, megabytes):
    names = tuple(f"dealer_{n}.jsonl" for n in range(300))
    landed = [LandedDay("feed", date(2026, 3, n + 1), Path("/"), names, (), megabytes << 20, "") for n in range(days)]
    rows = records(listing(spark, landed).withColumn("partition", F.spark_partition_id()))
    assert len(rows) == 300 * days
    return [len({row["partition"] for row in rows if row["snapshot_date"] == one.day}) for one in landed]


@pytest.mark.spark_only
def test_one_large_day_spreads_over_tasks_and_small_or_many_days_do_not(spark):
    assert tasks_by_day(spark, days=1, megabytes=100)[0] >= 3
    assert tasks_by_day(spark, days=1, megabytes=5) == [1]
    assert tasks_by_day(spark, days=20, megabytes=100) == [1] * 20
