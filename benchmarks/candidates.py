"""Time output.synthetic_candidates, with ten optional rules and a cap of 64, on made-up vehicles.

python benchmarks/candidates.py --vehicles 100000
"""

import argparse
import json
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from audi.config.settings import load_settings
from audi.domain.identity import base_model_id, hashed_id
from audi.lake.locating import lake_of
from audi.output.synthetic_candidates import synthetic_candidates
from audi.synthetic.authoring import MODEL_COLUMNS, RuleFile
from audi.tables.columns import MONEY

MODELS, DEALERS = 40, 300
OLD_CODES = [f"A{n:02}" for n in range(24)]  # a vehicle has each with even odds; the last two retire
NEW_CODES = [f"N{n:02}" for n in range(10)]
RULES = {
    "target_year": 2027,
    "max_per_base": 64,
    "rules": [{"adds": [{"codes": [c], "optional": True}]} for c in NEW_CODES],
}


def market(spark: SparkSession, vehicles: int, builds: int) -> tuple[DataFrame, DataFrame, DataFrame]:
    """Models, features and inventory. Each model is ordered in `builds` ways."""

    def pick(choices: int, *topic: Column) -> Column:
        return F.pmod(F.xxhash64(*topic), F.lit(choices))

    number = F.col("id")
    stated = {
        "model_id": hashed_id("model", number),
        "model_code": (number % MODELS).cast("string"),
        "model_year": (2026 + F.floor(number / MODELS)).cast("int"),
        "base_msrp": (40_000 + 50 * number).cast(MONEY),
    }
    models = spark.range(2 * MODELS).select(*(stated.get(name, F.lit("")).alias(name) for name in MODEL_COLUMNS))
    models = models.withColumn("base_model_id", base_model_id())
    features = models.withColumn("pr3_id", F.explode(F.lit(OLD_CODES[:-2] + NEW_CODES))).withColumns(
        {
            "feature_id": hashed_id("feature", "model_id", "pr3_id"),
            "parent_package_code": F.lit(None).cast("string"),
            "price": pick(2_000, F.col("pr3_id")).cast(MONEY),
            "is_available": F.lit(True),
        }
    )
    model, build = number % MODELS, pick(builds, number, F.lit("build"))
    inventory = spark.range(vehicles).select(
        hashed_id("base_model", model.cast("string"), F.lit("")).alias("base_model_id"),
        F.lit(2026).alias("model_year"),
        pick(DEALERS, number, F.lit("dealer")).cast("string").alias("dealer_id"),
        F.filter(F.lit(OLD_CODES), lambda code: pick(2, model, build, code) == 0).alias("option_codes"),
        (40_000 + pick(30_000, model, build)).cast(MONEY).alias("msrp"),
        F.lit("SOLD").alias("listing_state"),
    )
    return models, features, inventory


class PeakMemory(threading.Thread):
    """The highest sum of resident memory over this process, the JVM and the Python workers."""

    bytes = 0

    def run(self) -> None:
        while True:
            with suppress(psutil.NoSuchProcess):
                family = [psutil.Process(), *psutil.Process().children(recursive=True)]
                self.bytes = max(self.bytes, sum(process.memory_info().rss for process in family))
            time.sleep(0.2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vehicles", type=int, default=100_000)
    parser.add_argument("--builds", type=int, default=120, help="distinct sets of codes per model")
    parser.add_argument("--engine", choices=["spark", "sail"], default="spark")
    arguments = parser.parse_args()
    memory = PeakMemory(daemon=True)
    memory.start()
    with tempfile.TemporaryDirectory() as folder:
        lake = lake_of(load_settings(lake=Path(folder), engine=arguments.engine))
        models, features, inventory = market(lake.spark, arguments.vehicles, arguments.builds)
        lake.ensure(synthetic_candidates)
        started = time.perf_counter()
        rows = synthetic_candidates(models, features, inventory, rules=[RuleFile.model_validate(RULES)])
        lake.replace(synthetic_candidates, rows)
        seconds = time.perf_counter() - started
        result = {
            "code_sets": inventory.select("base_model_id", "option_codes").distinct().count(),
            "candidates": lake.read(synthetic_candidates).count(),
            "seconds": round(seconds, 1),
            "peak_gigabytes": round(memory.bytes / 1e9, 2),
        }
    print(json.dumps(vars(arguments) | result))


if __name__ == "__main__":
    main()
