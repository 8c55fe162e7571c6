"""JSON read through the paths of feeds.yml. Every leaf is parsed as text, since a number may arrive as a string."""

from dataclasses import dataclass
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from audi.feeds import Feed

# What each step of a path holds: the steps below it, or None for a leaf. "[]" is the step into a list.
Shape = dict[str, Any] | None


@dataclass(frozen=True)
class Group:
    """One group of a feed's fields, read from a struct: `Group(feed, "cars")["vin"]`.

    The struct is the column named like the group, unless another is given.
    """

    feed: Feed
    name: str
    struct: Column | None = None

    def __getitem__(self, field: str) -> Column:
        struct = F.col(self.name) if self.struct is None else self.struct
        return _follow(struct, _steps(self.feed.fields[self.name][field]))

    def parse(self, text: Column, *, as_list: bool = False) -> Column:
        shape = self._shape()
        return F.from_json(text, _ddl({"[]": shape} if as_list else shape)).alias(self.name)

    def explode(self, rows: DataFrame, field: str, position: str = "position") -> DataFrame:
        """A row per element of a list field, in a column of its name. A row with no element stays, with null."""
        return rows.select("*", F.posexplode_outer(self[field]).alias(position, field))

    def _shape(self, *, lists_as_text: bool = False) -> Shape:
        shape: dict[str, Any] = {}
        for field, path in self.feed.fields[self.name].items():
            *parents, leaf = _steps(path)
            node = shape
            for step in parents:
                node[step] = node.get(step) or {}
                node = node[step]
            node[leaf] = Group(self.feed, field)._shape() if field in self.feed.fields and not lists_as_text else None
        return shape


class Document(Group):
    """The outermost group. Spark nulls a list for one element that is no object, so such a list is read by element."""

    def __getitem__(self, field: str) -> Column:
        whole = super().__getitem__(field)
        if field not in self.feed.fields:
            return whole
        with_texts = Group(self.feed, self.name, F.from_json("text", _ddl(self._shape(lists_as_text=True))))
        element = _ddl(Group(self.feed, field)._shape())
        return F.coalesce(whole, F.transform(with_texts[field], lambda text: F.from_json(text, element)))


def parsed(raw: DataFrame, feed: Feed) -> tuple[DataFrame, Group]:
    """Raw rows with each sound payload parsed, once, into the column `document`."""
    document = Document(feed, "document")
    sound = raw.withColumn("text", F.when(F.col("reject_reason").isNull(), F.col("payload"))).drop("payload")
    return sound.select("*", document.parse(F.col("text"))), document


def rejected(*reasons: tuple[Column, str | Column]) -> Column:
    """The reason from the raw tier, else the first of these whose condition holds."""
    return F.coalesce("reject_reason", *(F.when(condition, reason) for condition, reason in reasons))


def _steps(path: str) -> list[str]:
    return path.replace("[]", ".[]").split(".")


def _follow(value: Column, steps: list[str]) -> Column:
    match steps:
        case [] | ["[]"]:
            return value
        case ["[]", *rest]:
            return F.transform(value, lambda element: _follow(element, rest))
    return _follow(value.getField(steps[0]), steps[1:])


def _ddl(shape: Shape) -> str:
    if shape is None:
        return "string"
    if "[]" in shape:
        return f"array<{_ddl(shape['[]'])}>"
    return f"struct<{', '.join(f'`{name}`: {_ddl(below)}' for name, below in shape.items())}>"
