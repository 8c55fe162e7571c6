from datetime import date, timedelta

from hypothesis import given
from hypothesis import strategies as st

from audi.lake.loads import Load, batches


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 3 << 20))))
def test_batches_hold_each_day_once_in_order_and_pass_the_size_only_for_a_single_day(sizes):
    loads = [Load("feed", date(2026, 1, 1) + timedelta(day), 1, text_bytes=size) for day, size in sizes]
    found = batches(loads, megabytes=2)
    assert [day for batch in found for day in batch] == sorted({load.snapshot_date for load in loads})
    for batch in found:
        assert len(batch) == 1 or sum(load.text_bytes for load in loads if load.snapshot_date in batch) <= 2 << 20
