"""Findings as `audi run` and `audi status` print them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from audi.cli.output import cell, console

if TYPE_CHECKING:
    from audi.lake.findings import Finding

LINES_SHOWN = 20
STYLES = {"page": "red", "warning": "yellow"}


def print_findings(title: str, findings: Sequence["Finding"]) -> None:
    """A line each, so that a mail or a log keeps it whole. Nothing is printed for none."""
    out = console()
    if findings:
        out.print(title, style="bold")
    for finding in findings[:LINES_SHOWN]:
        since = f" since {finding.since}" if finding.since and finding.trend == "ongoing" else ""
        marks = "; ".join(filter(None, (finding.trend and finding.trend + since, finding.acknowledged)))
        line = f"{' ' if finding.is_ok else '!'} {finding}" + (f" [{marks}]" if marks else "")
        out.print(cell(line), style=STYLES[str(finding.severity)] if finding.needs_attention else None, soft_wrap=True)
    if (more := len(findings) - LINES_SHOWN) > 0:
        out.print(f"  and {more} more; --json lists them all")
