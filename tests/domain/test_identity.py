from chispa import assert_df_equality
from pyspark.sql import functions as F

from audi.domain import identity
from audi.engine.arrow import frame, records
from payloads import hashed


def rows_of(spark, ddl, *rows):
    names = [column.split()[0] for column in ddl.split(",")]
    return frame(spark, ddl, [dict(zip(names, row, strict=True)) for row in rows])


def tuples(rows):
    return [tuple(row.values()) for row in records(rows)]


def test_model_ids_hash_their_parts_and_are_null_with_any(spark):
    ddl = "sales_model_year int, model_code string, trim_code string"
    stated = [(2026, "8WCAAY", "WPS"), (2026, "8WCAAY", ""), (None, "8WCAAY", ""), (2026, None, ""), (2026, "X", None)]
    assert tuples(rows_of(spark, ddl, *stated).select(identity.model_id(), identity.base_model_id())) == [
        (hashed("model|2026|8WCAAY|WPS"), hashed("base_model|8WCAAY|WPS")),
        (hashed("model|2026|8WCAAY|"), hashed("base_model|8WCAAY|")),
        (None, hashed("base_model|8WCAAY|")),
        (None, None),
        (None, None),
    ]


def test_feature_and_inventory_ids(spark):
    ddl = "model_id string, pr3_id string, parent_package_code string, vehicle_key string"
    rows = rows_of(spark, ddl, ("m", "9VS", "PCV", "WAUZZZF50TA000001"), ("m", "9VS", None, "#ZK0001"))
    ids = rows.select(identity.feature_id().alias("f"), identity.inventory_id(F.col("vehicle_key")).alias("i"))
    assert tuples(ids) == [
        (hashed("feature|m|9VS|PCV"), hashed("vin|WAUZZZF50TA000001")),
        (hashed("feature|m|9VS|"), hashed("order_number|ZK0001")),
    ]


def test_the_token_of_some_codes(spark):
    expected = {"WPS": "WPS", "XPP": "WPS", "XPR": "WPT", "WPS WPT": "WPT", "XPR WPS": "WPT", "WPD WPR": "", None: ""}
    rows = rows_of(spark, "codes string", *zip(expected))
    assert dict(tuples(rows.select("codes", identity.token(F.split("codes", " "))))) == expected


def test_a_catalog_id_is_read_in_threes(spark):
    ddl = "id string, model_code string, model_version int, catalog_model_year int, catalog_trim_code string"
    expected = rows_of(
        spark,
        ddl,
        ("8WCAAY0_2026", "8WCAAY", 0, 2026, ""),
        ("8WCAAY12_2026", "8WCAAY", 12, 2026, ""),
        ("8WCAAY1WPS_2025", "8WCAAY", 1, 2025, "WPS"),
        ("8WCAAY12XPR_2025", "8WCAAY", 12, 2025, "WPT"),
        ("8WCAAY13S2WPS_2026", "8WCAAY", 1, 2026, "WPS"),  # version 1 with 3S2, not version 13
        ("8WCAAY24WPT0A_2026", "8WCAAY", 2, 2026, ""),  # 4WP and T0A
        ("FEATURES", None, None, None, ""),
    )
    parsed = expected.select("id").withColumns(identity.parse_catalog_id(F.col("id"))._asdict())
    assert_df_equality(parsed, expected, ignore_nullable=True)


def test_a_token_resolves_against_the_models_of_its_line(spark):
    models = rows_of(
        spark,
        "model_year int, model_code string, trim_code string, model_catalog_id string",
        (2026, "LADDER", "", "LADDER0_2026"),
        (2026, "LADDER", "WPS", "LADDER0WPS_2026"),
        (2026, "HIFLOR", "", "HIFLOR0WPS_2026"),
        (2026, "HIFLOR", "WPT", "HIFLOR0WPT_2026"),
        (2026, "DOUBLE", "", "DOUBLE0WPS_2026"),
        (2026, "DOUBLE", "WPS", "DOUBLE1WPS_2026"),
        (2026, "MIXING", "", "MIXING0_2026"),
        (2026, "MIXING", "WPS", None),
        (2025, "PORTAL", "", None),
        (2025, "PORTAL", "WPS", None),
    )
    expected = rows_of(
        spark,
        "sales_model_year int, model_code string, stated string, trim_code string",
        (2026, None, "WPS", None),
        (2026, "LADDER", "", ""),
        (2026, "LADDER", None, ""),
        (None, "LADDER", "WPS", ""),
        (2026, "LADDER", "WPS", "WPS"),
        (2026, "LADDER", "WPT", ""),  # no id spells it
        (2027, "LADDER", "WPS", ""),  # another year is another line
        (2026, "HIFLOR", "WPS", ""),  # the id of the default trim spells it
        (2026, "HIFLOR", "WPT", "WPT"),
        (2026, "DOUBLE", "WPS", ""),  # two ids spell it
        (2026, "MIXING", "WPS", ""),  # where a line has ids, only they count
        (2025, "PORTAL", "WPS", "WPS"),
        (2025, "PORTAL", "WPT", ""),
    )
    resolved = identity.with_trim(expected.drop("trim_code"), models, F.col("stated")).select(expected.columns)
    assert_df_equality(resolved, expected, ignore_nullable=True, ignore_row_order=True)
