"""Models, features and dealers as of day 10. Each case has a model code of its own."""

import pytest

from audi.consolidated.features import features as features_table
from audi.domain.feature_ids import with_feature_ids
from audi.engine.arrow import frame, records
from payloads import Feeds, car, carline, feature, hashed, model, vin

MODELS, FEATURES = "consolidated.models", "consolidated.features"
feeds = Feeds()


@pytest.fixture(scope="module")
def tables(spark):
    return feeds.tables(spark)


def trims(tables, code, columns="trimline_name"):
    return tables.values(MODELS, f"trim_code {columns}", model_code=code)


def features(tables, code, columns="model_year trim_code pr3_id"):
    return tables.values(FEATURES, columns, model_code=code)


feeds.carlines(10, carline("2027 Audi A5", Plus=[model("BOTHOF 2 S0D 2026", "A5 Quattro", 49700)]))
feeds.product(10, "BOTHOF", 2027, "9VS:Portal PCV:Portal XPP:Plus", "A5 from the portal")
feeds.catalog(10, "BOTHOF2S0D_2026", feature("9VS", "Catalog", 950, "Audio", False), "PCV", "9VS_in_PCV")


def test_a_model_in_both_feeds_is_one_row(tables):
    assert tables.rows(MODELS, model_code="BOTHOF") == [
        {
            "model_id": hashed("model", 2027, "BOTHOF", ""),
            "base_model_id": hashed("base_model", "BOTHOF", ""),
            "model_year": 2027,
            "model_code": "BOTHOF",
            "trim_code": "",
            "model_catalog_id": "BOTHOF2S0D_2026",
            "catalog_model_year": 2026,
            "trimline_id": "plus",
            "trimline_name": "Plus",
            "carline_name": "2027 Audi A5",
            "base_msrp": 49700,
            "model_name": "A5 Quattro",
            "drive": "AWD",
            "trim_source": "carline",
            "is_current": True,
            "trim_name": "Plus",
            "model_label": "2027 A5 Quattro, Plus",
        }
    ]


def test_features_merge_field_by_field(tables):
    assert features(tables, "BOTHOF", "pr3_id parent_package_code name category price is_standard") == [
        ("9VS", None, "Catalog", "Audio", 950, False),
        ("9VS", "PCV", None, None, None, None),
        ("PCV", None, "Portal", None, None, None),
        ("XPP", None, "Plus", None, None, None),
    ]
    model_id = hashed("model", 2027, "BOTHOF", "")
    assert features(tables, "BOTHOF", "feature_id").count(hashed("feature", model_id, "9VS", "PCV")) == 1


def test_source_priority_decides_the_names(tables):
    inputs = [f"enriched.{name}" for name in ("onegraph_models", "accessaudi_models")]
    inputs += [f"enriched.{name}" for name in ("catalog_features", "accessaudi_features")]
    portal_first = tables.again(*inputs, source_priority=["accessaudi", "onegraph"])
    assert trims(portal_first, "BOTHOF", "model_name drive base_msrp") == [("", "A5 from the portal", None, 49700)]
    assert features(portal_first, "BOTHOF", "pr3_id name price")[1] == ("9VS", "Portal", 950)


ENGINES = {"BYDRIV 0 2026": "45 TFSI Quattro", "NODRIV 0 2026": "40 TFSI"}
feeds.carlines(10, carline("2026 Q3", Base=[model(id, "Q3") | {"engineName": name} for id, name in ENGINES.items()]))
feeds.carlines(10, carline("2026 Q2", Base=[model("NONAME 0 2026") | {"engineName": "quattro"}]))


def test_the_name_of_the_engine_also_gives_the_drive(tables):
    assert [tables.one(MODELS, "drive", model_code=c) for c in ("BYDRIV", "NONAME", "NODRIV")] == ["AWD", "AWD", None]


def availability(code, is_available):
    return feature(code) | {"status": {"available": is_available}}


feeds.catalog(10, "BYDRIV0_2026", availability("OFF", False), availability("ONN", True), "UNS")
feeds.product(10, "BYDRIV", 2026, "OFF POR")


def test_only_the_catalog_says_whether_an_option_is_available(tables):
    expected = {"OFF": False, "ONN": True, "POR": None, "UNS": None}
    assert dict(features(tables, "BYDRIV", "pr3_id is_available")) == expected


def test_a_package_brings_its_contents_if_it_has_a_row_of_its_own(spark):
    listed = ["PKG", "AAA_PKG", "BBB_PKG", "AAA", "CCC_LOST", "DDD_AAA"]
    rows = [
        dict(zip(("pr3_id", "parent_package_code"), name.split("_"), strict=False), feature_id=name) for name in listed
    ]
    offered = frame(spark, features_table.ddl, [row | {"model_id": "m", "is_available": False} for row in rows])
    expected = {
        "PKG": ["AAA_PKG", "BBB_PKG", "PKG"],
        "AAA PKG": ["AAA", "AAA_PKG", "BBB_PKG", "DDD_AAA", "PKG"],
        "BBB CCC LOST": [],
    }
    cars = [{"model_id": "m", "option_codes": codes.split()} for codes in expected]
    found = records(with_feature_ids(frame(spark, "model_id string, option_codes array<string>", cars), offered))
    assert {" ".join(row["option_codes"]): row["feature_ids"] for row in found} == expected


feeds.carlines(10, carline("2026 S8", Plus=["HIFLOR 0 WPS 2026"], Prestige=["HIFLOR 0 XPR 2026"]))
feeds.carlines(10, carline("2026 Q4", Base=["NESTED 0 2026", "SECOND 0 WPS 2026", "NESTED 0 WPT 2026"]))
feeds.carlines(10, carline("2026 Q6", Base=["EARLYX 0 2026"], Plus=["LATEXX 0 WPS 2026"]))


def test_only_the_first_entry_of_a_code_in_the_first_trimline_is_the_default_trim(tables):
    assert trims(tables, "HIFLOR") == [("", "Plus"), ("WPT", "Prestige")]
    assert trims(tables, "NESTED") == [("", "Base"), ("WPT", "Base")]
    assert trims(tables, "SECOND") == [("", "Base")]
    assert trims(tables, "LATEXX") == [("WPS", "Plus")]


feeds.carlines(1, carline("2026 A3", Base=["PULLED 0 2026"], Plus=["PULLED 0 WPS 2026"]))
feeds.carlines([5, 10], carline("2026 A3", Plus=["PULLED 0 WPS 2026"]))
feeds.carlines([1, 10], carline("2026 A6", Base=["DOUBLE 0 WPS 2026"], Plus=["DOUBLE 1 WPS 2026"]))
feeds.carlines(1, carline("2025 A7", Base=["YEARON 0 2025"], Plus=["YEARON 0 WPS 2025"]))
feeds.carlines(10, carline("2026 A7", Plus=["YEARON 0 WPS 2026"]))


def test_withdrawing_the_lowest_trim_does_not_relabel_the_next(tables):
    assert trims(tables, "PULLED", "trimline_name is_current") == [("", "Base", False), ("WPS", "Plus", True)]


def test_a_leading_entry_is_the_default_if_another_spells_its_token_today_or_did_in_another_year(tables):
    assert trims(tables, "DOUBLE", "trimline_name is_current") == [("", "Base", True), ("WPS", "Plus", True)]
    assert trims(tables, "YEARON", "model_year") == [("", 2025), ("", 2026), ("WPS", 2025)]


feeds.carlines(10, carline("2027 Q7", A=["NEWEST 9 2026"], B=["NEWEST 2 2027"], C=["NEWEST 10 2027", "NEWEST 3 2027"]))
feeds.carlines(10, carline("2027 Q7", D=["NEWEST 10 S0D 2027"]))
feeds.carlines(1, carline("2027 Q8", Old=["LATEST 5 2027"]))
feeds.carlines(5, carline("2027 Q8", New=["LATEST 1 2026"]))


def test_of_a_days_entries_the_newest_year_wins_then_the_version_then_the_first(tables):
    assert trims(tables, "NEWEST") == [("", "C")]


def test_across_days_the_latest_row_wins(tables):
    assert trims(tables, "LATEST") == [("", "New")]


feeds.carlines(10, carline("Audi R8", Base=["COMMON 1 2025", "ONATIE 1 2025", "NOYEAR 1 2025"]))
feeds.stock(10, *(car(vin(n), id="COMMON 1 S0D 2025", year=year) for n, year in enumerate([2026, 2026, 2027], 10)))
feeds.stock(10, car(vin(20, "T"), id="ONATIE 1 2025"), car(vin(21, "V"), id="ONATIE 1 2025"))
feeds.stock(10, car(vin(30), id="NOYEAR 2 2025"), car(vin(31), id="NOYEAR 1 2026"))
feeds.stock(10, car(vin(32), id="NOYEAR 1 2025", cartypeText="U"))
feeds.stock(9, car(vin(33), id="NOYEAR 1 2025"))


def test_a_carline_with_no_year_takes_the_commonest_of_its_cars_and_on_a_tie_the_later(tables):
    assert trims(tables, "COMMON", "model_year") == [("", 2026)]
    assert trims(tables, "ONATIE", "model_year") == [("", 2027)]


def test_a_model_that_no_new_car_of_its_day_and_id_dates_is_reported_and_not_published(tables):
    assert trims(tables, "NOYEAR") == []
    assert tables.values("undated_models", "model_code") == ["NOYEAR"]


feeds.carlines(1, carline("2025 RS7", Only=["KNOWNX 0 2025"]), carline("2025 TT", Only=["BYGONE 0 2025"]))
feeds.product(10, "KNOWNX", 2025, "WPT WPS")
feeds.product(1, "GUESSX", 2025, "WPS OLD", "Old name")
feeds.product(5, "GUESSX", 2025, "XPR 9VS WPD", "New name")


def test_a_dropped_year_keeps_its_true_trims(tables):
    assert trims(tables, "KNOWNX", "trim_source is_current") == [("", "carline", True)]
    assert trims(tables, "BYGONE", "trim_source is_current") == [("", "carline", False)]


def test_a_line_that_only_the_portal_lists_fans_out_to_the_tokens_of_its_latest_row(tables):
    assert trims(tables, "GUESSX", "trim_source model_name trimline_name model_catalog_id is_current") == [
        ("", "portal", "New name", None, None, False),
        ("WPT", "portal", "New name", None, None, False),
    ]
    assert features(tables, "GUESSX") == [(2025, trim, code) for trim in ("", "WPT") for code in ("9VS", "WPD", "XPR")]


@pytest.mark.parametrize(("as_of", "is_current"), [(15, True), (16, False)])
def test_a_latest_snapshot_is_current_for_the_lookback_days(tables, as_of, is_current):
    inputs = [f"transformed.{name}" for name in ("onegraph_models", "accessaudi_models", "day_summary")]
    later = tables.again(*inputs, as_of=as_of, snapshot_lookback_days=5)
    assert later.values(MODELS, "is_current", model_code="BOTHOF") == [is_current]


feeds.carlines(1, carline("2026 S5", Plus=["RELABL 0 WPS 2025"]))
feeds.carlines(10, carline("2027 S5", Base=["RELABL 0 2025"], Plus=["RELABL 0 WPS 2025"]))
feeds.catalog(5, "RELABL0WPS_2025", "OLD")
feeds.catalog(10, "RELABL0WPS_2025", "NEW")
feeds.carlines(10, carline("2027 S6", Base=["SHARED 0 2026"]), carline("2026 S6", Base=["SHARED 0 2026"]))
feeds.catalog(10, "SHARED0_2026", "9VS")


def test_a_catalog_file_takes_the_identity_that_its_id_had_on_its_day(tables):
    assert features(tables, "RELABL") == [(2026, "", "OLD"), (2027, "WPS", "NEW")]
    assert features(tables, "SHARED") == [(2027, "", "9VS")]


feeds.carlines(10, carline("2027 S7", Base=["UNSAID 0 2026"], Plus=["UNSAID 0 WPS 2026"]))
feeds.stock(10, car(vin(40), id="UNSAID 4 2026", year=2027))
feeds.catalog(10, "UNSAID4WPS_2026", "AAA")
feeds.catalog(10, "UNSAID4WPT_2026", "BBB")
feeds.catalog(10, "UNSAID5_2026", "CCC")


def test_an_id_that_no_carline_states_is_dated_by_its_cars_and_its_token_resolved(tables):
    assert features(tables, "UNSAID") == [(2027, "", "BBB"), (2027, "WPS", "AAA")]
    assert tables.values("undated_catalogs", "model_catalog_id") == ["UNSAID5_2026"]


feeds.carlines(1, carline("2026 S3", Base=["SHRUNK 0 2026"]))
feeds.catalog(1, "SHRUNK0_2026", "AAA", "BBB")
feeds.catalog(5, "SHRUNK0_2026", "BBB")
feeds.catalog(10, "SHRUNK0_2026")


def test_a_models_list_is_that_of_its_latest_day_with_any_feature(tables):
    assert features(tables, "SHRUNK", "pr3_id") == ["BBB"]


REVISIONS = ["9 2025", "2 2026", "10 2026"]
feeds.stock(10, *(car(vin(n), id=f"REVISE {revision}", year=2026) for n, revision in enumerate(REVISIONS, 50)))
feeds.catalog(10, "REVISE9_2025", feature("AAA", price=1), feature("ONE", price=1), feature("SAM", price=7))
feeds.catalog(10, "REVISE2_2026", feature("AAA", price=2), feature("BBB", price=2), feature("SAM", price=7))
feeds.catalog(10, "REVISE10_2026", feature("BBB", price=3), feature("CCC", price=3))
feeds.catalog(10, "REVISE10S0D_2026", feature("CCC", price=4), feature("DDD", price=4), feature("DDD", price=5))


def test_revisions_collapse_by_year_then_version_then_id_then_position(tables):
    prices = {"AAA": 2, "BBB": 3, "CCC": 4, "DDD": 4, "ONE": 1, "SAM": 7}
    assert dict(features(tables, "REVISE", "pr3_id price")) == prices
    assert tables.values("catalog_revisions_agree", "pr3_id price") == [("AAA", 1), ("BBB", 2), ("CCC", 3), ("DDD", 5)]


feeds.dealers(1, {"dealerId": "USAA22C10", "name": "Before", "city": "Reno"}, {"dealerId": "33D20", "name": "Closed"})
feeds.dealers(10, {"dealerId": "422C10", "name": "After"})


def test_a_dealer_keeps_its_latest_row_whole(tables):
    expected = [("22C10", "After", None), ("33D20", "Closed", None)]
    assert tables.values("consolidated.dealers", "dealer_id name city") == expected
