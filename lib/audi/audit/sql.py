"""A person's SQL over one publish. It can only read."""

from itertools import pairwise

import sqlglot
from pyspark.sql import DataFrame
from sqlglot import TokenType, exp
from sqlglot.errors import ParseError, TokenError

from audi.audit.reading import blaming, read_log
from audi.errors import AudiError
from audi.lake.logs import LOGS
from audi.lake.publish import Publish

MAX_LENGTH = 100_000
RUNS_CODE = {"reflect", "try_reflect", "java_method", "identifier"}  # the last could spell any of the others


def query(publish: Publish, text: str) -> DataFrame:
    """The rows of one SELECT, in which each table of the lake goes by its own name."""
    statement, tree = _one_query(text)
    own_names = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    named = [one for one in tree.find_all(exp.Table) if isinstance(one.this, exp.Identifier)]
    places = sorted((_span(one), one) for one in named if one.db or one.name.lower() not in own_names)

    # Only the names are replaced, so the engine reads all else as it was typed.
    tables: dict[str, DataFrame] = {}
    template, done = "", 0
    for number, ((start, end), table) in enumerate(places):
        name = ".".join(part.name for part in table.parts).lower()
        tables[f"t{number}"] = read_log(publish.lake, name) if name in LOGS else publish.read(name)
        alias = "" if table.alias else f" AS {table.name}"
        template, done = f"{template}{_literally(statement[done:start])}{{t{number}}}{alias}", end
    template += _literally(statement[done:])

    def asked(sql: str) -> DataFrame:
        rows = publish.lake.spark.sql(sql if tables else sql.format(), **tables)  # type: ignore[arg-type]
        return rows.toDF(*_distinct(rows.columns))

    with blaming("the query"):
        asked(f"SELECT 1 FROM ({template}\n) AS only_a_query")  # the engine's own parser must agree that it is one
        return asked(template)


def _one_query(text: str) -> tuple[str, exp.Query]:
    """The text without its closing semicolon, and its tree."""
    if len(text) > MAX_LENGTH:
        raise AudiError(f"the query has {len(text):,} characters; the most is {MAX_LENGTH:,}")
    try:
        words = [word for word in sqlglot.tokenize(text, "spark") if word.token_type != TokenType.SEMICOLON]
        statement = text[: words[-1].end + 1] if words else ""
        trees = sqlglot.parse(statement, "spark")
    except ParseError as error:
        place = "line {line}, at {highlight!r}".format_map(error.errors[0]) if error.errors else "its start"
        raise AudiError(f"the query cannot be read near {place}") from None
    except TokenError:
        raise AudiError("the query cannot be read: a quote or a comment is not closed") from None
    except RecursionError:
        raise AudiError("the query is nested too deeply; give its parts names, with WITH") from None
    if len(trees) != 1 or not isinstance(tree := trees[0], exp.Query) or tree.find(exp.Into, exp.DML, exp.DDL):
        raise AudiError("give one SELECT: a query can only read")
    called = {word.text.lower() for word, after in pairwise(words) if after.text == "("}
    if tree.find(exp.QueryTransform) or called & RUNS_CODE:
        raise AudiError("a query can only read: it may not run a script or a Java method, or use IDENTIFIER")
    return statement, tree


def _span(table: exp.Table) -> tuple[int, int]:
    return table.parts[0].meta["start"], table.parts[-1].meta["end"] + 1


def _literally(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _distinct(names: list[str]) -> list[str]:
    """A join can give two columns one name. The second becomes name_2."""
    return [f"{name}_{names[:at].count(name) + 1}" if name in names[:at] else name for at, name in enumerate(names)]
