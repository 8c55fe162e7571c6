from audi.audit.explain import explain
from payloads import hashed
from support import open_lake


def test_a_drive_that_the_name_does_not_state_is_traced_to_the_engine(spark, sample):
    facts = explain(open_lake(sample.lake), hashed("model", 2027, "FJBABY", "")).records()
    by_item = {fact["item"]: fact for fact in facts}
    assert (by_item["model_name"]["value"], by_item["drive"]["value"]) == ("Q3 Premium", "AWD")
    assert by_item["engine_name"]["onegraph"] == "TFSI quattro"
