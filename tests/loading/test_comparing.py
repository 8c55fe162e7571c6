from hypothesis import given
from hypothesis import strategies as st

from audi.lake.stored_files import File
from audi.landing.file_names import stem
from audi.loading.comparing import Choice, Comparison, Content, Decision

FEED = "onegraph_inventory"
KEYS = {"all": "abcd", "corrected": "abce", "short": "a", "other": "wxyz", "broken": ""}


def file(name, text):
    return File(name, text, 1, "broken gzip" if text == "broken" else None)


def decide(stored, landed, choice=None):
    before, after = ({stem(f.name): Content(frozenset(KEYS[f.digest])) for f in files} for files in (stored, landed))
    return Comparison(FEED, stored, landed, ()).decide(before, after, choice or Choice())


FILES = st.dictionaries(
    st.sampled_from(["dealer_01A01", "dealer_01A02", "pages", "more"]),
    st.tuples(st.sampled_from([".jsonl", ".jsonl.gz"]), st.sampled_from(list(KEYS))),
).map(lambda files: [file(name + suffix, text) for name, (suffix, text) in files.items()])


@given(FILES, FILES, st.sampled_from([Choice(), Choice(add=True)]))
def test_a_stored_file_gives_way_only_to_one_of_its_name_with_most_of_its_records(stored, landed, choice):
    decision = decide(stored, landed, choice)
    taken = {stem(f.name): set(KEYS[f.digest]) for f in landed if f.name in decision.taken}
    for old in stored:
        if old.name in decision.replaced and not old.problem:
            assert 2 * len(taken[stem(old.name)] & set(KEYS[old.digest])) >= len(KEYS[old.digest])


@given(FILES, FILES)
def test_the_same_folder_a_second_time_takes_nothing(stored, landed):
    first = decide(stored, landed)
    held = [f for f in stored if f.name not in first.replaced] + [f for f in landed if f.name in first.taken]
    assert decide(held, landed).taken == []


def test_a_renamed_file_is_the_same_file():
    assert decide([file("pages.jsonl", "all")], [file("more.jsonl.gz", "all")]) == Decision()


def test_the_same_text_under_another_dealers_name_needs_a_choice():
    stored, landed = [file("dealer_01A01.jsonl", "all")], [file("dealer_01A02.jsonl", "all")]
    assert list(decide(stored, landed).refused) == [None]
    assert decide(stored, landed, Choice(replace=True)) == Decision(["dealer_01A02.jsonl"], ["dealer_01A01.jsonl"])
