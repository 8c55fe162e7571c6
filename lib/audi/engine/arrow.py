"""Rows between Python and the engine, by Arrow. PySpark's own converter is internal, and changes between releases."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import ArrayType, DataType, DecimalType, MapType, StructType

SIMPLE_TYPES = {
    "string": pa.string(),
    "boolean": pa.bool_(),
    "int": pa.int32(),
    "bigint": pa.int64(),
    "double": pa.float64(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us", "UTC"),
}


def frame(spark: SparkSession, ddl: str, rows: Sequence[dict[str, Any]]) -> DataFrame:
    """Python rows as a DataFrame; a missing column is null. Arrow spares Spark a Python worker for it."""
    schema = struct_type(ddl)
    return spark.createDataFrame(pa.Table.from_pylist(rows, arrow_schema(schema)), schema)


def records(rows: DataFrame) -> list[dict[str, Any]]:
    """A DataFrame as Python rows, with maps as dicts and timestamps in UTC."""
    return as_records(rows.toArrow())


def as_records(rows: pa.Table) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = rows.to_pylist(maps_as_pydicts="strict")
    return found


def via_driver(rows: DataFrame) -> DataFrame:
    """A few rows, computed once on any engine. Serverless has no cache."""
    return rows.sparkSession.createDataFrame(rows.toArrow(), rows.schema)


def struct_type(ddl: str) -> StructType:
    """The engine parses the DDL, so there must be a session."""
    columns = DataType.fromDDL(ddl)
    assert isinstance(columns, StructType)
    return columns


def arrow_schema(columns: StructType) -> pa.Schema:
    return pa.schema(_arrow_type(columns))


def _arrow_type(kind: DataType) -> pa.DataType:
    match kind:
        case StructType():
            return pa.struct({field.name: _arrow_type(field.dataType) for field in kind.fields})
        case ArrayType():
            return pa.list_(_arrow_type(kind.elementType))
        case MapType():
            return pa.map_(_arrow_type(kind.keyType), _arrow_type(kind.valueType))
        case DecimalType():
            return pa.decimal128(kind.precision, kind.scale)
    return SIMPLE_TYPES[kind.simpleString()]
