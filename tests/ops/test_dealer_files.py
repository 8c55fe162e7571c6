"""What the names of OneGraph's files say of who was looked at. Three small dealers list a car on day 1 only."""

import pytest

from payloads import STOCK, Feeds, car, page, span, vin

SMALL = {"01A01": 1, "01A02": 2, "00123": 3}

feeds = Feeds()


def dealer_file(days, name, *cars):
    feeds.pages(days, page(list(cars)), file_name=name)


for dealer, serial in SMALL.items():
    dealer_file(1, f"dealer_{dealer}.jsonl", car(vin(serial), dealer, STOCK))
dealer_file(span(1, 5), "dealer_09Z09.jsonl", car(vin(9), "09Z09", STOCK))

dealer_file(2, "Dealer_usa01a01.jsonl.gz")
dealer_file(3, "dealer_123.json")
dealer_file(4, "dealer_01A02.jsonl")
feeds.pages(4, {"errors": ["timeout"]}, file_name="dealer_01A01.jsonl")
dealer_file(5, "extra.jsonl", car(vin(8), "08Z08", STOCK))
dealer_file(6, "dealer_01A02.jsonl")
dealer_file(7, "dealer_stock.jsonl", car(vin(9), "09Z09", STOCK))


@pytest.fixture(scope="module")
def tables(spark):
    return feeds.tables(spark)


def verdicts(tables, day):
    return dict(tables.values("ops.looks", "dealer_id verdict", snapshot_date=day))


def test_a_sweep_reaches_only_the_dealers_that_have_a_file_however_it_spells_the_id(tables):
    swept, no_file = "empty in a complete sweep", "no file of its own"
    assert [verdicts(tables, 2)[dealer] for dealer in SMALL] == [swept, no_file, no_file]
    assert [verdicts(tables, 3)[dealer] for dealer in SMALL] == [no_file, no_file, swept]


def test_cars_in_another_file_do_not_make_a_look(tables):
    assert tables.one("ops.looks", "verdict is_look", dealer_id="08Z08", snapshot_date=5) == (
        "no file of its own",
        False,
    )


def test_a_day_with_a_failed_search_or_with_no_car_is_no_sweep(tables):
    assert verdicts(tables, 4) == {None: "incomplete search", "09Z09": "looked"}
    assert verdicts(tables, 6) == {}


def test_a_sale_waits_for_the_dealers_file_or_for_a_day_whose_files_name_no_dealer(tables):
    found = [tables.one("consolidated.inventory", "latest_sold_date", vin=vin(serial)) for serial in SMALL.values()]
    assert found == [2, 7, 3]
