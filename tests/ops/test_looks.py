"""Where a feed looked. Each case has a dealer of its own, and each case of searches a day of its own."""

import pytest

from payloads import Feeds, car, order, page, span, vin

feeds = Feeds()


@pytest.fixture(scope="module")
def tables(spark):
    return feeds.tables(spark)


def looked(tables, dealer, source="onegraph"):
    return tables.values("ops.looks", "snapshot_date", source=source, dealer_id=dealer, is_look=True)


def portal_counts(dealer, counts):
    for day, count in counts.items():
        feeds.portal(day, dealer, *(order(f"{dealer}{n}") for n in range(count)))


def cars(dealer, first, last, **more):
    return [car(vin(n), dealer, **more) for n in span(first, last)]


portal_counts("HALFX", {1: 10, 2: 5, 3: 4, 8: 4, 9: 4})
portal_counts("FIVEX", {1: 5, 2: 2})
portal_counts("FOURX", {1: 4, 2: 1})
portal_counts("TWICE", {1: 6, 2: 2})
portal_counts("TWICE", {2: 2})


def test_under_half_the_weeks_highest_count_is_no_look(tables):
    assert looked(tables, "HALFX", "accessaudi") == [1, 2, 9]


def test_a_dealer_below_the_minimum_may_shrink_at_will(tables):
    assert looked(tables, "FIVEX", "accessaudi") == [1]
    assert looked(tables, "FOURX", "accessaudi") == [1, 2]


def test_a_second_collection_does_not_raise_the_count(tables):
    assert looked(tables, "TWICE", "accessaudi") == [1]


def test_the_baseline_and_the_minimum_are_settings(tables):
    retuned = tables.again("transformed.day_summary", outage_baseline_days=1, outage_min_vehicles=4)
    assert looked(retuned, "HALFX", "accessaudi") == [1, 2, 3, 8, 9]
    assert looked(retuned, "FOURX", "accessaudi") == [1]


feeds.pages(1, page(cars("FULLX", 1, 50), 100), page(cars("FULLX", 51, 99), 500, offset=50))
feeds.pages(
    2, page(cars("SHORT", 1, 50), 100), page(cars("SHORT", 49, 98), 98, offset=50), page(cars("WHOLE", 101, 109))
)


def test_a_search_needs_99_percent_of_its_first_total_in_distinct_cars(tables):
    assert [looked(tables, dealer) for dealer in ("FULLX", "SHORT", "WHOLE")] == [[1], [], [2]]


feeds.pages(
    3, page([*cars("MIXED", 1, 5), *cars("MIXED", 6, 6, cartypeText="U"), car("BAD", "MIXED"), car(None, "MIXED")])
)
feeds.pages(3, page(cars("TWINA", 11, 15) + cars("TWINB", 15, 20)))


def test_used_and_quarantined_cars_and_a_vin_at_two_dealers_all_count(tables):
    assert [looked(tables, dealer) for dealer in ("MIXED", "TWINA", "TWINB")] == [[3], [3], [3]]


feeds.pages(3, page(cars("DOUBL", 21, 23) + cars("DOUBL", 23, 23)))
feeds.pages(2, page(cars("ECHOX", 21, 23), 6), page(cars("ECHOX", 21, 23), 6, offset=3))


def test_a_car_listed_twice_is_two_results_but_a_repeated_page_adds_none(tables):
    assert tables.values("ops.looks", "verdict sightings", dealer_id="DOUBL", snapshot_date=3) == [("looked", 3)]
    assert looked(tables, "ECHOX") == []


feeds.portal(1, "SISTR", *(order(f"S{n}", vin(n)) for n in span(31, 36)))
for dealer in ("SISTR", "OLDER"):
    feeds.portal(2, dealer, *(order(f"S{n}", vin(n)) for n in span(31, 35)))


def test_a_car_counts_at_every_dealer_that_lists_it(tables):
    assert tables.values("ops.looks", "snapshot_date sightings is_look", dealer_id="SISTR") == [
        (1, 6, True),
        (2, 5, True),
    ]


feeds.pages(4, page(cars("NOTOP", 1, 5), offset=5))
feeds.pages(5, page(cars("FIRST", 1, 5)), {"errors": ["timeout"]}, page(cars("AFTER", 6, 10), offset=5))
feeds.pages(6, page(cars("FILES", 6, 10), 10, offset=5), file_name="b.jsonl")
feeds.pages(6, page(cars("FILES", 1, 5), 10), file_name="a.jsonl")
feeds.pages(7, page(cars("AGAIN", 1, 2), 5), page(cars("AGAIN", 1, 5)))


def test_a_search_starts_at_offset_0_and_ends_at_a_failed_answer(tables):
    assert [looked(tables, dealer) for dealer in ("NOTOP", "FIRST", "AFTER")] == [[], [5], []]


def test_a_search_runs_on_through_files_in_the_order_of_their_names(tables):
    assert looked(tables, "FILES") == [6]


def test_one_incomplete_search_spoils_the_dealers_day(tables):
    assert looked(tables, "AGAIN") == []


feeds.pages(8, page([]))
feeds.pages(1, page(cars("SMALL", 201, 204)), page(cars("FADED", 211, 220)))
feeds.pages(3, page(cars("FADED", 211, 211)))
feeds.pages(9, page(cars("FINAL", 1, 5)))
feeds.pages(10, page(cars("FINAL", 1, 5), 9), page(cars("SOUND", 6, 10)))


def test_days_with_cars_and_no_incomplete_search_are_looks_at_a_sold_out_dealer_and_at_none(tables):
    assert looked(tables, "SMALL") == looked(tables, None) == [1, 3, 6, 9]
    assert looked(tables, "FADED") == [1]  # its last day was a collapse


def test_the_check_names_the_incomplete_searches_of_the_latest_day_only(tables):
    assert tables.values("incomplete_searches", "snapshot_date dealer_id") == [(10, "FINAL")]
