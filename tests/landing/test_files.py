import gzip
import json
import shutil
import tracemalloc
from collections import Counter
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audi.errors import AudiError
from audi.landing.listing import landed_days
from audi.landing.reading import MAX_DOCUMENT_MEGABYTES, documents

TWO_LINES = b'{"a": 1}\n{"b": "\xc3\xa9"}\n'


def land(folder, *paths):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text("{}")
    return folder


def read(folder, name, content):
    (folder / name).write_bytes(content)
    return list(documents(folder / name, max_megabytes=1))


def test_the_files_of_a_day_are_listed_by_name(tmp_path, caplog):
    names = ["b.jsonl", "a.json.gz", "c.JSON", ".a.json", "_SUCCESS", "_a.jsonl"]
    [landed] = landed_days(land(tmp_path, *(f"pss_dealers/2026-03-01/{name}" for name in names), "_tmp/x/y.json"))
    assert (landed.feed, landed.day) == ("pss_dealers", date(2026, 3, 1))
    assert (landed.files, landed.skipped, caplog.text) == (("a.json.gz", "b.jsonl", "c.JSON"), (), "")


def test_only_a_dealers_own_table_is_portal_inventory(tmp_path):
    names = ["inventory_22C10.jsonl", "inventory_22C10_old.jsonl", "inventory_22C10 (1).jsonl", "orders.jsonl"]
    [landed] = landed_days(land(tmp_path, *(f"accessaudi_inventory/2026-03-01/{name}" for name in names)))
    assert (landed.files, set(landed.skipped)) == (("inventory_22C10.jsonl",), set(names[1:]))


@pytest.mark.parametrize(
    ("stray", "warning"),
    [
        ("dealers/2026-03-02/a.json", "dealers is not a feed's folder"),
        ("pss_dealers/20260302/a.json", "20260302 is not a folder named YYYY-MM-DD"),
        ("pss_dealers/2026-02-30/a.json", "2026-02-30 is not a folder named YYYY-MM-DD"),
        ("pss_dealers/2026-03-02/a.csv", "a.csv is not a JSON file"),
    ],
)
def test_what_is_out_of_place_is_skipped_with_a_warning(tmp_path, caplog, stray, warning):
    found = landed_days(land(tmp_path, "pss_dealers/2026-03-01/a.json", stray))
    assert [landed.day for landed in found] == [date(2026, 3, 1)]
    assert warning in caplog.text


def test_a_missing_landing_folder_is_refused_and_an_empty_one_has_no_days(tmp_path):
    with pytest.raises(AudiError, match="absent: the landing folder does not exist"):
        landed_days(tmp_path / "absent")
    assert landed_days(land(tmp_path, "pss_dealers/2026-03-01/_SUCCESS")) == []


def test_a_fingerprint_survives_a_copy_but_not_an_edit_or_a_new_name(tmp_path):
    [original] = landed_days(land(tmp_path / "first", "pss_dealers/2026-03-01/a.json"))
    [copy] = landed_days(shutil.copytree(tmp_path / "first", tmp_path / "second"))
    assert copy.fingerprint() == original.fingerprint()
    (copy.folder / "a.json").rename(copy.folder / "b.json")
    assert landed_days(tmp_path / "second")[0].fingerprint() != original.fingerprint()
    before = original.fingerprint()
    (original.folder / "a.json").write_text("[]")
    assert original.fingerprint() != before


@pytest.mark.parametrize(
    ("name", "content", "line_numbers"),
    [
        ("a.jsonl", TWO_LINES, [1, 2]),
        ("a.jsonl", TWO_LINES.strip(), [1, 2]),
        ("a.jsonl", b"\xef\xbb\xbf" + TWO_LINES, [1, 2]),
        ("a.jsonl", b"\r\n" + TWO_LINES.replace(b"\n", b"\r\n \r\n"), [2, 4]),
        ("a.jsonl.gz", gzip.compress(b"\xef\xbb\xbf" + TWO_LINES, mtime=0), [1, 2]),
    ],
    ids=["plain", "no last newline", "byte-order mark", "CRLF and blank lines", "gzip"],
)
def test_lines_read_the_same_however_they_were_saved(tmp_path, name, content, line_numbers):
    first, second = line_numbers
    assert read(tmp_path, name, content) == [(first, None, b'{"a": 1}'), (second, None, '{"b": "é"}'.encode())]


def test_a_json_file_is_one_document_however_many_lines_it_has(tmp_path):
    assert read(tmp_path, "a.json", b'{\r\n "a": 1\r\n}\r\n') == [(1, None, b'{\r\n "a": 1\r\n}')]


def test_a_bad_line_keeps_its_text(tmp_path):
    assert read(tmp_path, "a.jsonl", b"{}\n<html>502\n") == [(1, None, b"{}"), (2, None, b"<html>502")]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("plain.jsonl.gz", TWO_LINES, "broken gzip"),
        ("cut.jsonl.gz", gzip.compress(TWO_LINES)[:-9], "broken gzip"),
        ("garbled.jsonl.gz", gzip.compress(TWO_LINES)[:10] + b"\xff" * 20, "broken gzip"),
        ("latin.json", '{"b": "é"}'.encode("latin-1"), "not UTF-8"),
        ("wide.json", "{}".encode("utf-16"), "not UTF-8"),
        ("empty.json", b" \n", "the file is empty"),
        ("empty.jsonl", b"", "the file is empty"),
        ("empty.jsonl.gz", gzip.compress(b"\xef\xbb\xbf\r\n"), "the file is empty"),
        ("large.json", b"{}".ljust(2**20 + 1), "more than the limit of 1 MB (max_file_megabytes)"),
        ("large.jsonl.gz", gzip.compress(b"{}\n" * 2**20), "more than the limit of 1 MB (max_file_megabytes)"),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value else "",
)
def test_an_unreadable_file_is_one_reject_with_its_reason(tmp_path, name, content, reason):
    [(number, problem, text)] = read(tmp_path, name, content)
    assert (number, text) == (1, None)
    assert reason in problem


def test_a_file_of_exactly_the_size_limit_is_read(tmp_path):
    assert read(tmp_path, "a.json", b"{}".ljust(2**20)) == [(1, None, b"{}")]


VALUES = st.recursive(st.none() | st.integers() | st.text(), st.lists, max_leaves=5)


@given(st.lists(st.dictionaries(st.text(), VALUES, max_size=3), min_size=1, max_size=4), st.booleans())
def test_any_objects_written_as_lines_come_back(tmp_path_factory, objects, is_ascii):
    text = "\n".join(json.dumps(value, ensure_ascii=is_ascii) for value in objects)
    found = read(tmp_path_factory.getbasetemp(), "any.jsonl", text.encode())
    assert [(problem, json.loads(line)) for _, problem, line in found] == [(None, value) for value in objects]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_one_document_that_a_worker_could_not_parse_refuses_its_file(tmp_path, name):
    (tmp_path / name).write_bytes(b"{}\n[" + b"1," * ((MAX_DOCUMENT_MEGABYTES + 2) << 19) + b"1]")
    [(_, problem, text)] = documents(tmp_path / name, max_megabytes=256)
    assert (problem, text) == ("it holds a JSON document of over 16 MB; land one page or row to a line", None)


def test_a_large_file_is_read_in_little_memory_and_a_fault_at_its_end_still_spoils_it(tmp_path):
    line = '"' + "é" * 2**18 + '"\n'  # so that letters straddle the ends of chunks
    (path := tmp_path / "a.jsonl").write_text(line * 200, encoding="utf-8")
    tracemalloc.start()
    texts = Counter(text for *_, text in documents(path, max_megabytes=1024))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert texts == {line.strip().encode(): 200}
    assert peak < path.stat().st_size / 2

    size = path.stat().st_size
    with path.open("ab") as file:
        file.write(b"\xc3")
    assert list(documents(path, 1024)) == [(1, f"not UTF-8: unexpected end of data at byte {size}", None)]
