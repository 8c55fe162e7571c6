import tracemalloc
from hashlib import sha256
from itertools import product
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from audi.synthetic import generation
from audi.synthetic.generation import Cohort, Exclusion, Feature, ModelRules, Offer, Rename, Step, Trace

CODES = ["010", "1E3", "A", "AB", "C", "D", "E", "F"]
code = st.sampled_from(CODES)
sources = st.lists(code, max_size=6)
features = st.builds(
    lambda missing, packaged, said: [
        *(row(c, None, said.get(c)) for c in CODES if c not in missing),
        *(row(c, package, said.get(c)) for c, package in sorted(packaged)),
    ],
    st.sets(code, max_size=3),
    st.sets(st.tuples(code, code), max_size=8),
    st.dictionaries(code, st.booleans(), max_size=3),
)
steps = st.builds(
    Step,
    st.just(2),
    st.frozensets(code, max_size=2),
    st.frozensets(code, max_size=2),
    st.sampled_from([True, True, False]),
)
recipes = st.builds(
    ModelRules,
    cap=st.sampled_from([1, 2, 3, 5, 1000]),
    renames=st.dictionaries(code, code, max_size=3).map(lambda d: tuple(Rename(1, *pair) for pair in d.items())),
    steps=st.lists(steps, max_size=8).map(tuple),
    exclusions=st.lists(st.builds(Exclusion, st.just(3), st.frozensets(code, min_size=2, max_size=3)), max_size=2).map(
        tuple
    ),
)
quick = settings(max_examples=150)


def row(code, package=None, is_available=None):
    return Feature(code, package, is_available, [f"{code}/{package}"])


def cohort(recipe, rows):
    return Cohort("m", recipe, Offer(rows))


def plain(*codes):
    return [row(c) for c in codes]


def add(*codes, optional=True, rule=1):
    return Step(rule, frozenset(), frozenset(codes), optional)


def orderable(codes, rows):
    return {c for c in codes if row(c) in rows or row(c, None, True) in rows}


def brute_force(source, recipe, rows):
    """Every yes or no to every optional step, one at a time: (kept, allowed, excluded)."""
    renames = {rename.old: rename.new for rename in recipe.renames}
    allowed, excluded = set(), set()
    for choices in product(*([True, False] if step.optional else [True] for step in recipe.steps)):
        codes = {renames.get(c, c) for c in source}
        for step, chosen in zip(recipe.steps, choices, strict=True):
            if chosen and all(c in codes for c in step.loses):
                codes = {c for c in codes if c not in step.loses} | set(step.gains)
        codes = orderable(codes, rows)
        clash = any(sum(c in codes for c in exclusion.codes) > 1 for exclusion in recipe.exclusions)
        (excluded if clash else allowed).add("m|" + ",".join(sorted(codes)))
    return sorted(allowed, key=lambda s: sha256(s.encode()).hexdigest())[: recipe.cap], allowed, excluded


@quick
@given(sources, recipes, features, st.sampled_from([1, 3, 512]))
def test_agrees_with_brute_force_whatever_the_block_size(source, recipe, rows, block):
    kept, allowed, excluded = brute_force(source, recipe, rows)
    trace = Trace()
    with patch.object(generation, "BLOCK", block):
        assert list(cohort(recipe, rows).expand(source)) == kept
        assert list(cohort(recipe, rows).expand(source, trace)) == kept
    assert (len(trace.allowed), len(trace.excluded)) == (len(allowed), len(excluded))


@quick
@given(sources, recipes, features)
def test_no_candidate_holds_an_exclusive_pair_or_a_retired_code(source, recipe, rows):
    model = cohort(recipe, rows)
    for codes in model.expand(source).values():
        assert all(len(codes & exclusion.codes) < 2 for exclusion in recipe.exclusions)
        assert codes == orderable(codes, rows)
        assert model.offer.feature_ids(codes) == sorted(f"{code}/None" for code in codes)


@quick
@given(sources, recipes, features)
def test_raising_the_cap_only_adds_candidates(source, recipe, rows):
    roomier = ModelRules(recipe.cap + 3, recipe.renames, recipe.steps, recipe.exclusions)
    assert list(cohort(recipe, rows).expand(source)) == list(cohort(roomier, rows).expand(source))[: recipe.cap]


@quick
@given(sources, recipes, features, st.randoms(use_true_random=False))
def test_input_order_never_matters(source, recipe, rows, random):
    def shuffled(items):
        return tuple(random.sample(items, len(items)))

    other = ModelRules(recipe.cap, shuffled(recipe.renames), recipe.steps, shuffled(recipe.exclusions))
    assert cohort(other, shuffled(rows)).expand(shuffled(source * 2)) == cohort(recipe, rows).expand(source)


@quick
@given(sources, features)
def test_no_rules_means_retirement_only(source, rows):
    assert list(cohort(ModelRules(64), rows).expand(source).values()) == [orderable(source, rows)]


def test_renames_do_not_chain():
    recipe = ModelRules(64, renames=(Rename(1, "A", "B"), Rename(1, "B", "C")))
    assert list(cohort(recipe, plain("A", "B", "C")).expand(["A"])) == ["m|B"]


def test_a_package_brings_its_contents_though_their_own_codes_retire():
    package = Feature("PKG", brings=["PKG/None", "OFF/PKG", "IN/PKG"])
    rows = [package, row("IN", "PKG"), row("OFF", None, False), row("OFF", "PKG", False)]
    model = cohort(ModelRules(64, steps=(add("PKG"),)), rows)
    found = {signature: model.offer.feature_ids(codes) for signature, codes in model.expand(["IN", "OFF"]).items()}
    assert found == {"m|": [], "m|PKG": ["IN/PKG", "OFF/PKG", "PKG/None"]}


def test_the_trace_names_only_the_rules_that_changed_something():
    recipe = ModelRules(
        64,
        renames=(Rename(1, "A", "B"), Rename(2, "Z", "A")),
        steps=(add("B", rule=3), add("C", rule=4)),
        exclusions=(Exclusion(5, frozenset("BC")), Exclusion(6, frozenset("BD"))),
    )
    trace = Trace()
    assert list(cohort(recipe, plain("B", "C", "D")).expand(["A", "OLD"], trace)) == ["m|B"]
    assert (trace.rules, trace.retired) == ({1, 4, 5}, {"OLD"})


def test_memory_follows_the_cap_and_not_the_combinations():
    def peak(optional):
        codes = [f"X{n}" for n in range(optional)]
        model = cohort(ModelRules(64, steps=tuple(map(add, codes))), plain(*codes))
        tracemalloc.start()
        assert len(model.expand([])) == 64
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(15) < 4 * peak(11)  # for sixteen times the combinations
