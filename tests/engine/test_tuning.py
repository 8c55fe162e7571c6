"""Spark takes a setting that it does not know in silence, so an upgrade could leave one that does nothing."""

import pytest

from audi.engine.tuning import ONE_MACHINE


@pytest.mark.spark_only
def test_spark_and_delta_know_each_setting(spark):
    spark.sql("SHOW NAMESPACES").collect()  # loads Delta, which then registers its settings
    assert [name for name in [*ONE_MACHINE, "spark.sql.no.such"] if not spark.conf.isModifiable(name)] == [
        "spark.sql.no.such"
    ]
