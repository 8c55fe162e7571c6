import csv
import gzip
import io
import json
from datetime import UTC, date, datetime

import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from audi.config.settings import Settings
from audi.errors import AudiError
from audi.sources.exports import import_exports
from audi.sources.portal import landed_row
from sources.landed import contents, read, stamps

ROWS = [
    {"fetch_date": "2026-09-13T08:00:00Z", "raw_blob": {"commNum": "AB1", "label": 'Crème, 20"; wheels'}},
    {"fetch_date": "2026-09-14T23:30:00Z", "raw_blob": {"commNum": "AB2", "label": None}},
]
LANDED = {f"accessaudi_inventory/{row['fetch_date'][:10]}/inventory_07B04.jsonl.gz": [row] for row in ROWS}


def as_json(rows=ROWS):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def as_csv(header=("fetch_date", "raw_blob"), delimiter=",", dates="%Y-%m-%d %H:%M:%S UTC", indent=None):
    text = io.StringIO()
    rows = [
        (datetime.fromisoformat(row["fetch_date"]).strftime(dates), json.dumps(row["raw_blob"], indent=indent))
        for row in ROWS
    ]
    csv.writer(text, delimiter=delimiter).writerows([header, *rows])
    return text.getvalue().encode()


def as_parquet(blob=json.dumps):
    file = io.BytesIO()
    rows = [{"fetch_date": datetime.fromisoformat(r["fetch_date"]), "raw_blob": blob(r["raw_blob"])} for r in ROWS]
    parquet.write_table(pyarrow.Table.from_pylist(rows), file)
    return file.getvalue()


@pytest.fixture
def run(tmp_path, landing):
    def run(files, **settings):
        exports = tmp_path / f"exports{len(list(tmp_path.iterdir()))}"
        for name, content in files.items():
            (exports / name).parent.mkdir(parents=True, exist_ok=True)
            (exports / name).write_bytes(content)
        return import_exports(Settings(landing=landing, **settings), exports)

    return run


EXPORTS = {
    "inventory_07B04.json": as_json(),
    "inventory_07B04-000000000000.json.gz": gzip.compress(as_json()),
    "inventory_07B04000000000001.jsonl": b"\xef\xbb\xbf\r\n" + as_json().replace(b"\n", b"\r\n\r\n"),
    "inventory_07B04 (1).json": json.dumps(ROWS, indent=2).encode(),
    "accessaudi.inventory_07B04.csv": as_csv(),
    "inventory_07B04/2026/bquxjob.csv.gz": gzip.compress(as_csv(indent=2)),
    "Inventory_07b04.CSV": b"\xef\xbb\xbfOrders\r\n;\r\n" + as_csv(("Fetch Date", "RAW_BLOB "), ";") + b";\r\n",
    "inventory_07B04.tsv": as_csv(delimiter="\t", dates="%m/%d/%Y %I:%M %p"),
    "inventory_07B04.csv": as_csv(dates="%d.%m.%Y %H:%M"),
    "inventory_07B04.parquet": as_parquet(),
    "inventory_07B04/000000000000.parquet.gz": gzip.compress(as_parquet(blob=dict)),
}


@pytest.mark.parametrize("names", [*([name] for name in EXPORTS), list(EXPORTS)], ids=lambda names: names[-1])
def test_every_form_lands_the_same_rows_and_a_second_import_changes_nothing(run, landing, names):
    run({name: EXPORTS[name] for name in names})
    assert {name: read(landing / name) for name in contents(landing)} == LANDED
    before = stamps(landing)
    assert run({"inventory_07B04.csv": as_csv()}).feeds["accessaudi_inventory"].kept == 2
    assert stamps(landing) == before


def test_a_partial_export_adds_to_the_landed_file_whoever_wrote_it(run, landing):
    path = landing / "accessaudi_inventory" / "2026-09-13" / "inventory_07B04.jsonl"
    path.parent.mkdir(parents=True)
    path.write_bytes(as_json([{"raw_blob": json.dumps(ROWS[0]["raw_blob"]), "fetch_date": "2026-09-13 08:00:00 UTC"}]))
    assert run({"inventory_07B04.json": as_json(ROWS[:1])}).feeds["accessaudi_inventory"].landed == []
    later = ROWS[1] | {"fetch_date": "2026-09-13T20:00:00Z"}
    run({"inventory_07B04.json": as_json([later])})
    assert list(stamps(landing)) == [path]
    assert read(path) == [ROWS[0], later]


def test_the_command_files_products_and_names_what_it_skips(command, tmp_path, landing):
    exports = tmp_path / "exports"
    exports.mkdir()
    product = "fetch_date,model_code,model_year,model_name,options_blob\n2026-09-13,GUBAAY,2027,Q5,[]\n"
    (exports / "product_models.csv").write_text(product)
    for name in ("inventory_07B04_backup.json", "orders.json", "inventory_07B04.avro", "_SUCCESS"):
        (exports / name).write_bytes(as_json())
    result = command("import", exports, "--landing", landing)
    assert result.stdout == "accessaudi_product_models: 1 landed, 0 already there, 0 failed\n"
    assert result.stderr.count("warning: skipped") == 3
    assert list(contents(landing)) == ["accessaudi_product_models/2026-09-13/product_models.jsonl.gz"]


@pytest.mark.parametrize("word", ["final", "final2", "v2", "copy1", "2026", "20261001", "01oct", "07B04_final"])
def test_a_name_that_is_no_dealers_invents_none(run, landing, word):
    (warning,) = run({"inventory_07B04.json": as_json(), f"inventory_{word}.json": as_json()}).warnings
    assert f"inventory_{word} names no table" in warning
    assert contents(landing).keys() == LANDED.keys()
    with pytest.raises(AudiError, match=f"inventory_{word} names no table"):
        run({f"inventory_{word}/rows.json": as_json()})


@pytest.mark.parametrize(("stated", "dealer"), [("USA07B04", "07B04"), ("407b04", "07B04"), ("4002", "04002")])
def test_a_dealer_has_one_file_however_it_is_spelled(run, landing, stated, dealer):
    run({f"inventory_{stated}.json": as_json()})
    assert {path.name for path in stamps(landing)} == {f"inventory_{dealer}.jsonl.gz"}


@pytest.mark.parametrize("null", ["model_name", "options_blob"])
def test_a_json_shard_may_omit_a_null_column(run, landing, null):
    full = {
        "fetch_date": "2026-09-13",
        "model_code": "8YS",
        "model_year": "2027",
        "model_name": "S3",
        "options_blob": [],
    }
    sparse = {column: value for column, value in full.items() if column != null} | {"model_code": "FJB"}
    shards = {f"product_models-{n:012}.json": as_json([row]) for n, row in enumerate([full, sparse])}
    assert run(shards).warnings == []
    assert [read(path) for path in stamps(landing)] == [[full, sparse]]
    (warning,) = run({"product_models.json": as_json([sparse])}).warnings
    assert f"product_models.json: no column {null}" in warning


def test_products_whose_key_has_another_name_are_refused(run, landing):
    row = {"fetch_date": "2026-09-13", "code": "8YS", "model_year": 2027, "model_name": "S3", "options_blob": []}
    with pytest.raises(AudiError, match=r"product_models.json: no column model_code; it has code,"):
        run({"product_models.json": as_json([row])})
    assert not landing.exists()


BAD = [
    ("csv", b"fetch_date,raw_blob\n10/1/2026,{}\n", "line 2: fetch_date '10/1/2026' could be more than one day"),
    ("csv", b"fetch_date,raw_blob\nOct 2026,{}\n", "could be more than one day"),
    ("csv", b"fetch_date,raw_blob\n46296,{}\n", "is not a date"),
    ("csv", b"fetch_date,raw_blob\n2026-10-01 08:00 EST,{}\n", "is not a date or a UTC time"),
    ("csv", b"fetch_date,raw_blob\n2999-01-01,{}\n", "in the future"),
    ("csv", b"fetch_date,raw_blob\n,{}\n", "fetch_date is empty"),
    ("csv", b"fetch_date,raw_blob\n2026-10-01,[1,2]\n", "more cells than the header"),
    ("csv", b'fetch_date,raw_blob\n2026-10-01,"{', "broken quoting"),
    ("csv", b"fetch_date,raw_blob\n2026-10-01," + b"{" * 32767, "a spreadsheet cut a cell"),
    ("csv", b"fetch_date,blob\n2026-10-01,{}\n", "no column raw_blob"),
    ("csv", b"2026-10-01,{}\n", "no header"),
    ("csv", as_csv().decode().encode("utf-16"), "not UTF-8"),
    ("json", as_json()[:-9], "line 2: not a whole JSON object"),
    ("json", b'{"fetch_date": "2026-10-01", "blob": {}}', "no column raw_blob"),
    ("json", b" " * 2**20 + b"{}", "larger than max_file_megabytes"),
    ("json.gz", gzip.compress(as_json())[:-9], "cannot be read"),
    ("json", gzip.compress(as_json()), "it is gzipped; rename it to inventory_22A18.json.gz"),
    ("csv.gz", gzip.compress(gzip.compress(as_csv())), "gzipped twice"),
    ("parquet", as_json(), "cannot be read"),
]


@pytest.mark.parametrize(("suffix", "content", "message"), BAD, ids=[message for *_, message in BAD])
def test_a_bad_file_is_named_with_its_cause_and_nothing_lands(run, landing, suffix, content, message):
    with pytest.raises(AudiError, match=f"inventory_22A18.{suffix}: .*{message}"):
        run({"inventory_07B04.json": as_json(), f"inventory_22A18.{suffix}": content}, max_file_megabytes=1)
    assert not landing.exists()


def test_a_snapshot_that_the_pipeline_would_refuse_is_not_landed(run, landing):
    big = [{"fetch_date": "2026-09-12", "raw_blob": {"note": letter * 600_000}} for letter in "ab"]
    report = run({"inventory_07B04.json": as_json(big + ROWS)}, max_file_megabytes=1)
    assert list(report.feeds["accessaudi_inventory"].failures) == ["2026-09-12/inventory_07B04"]
    assert contents(landing).keys() == LANDED.keys()


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    st.datetimes(datetime(2000, 1, 1), datetime(2030, 1, 1), timezones=st.timezones()).filter(
        lambda moment: moment.utcoffset().seconds % 60 == 0
    ),
    st.dictionaries(st.text(), st.none() | st.integers(-(2**53), 2**53) | st.text()),
)
def test_a_row_is_filed_under_its_utc_day_and_its_line_is_stable(moment, blob):
    feed = Settings().feeds["accessaudi_inventory"]
    day, line = landed_row({"fetch_date": moment, "raw_blob": json.dumps(blob)}, feed)
    assert day == date(*moment.astimezone(UTC).timetuple()[:3])
    assert json.loads(line)["raw_blob"] == blob
    assert landed_row(json.loads(line), feed) == (day, line)
