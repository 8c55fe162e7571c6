"""A filter's regular expression. It is the planner's own, so `regex` runs it, which unlike `re` can be stopped."""

import unicodedata
from functools import lru_cache
from math import prod

import regex

MATCH_SECONDS = 1.0  # a sound expression takes microseconds on a model's name
MAX_REPEATS = 100_000  # compiling writes counted repeats out, and has no time limit


def checked_expression(text: str) -> str:
    """Raises ValueError for text that cannot serve as a filter."""
    if not text:
        raise ValueError('an empty filter is ambiguous; write "^$" for empty text, or "^" for any')
    if unicodedata.category(text[0]) in ("Pi", "Pf"):
        raise ValueError(f"{text} is in curly quotes; use straight ones")
    if _most_repeats(text) > MAX_REPEATS:
        raise ValueError(f"{text!r} repeats more than {MAX_REPEATS:,} times; write + or * instead of a count")
    try:
        regex.compile(text, regex.IGNORECASE)
    except (regex.error, ValueError, OverflowError, RecursionError) as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}") from None
    return text


@lru_cache(maxsize=10_000)  # many models share a name
def is_found(expression: str, text: str) -> bool:
    """Raises TimeoutError after MATCH_SECONDS."""
    return regex.search(expression, text, regex.IGNORECASE, timeout=MATCH_SECONDS) is not None


def _most_repeats(expression: str) -> int:
    """An upper bound: it takes each counted group to hold all the others."""
    counts = regex.findall(r"(\)?)\{0*([1-9]\d*)", "".join(expression.split()))
    of_groups = [int(count) for group, count in counts if group]
    return prod(of_groups) * max((int(count) for group, count in counts if not group), default=1)
