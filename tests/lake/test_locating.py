"""A local Spark is tuned to the size of the data that it starts for."""

import subprocess
import sys

import pytest

from audi.engine.tuning import QUICK_COMPILER_ONLY, SMALL_BYTES
from audi.lake.locating import is_small

LANDED, STORED = (
    "landing/pss_dealers/2026-10-01/dealers.json",
    "lake/raw/pss_dealers/snapshot_date=2026-10-01/a.parquet",
)


def put(path, size):
    path.parent.mkdir(parents=True)
    with path.open("wb") as file:
        file.truncate(size)


@pytest.mark.parametrize(
    ("landed", "stored", "expected"),
    [(SMALL_BYTES - 1, 1, True), (SMALL_BYTES, 1, False), (0, SMALL_BYTES + 1, False)],
)
def test_landed_and_stored_files_count_together(tmp_path, landed, stored, expected):
    put(tmp_path / LANDED, landed)
    put(tmp_path / STORED, stored)
    assert is_small(tmp_path / "lake", tmp_path / "landing") is expected


def test_what_cannot_be_measured_is_not_small(tmp_path):
    assert is_small(tmp_path / "lake", None)
    assert not is_small("a_catalog", None)
    (tmp_path / LANDED).parent.mkdir(parents=True)
    (tmp_path / LANDED).symlink_to(tmp_path / "gone")
    assert not is_small(tmp_path / "lake", tmp_path / "landing")


@pytest.mark.system
@pytest.mark.parametrize(("size", "is_quick"), [(1, True), (SMALL_BYTES + 1, False)])
def test_the_jvm_optimizes_only_for_much_data_even_if_that_lands_after_the_lake_is_opened(tmp_path, size, is_quick):
    script = f"""
import audi, os, psutil
lake = audi.open_lake("lake", landing="landing")
os.truncate({LANDED!r}, {size})
lake.spark
print(*psutil.Process().children()[0].cmdline())
"""
    put(tmp_path / LANDED, 0)
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (QUICK_COMPILER_ONLY in done.stdout.split()) is is_quick
