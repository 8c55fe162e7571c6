"""YAML as people type it: every scalar stays text, and a mistake is reported with its place."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import yaml

from audi.errors import AudiError

MAX_BYTES = 1 << 20
MAX_VALUES = 100_000

Place = tuple[str | int, ...]  # the keys and list positions that lead to a value


class _Loader(yaml.BaseLoader):
    """The base loader never turns 010, 1E3 or NO into anything else."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"duplicate key {key.value}", problem_mark=key.start_mark)
            seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> Any:
    return read_yaml_with_lines(path)[0]


def read_yaml_with_lines(path: Path) -> tuple[Any, dict[Place, int]]:
    """The document, and the line on which each of its values starts."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise AudiError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MB")
        root = yaml.compose(path.read_bytes(), _Loader)
        if root is None:
            return None, {}
        lines = list(islice(_lines(root, ()), MAX_VALUES + 1))
        if len(lines) > MAX_VALUES:  # a few nested aliases can stand for billions
            raise AudiError(f"{path}: more than the limit of {MAX_VALUES:,} values, counting each use of an alias")
        return _Loader("").construct_document(root), dict(lines)
    except yaml.MarkedYAMLError as error:
        raise AudiError(f"{path}{_explain(error)}") from None
    except yaml.YAMLError as error:
        raise AudiError(f"{path}: not UTF-8 text ({str(error).splitlines()[0]})") from None
    except RecursionError:
        raise AudiError(f"{path}: nested too deeply") from None
    except OSError as error:
        raise AudiError(f"{path}: {error.strerror}") from None


def _lines(node: yaml.Node, place: Place, label: yaml.Node | None = None) -> Iterator[tuple[Place, int]]:
    yield place, (label or node).start_mark.line + 1
    if isinstance(node, yaml.SequenceNode):
        for position, item in enumerate(node.value):
            yield from _lines(item, (*place, position))
    elif isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise yaml.MarkedYAMLError(problem="a key must be one word", problem_mark=key.start_mark)
            yield from _lines(value, (*place, key.value), key)


def _explain(error: yaml.MarkedYAMLError) -> str:
    if not (mark := error.problem_mark):
        return f": {error.problem}"
    message = f", line {mark.line + 1}: {error.problem}"
    if error.context_mark:
        message += f" ({error.context}, from line {error.context_mark.line + 1})"
    before, pasted, _ = (mark.buffer or "").partition("\N{NO-BREAK SPACE}")
    if pasted:  # invisible, and the parser stumbles only some lines later
        message += f"; retype the no-break space on line {len((before + pasted).splitlines())}"
    return message
