"""Serverless gives a Python worker 1 GB. What the executors run is run here in a process of its own, and weighed."""

import json
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import pytest
from pyspark import cloudpickle

from audi.config.settings import Settings
from audi.landing.reading import MAX_DOCUMENT_MEGABYTES
from audi.tables.registry import find_table
from payloads import STOCK, car, page, vin

pytestmark = [pytest.mark.system, pytest.mark.many_runs]

WORKER = """
import datetime, pickle, sys
from pathlib import Path
import pyarrow as pa
read, decode = pickle.load(sys.stdin.buffer)
files = pa.RecordBatch.from_pylist([{"snapshot_date": datetime.date(2026, 3, 1), "path": sys.argv[1]}])
cars = sum(len(batch) - batch["vin"].null_count for batch in decode(read(iter([files]))))
print(cars, Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
"""
OPTIONS = " ".join(f"{n:03}" for n in range(100))


def executors_function(name, settings):
    found = []
    with suppress(AttributeError):  # the transform goes on with what it takes for a DataFrame
        rows = SimpleNamespace(mapInArrow=lambda function, _: found.append(function))
        find_table(name).transform(rows, settings=settings)
    return found[0]


@pytest.mark.parametrize("document_megabytes", [1, MAX_DOCUMENT_MEGABYTES - 1])
def test_the_largest_file_of_cars_that_all_differ_takes_under_a_gigabyte(spark, tmp_path, document_megabytes):
    one = json.dumps(car(vin(0), "0000A", STOCK, options=OPTIONS, msrp=50_000))
    per_page, pages = (document_megabytes << 20) // (len(one) + 2), 1000 // document_megabytes
    with (path := tmp_path / "cars.jsonl").open("w") as file:
        for first in range(0, pages * per_page, per_page):
            cars = ", ".join(one.replace(vin(0), vin(serial + 1)) for serial in range(first, first + per_page))
            print(json.dumps(page(["CARS"])).replace('"CARS"', cars), file=file)

    settings = Settings(max_file_megabytes=1024)
    functions = [executors_function(f"{tier}.onegraph_inventory", settings) for tier in ("raw", "transformed")]
    said = subprocess.check_output([sys.executable, "-c", WORKER, path], input=cloudpickle.dumps(functions))
    cars, peak_kilobytes = map(int, said.split())
    path.unlink()
    print(f"peak: {peak_kilobytes >> 10} MB")
    assert cars == pages * per_page
    assert peak_kilobytes < 1_000_000
