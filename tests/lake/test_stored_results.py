"""What is kept of a check's result."""

import support
from audi.lake.results import Result, results_of, save_results


def test_five_offenders_are_kept_and_all_are_counted(spark, tmp_path):
    save_results(support.open_lake(tmp_path), 1, [Result("a_check", "a.table", False, 7, list("abcdefg"))])
    assert results_of(support.open_lake(tmp_path), 1) == [Result("a_check", "a.table", False, 7, list("abcde"))]
