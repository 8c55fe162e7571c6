"""Each check against history, on rows stated here. A series is a list of values that ends on day 30."""

from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audi.alerts.breaks import lasting_break
from audi.alerts.recent import ONEGRAPH, Recent
from audi.alerts.surveying import HISTORY_CHECKS
from audi.config.settings import Settings
from payloads import day

LAST = 30
NAMES = {
    "dealers": [{"dealer_id": "D0", "name": "Audi Zero"}],
    "lines": [{"model_code": "GUBAAY", "line_name": "Q5"}],
    "models": [{"model_id": "f00d", "model_year": 2026, "model_code": "GUBAAY", "model_label": "2026 Q5, Prestige"}],
}
LINE = {"sales_model_year": 2026, "model_code": "GUBAAY"}


def dated(values):
    """None is a day with no row."""
    return [(day(n), value) for n, value in enumerate(values, LAST + 1 - len(values)) if value is not None]


def found(check, *, landed=(), settings=None, **rows):
    recent = Recent(day(LAST), Settings(**settings or {}), defaultdict(list, NAMES | rows), frozenset(landed))
    return HISTORY_CHECKS[check](recent)


def severities(check, **stated):
    return [finding.severity for finding in found(check, **stated)]


def feed_days(statuses, feed=ONEGRAPH):
    whole = {"feed": feed, "records": 100, "rejected": 0, "cars": 100}
    return [whole | {"snapshot_date": when, "statuses": count} for when, count in dated(statuses)]


def looks(*dealers, source="onegraph"):
    """A negative count is that of a search that fell short."""
    rows = [
        {"source": source, "dealer_id": f"D{number}", "snapshot_date": when, "sightings": abs(count)}
        | {"is_look": count > 0, "verdict": "looked" if count > 0 else "incomplete search"}
        for number, counts in enumerate(dealers)
        for when, count in dated(counts)
    ]
    return {"looks": rows, "feed_days": feed_days([100] * len(dealers[0]))}


def history(figure, values, **key):
    steady = {"on_lot": 40, "in_transit": 0, "sales": 1.0, "mean_advertised_price": 60_000}
    return [steady | key | {"history_date": when, figure: value} for when, value in dated(values)]


def halves(usual, now):
    return now <= usual / 2


@given(st.lists(st.integers(90, 110), min_size=1, max_size=20), st.lists(st.integers(0, 40), min_size=1, max_size=15))
def test_a_fall_is_dated_to_its_day_for_as_long_as_it_lasts(before, after):
    assert lasting_break(dict(dated(before + after)), halves).day == day(LAST + 1 - len(after))
    assert lasting_break(dict(dated([*before, *after, 100])), halves) is None


def test_neither_a_drift_nor_the_end_of_a_spike_is_a_break():
    assert lasting_break(dict(dated([100, 70, 50, 35, 25, 17])), halves) is None
    assert lasting_break(dict(dated([100, 100, 100, 300, 100])), halves) is None


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([50, 50, 50, 50], []),
        ([50, 50, 50, None], ["warning"]),
        ([50, 50, None, None], ["page"]),
        ([50, 50, 0, 0], ["page"]),
        ([50, None, None, 50], []),
        ([50, 50, -30, -30], ["note"]),
        ([50, -30, -30, -30], ["page"]),
        ([3, 3, None, None], []),
    ],
    ids=str,
)
def test_a_dealer_pages_on_its_second_day_without_cars_on_onegraph(counts, expected):
    assert severities("dark_dealers", **looks(counts)) == expected


def test_a_portal_dealer_may_skip_days_and_pages_only_if_no_feed_shows_it():
    def portal(skipped):
        return looks([50] * (9 - skipped) + [None] * skipped, [50] * 9, source="accessaudi")["looks"]

    assert found("dark_dealers", looks=portal(3)) == []
    [page] = found("dark_dealers", looks=portal(4))
    assert (page.severity, page.subject) == ("page", "accessaudi D0 Audi Zero")
    onegraph = looks([50] * 9)
    assert severities("dark_dealers", **onegraph | {"looks": onegraph["looks"] + portal(4)}) == ["note"]


@pytest.mark.parametrize(
    ("latest", "cause"),
    [
        ([200, 150, 100, 80, 60, 40], None),
        ([None, -70, 100, 80, 60, 40], None),  # two searches that failed
        ([120, 119, 100, 80, 60, 40], "capped: 2 dealers stop at about 120 cars"),
        ([140, 105, 70, 56, 42, 28], "cut short or capped at 6 of 6 dealers"),
        ([None] * 6, "cut short or capped at 6 of 6 dealers"),
    ],
    ids=str,
)
def test_a_day_is_short_when_many_dealers_are_or_the_largest_stop_at_one_count(latest, cause):
    usual = [200, 150, 100, 80, 60, 40]
    pages = found("short_days", **looks(*([count] * 5 + [now] for count, now in zip(usual, latest, strict=True))))
    assert [page.detail.partition(";")[0] for page in pages] == ([cause] if cause else [])


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        ("xxxxxxxx", []),
        ("xxxxxxx.", ["page"]),
        ("xxxxxx.x", ["page"]),
        ("xxxxx.xx", ["warning"]),
        ("xx.xxxxxxx", []),
        ("x.x.x.x.", []),  # it never was daily
        ("xxxx....", []),  # stale_feeds has it
    ],
)
def test_a_day_is_missing_from_a_feed_that_lands_daily(days, expected):
    landed = [when for when, mark in dated(days) if mark == "x"]
    assert severities("missing_days", landed=landed, latest_days=feed_days([100])) == expected


def test_a_feed_is_stale_when_its_last_readable_day_is_too_long_ago():
    latest = feed_days([1, None, None, None], "recent") + feed_days([1, None, None, None, None], "old")
    latest += [row | {"rejected": 100} for row in feed_days([1], "unreadable")]
    assert [finding.item for finding in found("stale_feeds", latest_days=latest)] == ["old", "unreadable"]
    assert len(found("stale_feeds", latest_days=latest, settings={"stale_after_days": 4})) == 1


@pytest.mark.parametrize(("records", "expected"), [([12] * 4, []), ([1, 2, 1, 4], []), ([1, None, 1, 12], ["page"])])
def test_a_trickle_of_unreadable_values_is_no_surge(records, expected):
    field = {"feed": ONEGRAPH, "field": "msrp", "first_file": "a.json"}
    dropped = [field | {"snapshot_date": when, "records": count} for when, count in dated(records)]
    assert severities("unreadable_surges", dropped=dropped, feed_days=feed_days([100] * 4)) == expected


def test_the_share_without_a_status_is_reported_and_pages_when_it_jumps():
    [steady] = found("cars_without_status", feed_days=feed_days([60, 60]))
    assert (steady.severity, steady.detail[:44]) == ("warning", "40% of its cars (40 of 100) have no status; ")
    explained = {"no_status_means": "Dealer Stock"}
    assert severities("cars_without_status", feed_days=feed_days([60, 60]), settings=explained) == ["note"]
    assert severities("cars_without_status", feed_days=feed_days([100, 60]), settings=explained) == ["page"]
    assert found("cars_without_status", feed_days=feed_days([60, 100])) == []


def line_counts(counts):
    other = [LINE | {"model_code": "OTHER", "snapshot_date": when, "sightings": 9} for when, _ in dated([9] * 5)]
    return other + [LINE | {"snapshot_date": when, "sightings": count} for when, count in dated(counts)]


def test_a_model_that_vanishes_is_named_once_though_too_small_for_a_mass_exit():
    gone = {"line_counts": line_counts([9, 9, None, None, None])}
    assert list(map(str, found("vanished_models", **gone))) == [
        "vanished_models: 2026 Q5 (GUBAAY): OneGraph lists 0, against 9 before 2026-03-28"
    ]
    assert found("stock_jumps", **gone, model_history=history("on_lot", [40, 40, None], model_id="f00d")) == []
    assert found("vanished_models", line_counts=line_counts([9, 7, 4, 2, None])) == []


def test_a_mass_exit_pages_only_if_it_takes_most_of_a_line():
    group = {"source": "onegraph", "missed_date": day(29), "listed": 50}
    of_dealer = group | dict.fromkeys(LINE) | {"dealer_id": "D0", "vehicles": 20}
    exits = [of_dealer, group | LINE | {"dealer_id": None, "vehicles": 30}]
    told = [(finding.subject, finding.severity) for finding in found("mass_exits", exits=exits)]
    assert told == [("onegraph D0 Audi Zero", "warning"), ("onegraph 2026 Q5 (GUBAAY)", "page")]


@pytest.mark.parametrize(
    ("check", "figure", "values", "expected"),
    [
        ("stock_jumps", "on_lot", [40, 41, 30], None),
        ("stock_jumps", "on_lot", [8, 8, 3], None),
        ("stock_jumps", "on_lot", [40, 41, 18], "warning"),
        ("stock_jumps", "on_lot", [40, 41, 90], "warning"),
        ("stock_jumps", "on_lot", [40, 41, None], "page"),
        ("price_jumps", "mean_advertised_price", [60_000, 60_000, 55_000], None),
        ("price_jumps", "mean_advertised_price", [0, 0, 55_000], None),
        ("price_jumps", "mean_advertised_price", [60_000, 60_000, 30_000], "page"),
        ("price_jumps", "mean_advertised_price", [60_000, 60_000, 0], "page"),
        ("unusual_sales", "sales", [1] * 21 + [2] * 7 + [0] * 2, None),
        ("unusual_sales", "sales", [1] * 21 + [4] * 7 + [0] * 2, "warning"),
        ("unusual_sales", "sales", [2] * 21 + [0] * 9, "warning"),
        ("unusual_sales", "sales", [2] * 5 + [0] * 9, None),
    ],
    ids=str,
)
def test_models_and_dealers_are_held_against_their_own_history_by_name(check, figure, values, expected):
    rows = {"model_history": history(figure, values, model_id="f00d")}
    rows |= {"dealer_history": history(figure, values, dealer_id="D0")}
    told = [(finding.subject, finding.severity) for finding in found(check, **rows)]
    assert told == ([("2026 Q5, Prestige (GUBAAY)", expected), ("D0 Audi Zero", expected)] if expected else [])
