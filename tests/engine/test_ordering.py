"""An engine is free to drop a sort that changes no result. A day's candidates then take 6 MB more."""

from random import Random

from pyarrow import parquet

from audi.engine.arrow import frame
from audi.engine.ordering import sorted_part


def test_one_side_of_a_union_is_written_in_order(spark, tmp_path):
    shuffled = frame(spark, "n int", [{"n": n} for n in Random(1).sample(range(500), 500)])
    rows = frame(spark, "n int", [{"n": -1}]).unionByName(sorted_part(shuffled, "n"))
    rows.write.parquet(str(tmp_path / "rows"))
    files = [
        [n for n in parquet.read_table(file)["n"].to_pylist() if n >= 0] for file in tmp_path.glob("rows/*.parquet")
    ]
    assert [n for numbers in sorted(files) for n in numbers] == list(range(500))
