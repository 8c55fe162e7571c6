"""What keeps one body of code running on Spark, Spark Connect, Databricks serverless and Sail, read off its source."""

import ast
import re
import tomllib

import pytest

from support import ROOT

SOURCES = sorted(path for folder in ("lib", "jobs", "notebooks") for path in (ROOT / folder).rglob("*.py"))

# Each pattern is searched in what `uses` gives for a file: `.attribute`, `name`, `import module` and `"text"`.
REFUSED = (
    r"^\.(rdd|sparkContext|_jvm|_jsc|_jdf|_jc|_jsparkSession|_sc|newSession|toJSON|observe)$"
    r"|^\.(cache|persist|unpersist|checkpoint|localCheckpoint|cacheTable|uncacheTable|clearCache|refreshTable)$"
    r"|^\.create(OrReplace)?GlobalTempView$"
    r"|^\.?(SparkContext|SQLContext|RDD|StorageLevel|input_file_name|input_file_block_\w+)$"
    r"|^import (py4j|pyspark\.(rdd|core|context|mllib|streaming))\b"
    r'|^"\s*((UN)?CACHE|REFRESH) TABLE|^".*(input_file_name\(|dbfs:/)'
)
DELTA = (
    r"^import (delta|deltalake)\b"
    r"|^\.(saveAsTable|insertInto|writeTo|mergeInto)$"
    r'|^"(delta|versionAsOf|timestampAsOf|replaceWhere|_delta_log)"$'
    r'|^".*(delta\.`|USING delta|MERGE INTO |DESCRIBE HISTORY |VERSION AS OF )|^"\s*(VACUUM|OPTIMIZE|RESTORE) '
)
# pyspark's documented names are the classes of these three modules, and its functions.
INTERNAL = r"^import pyspark\b(?!\.(sql|sql\.types|errors)\.[A-Z]\w*$|\.sql\.functions(\.[a-z]\w*)?$)"
SETTINGS = r'^"spark\.[a-z]+\.[\w.]+"$'
ENGINE = (
    r"^import (pysail|pyspark\.sql\.(connect|classic))\b"
    r"|^\.?(getOrCreate|is_remote)$|^\.conf\.set$"
    r'|^"SPARK_REMOTE"$|^== "(spark|sail)"$'
)


def uses(source):
    """The names and text that code uses. Comments and docstrings are not among them."""
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        match node:
            case ast.Attribute(attr="set", value=ast.Attribute(attr="conf")):
                yield ".conf.set"
            case ast.Attribute(attr=name):
                yield f".{name}"
            case ast.Name(id=name):
                yield name
            case ast.Import(names=names):
                yield from (f"import {alias.name}" for alias in names)
            case ast.ImportFrom(module=module, names=names):
                yield from (use for alias in names for use in (f"import {module}.{alias.name}", alias.name))
            case ast.Compare(left=left, comparators=[right]):
                yield from (f'== "{side.value}"' for side in (left, right) if isinstance(side, ast.Constant))
            case ast.Constant(value=str(text)) if node not in docstrings:
                yield f'"{text}"'


def found(pattern, source):
    return sorted({use for use in uses(source) if re.search(pattern, use, re.DOTALL)})


def files_that_use(pattern):
    return {str(path.relative_to(ROOT)): hits for path in SOURCES if (hits := found(pattern, path.read_text()))}


def test_nothing_uses_what_serverless_refuses():
    uses_of = files_that_use(REFUSED)
    assert uses_of.pop("lib/audi/engine/engines.py") == [".localCheckpoint"]  # never on Databricks: test_engines.py
    assert all(use.startswith("import py4j") for use in uses_of.pop("lib/audi/engine/jars.py"))  # for spark-submit
    assert uses_of == {}


def test_nothing_internal_is_imported_from_pyspark():
    """Such names change between releases, and Databricks has a pyspark of its own."""
    assert files_that_use(INTERNAL) == {}


def test_only_the_lake_and_its_log_touch_delta():
    assert sorted(files := files_that_use(DELTA)) == ["lib/audi/lake/delta.py", "lib/audi/lake/folder_log.py"], files


def test_one_folder_knows_the_engine():
    files = files_that_use(ENGINE) | files_that_use(SETTINGS)
    assert {name.rpartition("/")[0] for name in files} == {"lib/audi/engine"}, files


def test_no_script_or_notebook_asks_for_its_own_path():
    """Databricks runs them with no `__file__`."""
    assert [name for name in files_that_use("^__file__$") if not name.startswith("lib/")] == []


def test_the_wheel_requires_no_spark():
    required = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert [name for name in required if re.search("spark|sail", name)] == []


@pytest.mark.parametrize(
    ("pattern", "code"),
    [
        (REFUSED, "rows.cache()"),
        (REFUSED, "rows.rdd.map(f)"),
        (REFUSED, "spark.sparkContext.broadcast(1)"),
        (REFUSED, "F.input_file_name()"),
        (REFUSED, "from pyspark import SparkContext"),
        (REFUSED, "spark.sql(f'CACHE TABLE {name}')"),
        (DELTA, "spark.read.format('delta')"),
        (DELTA, "from delta.tables import DeltaTable"),
        (DELTA, "spark.sql(f'SELECT * FROM {name} VERSION AS OF {version}')"),
        (INTERNAL, "from pyspark.sql.pandas.types import to_arrow_schema"),
        (INTERNAL, "from pyspark.sql.types import _parse_datatype_string"),
        (INTERNAL, "from pyspark.errors.exceptions.captured import CapturedException"),
        (INTERNAL, "import pyspark.util"),
        (SETTINGS, "builder.config('spark.sql.ansi.enabled', False)"),
        (ENGINE, "SparkSession.builder.getOrCreate()"),
        (ENGINE, "spark.conf.set(name, value)"),
        (ENGINE, "a if settings.engine == 'sail' else b"),
    ],
)
def test_each_kind_of_breach_is_seen(pattern, code):
    assert found(pattern, code)
