"""Days left to the lot, worked out on paper. Counts are large, so that the pool and the tail's prior move nothing."""

from hypothesis import given
from hypothesis import strategies as st

from audi.days_to_lot.journey import HORIZON, Journeys, Stays
from audi.domain.statuses import DEALER_STOCK as LOT
from audi.domain.statuses import KNOWN_STATUSES

SEA, PORT = "IN_TRANSIT_FROM_FACTORY", "PORT"


def stays(status, days, vehicles, then=LOT, line="Q5", seen=True):
    return Stays(line, status, seen, days, then, vehicles)


def test_time_already_spent_rules_out_the_quick_stays():
    journeys = Journeys([stays(PORT, 4, 600), stays(PORT, 10, 250), stays(PORT, 30, 150)])
    assert journeys.days_left("Q5", PORT, True, 0) == (4, 4, 30)
    assert journeys.days_left("Q5", PORT, True, 4) == (6, 6, 26)  # 250 of the 400 left go on day 10
    assert journeys.days_left("Q5", PORT, True, 12) == (18, 18, 18)


def test_vehicles_still_on_their_way_count():
    arrived = [stays(PORT, 4, 300), stays(PORT, 10, 100)]
    assert Journeys(arrived).days_left("Q5", PORT, True, 0)[1] == 4
    # With 600 more that passed day 4, only 300 of 1,000 left then.
    assert Journeys([*arrived, stays(PORT, 6, 600, then=None)]).days_left("Q5", PORT, True, 0)[1] == 10


def test_legs_add_up_though_no_vehicle_was_watched_all_the_way():
    journeys = Journeys([stays(SEA, 20, 1000, then=PORT), stays(PORT, 5, 700), stays(PORT, 9, 300)])
    assert journeys.days_left("Q5", SEA, True, 3) == (22, 22, 26)


def test_a_vehicle_that_was_there_when_coverage_began_may_be_anywhere_in_its_stay():
    journeys = Journeys([stays(SEA, 19, 10_000)])
    assert journeys.days_left("Q5", SEA, False, 0) == (2, 10, 18)  # each of 1 to 19 is as likely
    assert journeys.days_left("Q5", SEA, False, 10) == (1, 5, 9)


def test_a_stay_that_began_before_coverage_does_not_pass_for_a_short_one():
    journeys = Journeys([stays(SEA, 20, 1000), stays(SEA, 2, 5000, seen=False)])
    assert journeys.days_left("Q5", SEA, True, 0) == (20, 20, 20)


def test_with_no_whole_stay_the_rate_of_leaving_is_used():
    # 100 left in 1,000 vehicle-days: 0.9^2 = 0.81, 0.9^7 = 0.48 and 0.9^22 = 0.098 remain.
    journeys = Journeys([stays(PORT, 4, 100, seen=False), stays(PORT, 4, 100, then=None, seen=False)])
    assert journeys.days_left("Q5", PORT, False, 4) == (2, 7, 22)


def test_a_line_with_few_stays_follows_the_pool_and_one_with_many_does_not():
    journeys = Journeys([stays(SEA, 20, 5000), stays(SEA, 8, 2, line="S8"), stays(SEA, 8, 200, line="Q3")])
    assert [journeys.days_left(line, SEA, True, 0)[1] for line in ("S8", "Q3", "NEW", "")] == [20, 8, 20, 20]
    assert journeys.observations("S8", SEA) == (2, 5202)


def test_nothing_is_estimated_across_a_leg_that_was_never_seen_to_end():
    journeys = Journeys([stays(SEA, 20, 1000, then=PORT), stays(PORT, 3, 1000, then=None)])
    assert journeys.days_left("Q5", SEA, True, 0) is None
    assert journeys.days_left("Q5", PORT, True, 3) is None


def test_feeds_that_disagree_on_the_first_day_teach_nothing():
    assert Journeys([stays(PORT, 0, 50, seen=False)]).days_left("Q5", PORT, False, 0) is None


statuses = st.sampled_from([status for status in KNOWN_STATUSES if status != LOT])
lines, days = st.sampled_from(["", "Q5", "Q3"]), st.integers(0, 30) | st.integers(0, 2 * HORIZON)
any_stays = st.builds(
    Stays, lines, statuses, st.booleans(), days, st.sampled_from([None, LOT]) | statuses, days.map(lambda n: n + 1)
)


@given(st.lists(any_stays, min_size=1, max_size=25), st.randoms())
def test_any_evidence_gives_an_ordered_future_interval_whatever_its_order(evidence, random):
    case = evidence[0][:4]
    left = Journeys(evidence).days_left(*case)
    assert left is None or 1 <= left[0] <= left[1] <= left[2] <= 2 * HORIZON
    assert Journeys(random.sample(evidence, len(evidence))).days_left(*case) == left
