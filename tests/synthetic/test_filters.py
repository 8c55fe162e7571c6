import pytest

from audi.errors import AudiError
from audi.synthetic import filters
from audi.synthetic.authoring import MODEL_COLUMNS, RuleFile
from audi.synthetic.resolution import resolve

NAMES = ["RS 6 Avant", "A6 Avant Premium Plus 55 TFSI quattro S tronic", "Q5 Sportback Premium Plus 45 TFSI quattro"]
MODELS = [
    dict.fromkeys(MODEL_COLUMNS) | {"model_id": name, "base_model_id": name, "model_year": 2027, "model_name": name}
    for name in NAMES
]


def covered(expression):
    file = RuleFile.model_validate({"target_year": 2027, "rules": [{"model_filters": {"model_name": expression}}]})
    return resolve([file], MODELS)[0].rule_models[1]


def test_nested_repeats_get_their_answer():
    assert covered(r"^([\w-]+ ?)+ Avant$") == {"RS 6 Avant"}


def test_an_expression_that_backtracks_without_end_is_stopped_and_named(monkeypatch):
    monkeypatch.setattr(filters, "MATCH_SECONDS", 0.05)
    with pytest.raises(AudiError, match=r"the model_name filter '\^\(\.\|\.\).* took over .* on 'A6 Avant Premium"):
        covered(r"^(.|.)*\d\d\d")


@pytest.mark.parametrize("expression", ["a{999999999}", "((a{1000}){1000}){1000}"])
def test_an_expression_too_large_to_compile_is_refused(expression):
    with pytest.raises(ValueError, match="repeats more than 100,000 times"):
        filters.checked_expression(expression)
