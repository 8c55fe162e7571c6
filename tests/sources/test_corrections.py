"""A corrected export wins whole, under the names of the files that it corrects, or it is refused."""

import json

import pytest

from audi.config.settings import Settings
from audi.errors import AudiError
from audi.sources.exports import import_exports
from sources.landed import contents, read, stamps

DAY, MORNING = "2026-09-13", "2026-09-13T08:00:00Z"
ORDERS = f"accessaudi_inventory/{DAY}/inventory_07B04.jsonl.gz"


def cars(numbers, msrp, fetch_date=MORNING):
    return [{"fetch_date": fetch_date, "raw_blob": {"commNum": f"AB{n:02}", "msrp": msrp}} for n in numbers]


def product(code, name):
    return {"fetch_date": DAY, "model_code": code, "model_year": "2027", "model_name": name, "options_blob": []}


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture
def run(tmp_path, landing):
    def run(rows, table="inventory_07B04", **choice):
        return import_exports(Settings(landing=landing), write(tmp_path / f"{table}.json", rows), **choice)

    return run


@pytest.mark.parametrize("msrp", [40_000, 60_000])
@pytest.mark.parametrize("fetch_date", ["2026-09-13T08:00:41Z", MORNING], ids=["as exported", "with no seconds"])
def test_other_prices_replace_every_row(run, landing, msrp, fetch_date):
    run(cars(range(20), 50_000, "2026-09-13T08:00:41Z"))
    report = run(cars(range(20), msrp, fetch_date))
    assert read(landing / ORDERS) == cars(range(20), msrp, fetch_date)
    assert report.summary() == ["accessaudi_inventory: 1 landed, 0 already there, 0 failed; landed rows replaced: 20"]
    assert report.warnings == []


def test_a_correction_leaves_the_days_other_collection(run, landing):
    evening = cars([1], 51_000, "2026-09-13T20:00:00Z")
    run(cars([1], 50_000) + evening)
    run(cars([1], 60_000))
    assert read(landing / ORDERS) == cars([1], 60_000) + evening


def test_a_vin_ties_a_row_to_the_one_whose_order_number_it_corrects(run, landing):
    wrong, right = ({"fetch_date": DAY, "raw_blob": {"commNum": n, "vin": "WA1AAAGU5V2000001"}} for n in ("A1", "B2"))
    run([wrong])
    run([right])
    assert read(landing / ORDERS) == [right]


@pytest.mark.parametrize(
    ("correction", "message", "merged"),
    [
        (cars([1], 60_000), "change 1, add 0 and lack 1", cars([1], 60_000) + cars([2], 50_000)),
        (cars([1, 2], 60_000, DAY), "AB01 comes with no time of day", cars([1, 2], 60_000, DAY) + cars([1, 2], 50_000)),
    ],
)
def test_an_unclear_correction_is_refused_until_a_flag_chooses(
    command, run, tmp_path, landing, correction, message, merged
):
    run(cars([1, 2], 50_000))
    before = stamps(landing)
    with pytest.raises(AudiError, match=f"{DAY}/inventory_07B04: .*{message}.*--replace.*--merge"):
        run(cars([9], 50_000, "2026-09-12") + correction)
    assert stamps(landing) == before
    export = write(tmp_path / "inventory_07B04.json", correction)
    for flag, expected in (("--merge", merged), ("--replace", correction)):
        assert command("import", export, "--landing", landing, flag).exit_code == 0
        assert read(landing / ORDERS) == expected


def test_a_row_that_cannot_be_read_corrects_nothing_and_is_counted(run, landing):
    broken = {"fetch_date": MORNING, "raw_blob": '{"commNum": "AB02", '}
    run(cars([1, 2], 50_000))
    with pytest.raises(AudiError, match=r"lack 1 \(unreadable new rows: 1\)"):
        run([*cars([1], 60_000), broken])
    (warning,) = run([broken]).warnings
    assert warning.endswith("with no readable vehicle or product: 1")
    assert read(landing / ORDERS) == [broken, *cars([1, 2], 50_000)]


def test_exports_that_only_overlap_add_up_with_a_warning(run, landing):
    run(cars([1, 2], 50_000))
    (warning,) = run(cars([2, 3], 50_000)).warnings
    assert "change 0, add 1 and lack 1" in warning
    assert read(landing / ORDERS) == cars([1, 2, 3], 50_000)


@pytest.mark.parametrize("replace", [None, True, False])
def test_an_export_beside_its_correction_is_refused(tmp_path, landing, replace):
    write(tmp_path / "exports/inventory_07B04.json", cars([1], 50_000))
    write(tmp_path / "exports/inventory_07B04 (1).json", cars([1], 60_000))
    with pytest.raises(AudiError, match=r"\(1\).json and .*07B04.json disagree on order AB01"):
        import_exports(Settings(landing=landing), tmp_path / "exports", replace=replace)
    assert not landing.exists()


def test_an_unreadable_landed_file_is_overwritten_only_on_request(run, landing):
    run(cars([1, 2], 50_000))
    (landing / ORDERS).write_bytes((landing / ORDERS).read_bytes()[:-9])
    with pytest.raises(AudiError, match=r"inventory_07B04.jsonl.gz: broken gzip.*--replace"):
        run(cars([1], 60_000))
    run(cars([1], 60_000), replace=True)
    assert read(landing / ORDERS) == cars([1], 60_000)


@pytest.mark.parametrize("stem", ["inventory_07b04", "inventory_USA07B04"])
@pytest.mark.parametrize(("before", "after"), [(".jsonl", ".jsonl"), (".json", ".jsonl.gz")])
def test_a_correction_keeps_the_stem_of_the_landed_file(run, landing, stem, before, after):
    folder = write((landing / ORDERS).with_name(stem + before), cars([1], 50_000)).parent
    run(cars([1, 2], 60_000))
    assert {path.name: read(path) for path in folder.iterdir()} == {stem + after: cars([1, 2], 60_000)}


def test_each_file_of_a_snapshot_gets_its_own_corrections_and_none_is_emptied(run, landing):
    folder = landing / "accessaudi_product_models" / DAY
    write(folder / "a.jsonl", [product("GU", "wrong"), product("8Y", "wrong")])
    write(folder / "b.jsonl", [product("4M", "wrong"), product("GU", "wrong")])
    a3, q5, q7 = product("8Y", "A3"), product("GU", "Q5"), product("4M", "Q7")
    run([a3, q5, q7], "product_models")
    assert {name: read(folder / name) for name in contents(folder)} == {"a.jsonl": [a3, q5], "b.jsonl": [q7, q5]}

    before = stamps(landing)
    with pytest.raises(AudiError, match=r"b.jsonl would be left with no rows.*audi withdraw"):
        run([a3 | {"fetch_date": "2026-09-12"}, a3], "product_models", replace=True)
    assert stamps(landing) == before
