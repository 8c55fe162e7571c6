"""Charts as static SVG. They are given numbers, dates and our own labels, and never a feed's text."""

from collections import Counter
from collections.abc import Callable
from datetime import date, timedelta
from typing import Any

import altair as alt
from markupsafe import Markup
from vl_convert import vegalite_to_svg

from audi.report.market import STAGES
from audi.report.names import Row
from audi.report.trends import STOCK

INK, MUTED, GRID, BLUE, PALE, RED = "#1c2430", "#667085", "#eaecf0", "#2563a8", "#a9c4e2", "#c8372d"
STAGE_COLORS = ["#c9d9ec", "#8db2da", "#4c88c4", "#1b4f8a", "#98a2b3"]
HALF_WIDTH, WIDE, HEIGHT = 540, 720, 230
BIN_DAYS, BINS, WEEKS = 15, 9, 13
CONFIG: dict[str, Any] = {
    "font": "Helvetica, Arial, sans-serif",
    "background": "transparent",
    "view": {"stroke": None},
    "axis": {"labelColor": MUTED, "labelFontSize": 12, "titleColor": MUTED, "titleFontSize": 12, "ticks": False},
    "axisX": {"grid": False, "labelAngle": 0, "labelPadding": 6, "domainColor": MUTED, "titleFontWeight": "normal"},
    "axisY": {"gridColor": GRID, "domain": False, "tickCount": 5, "tickMinStep": 1, "labelPadding": 6},
    "legend": {"orient": "top", "title": None, "labelFontSize": 12, "labelColor": INK, "offset": 8},
}


def flow(rows: list[Row]) -> Markup:
    values = [row | {"day": str(row["day"]), "event": row["event"].capitalize()} for row in rows]
    base = alt.Chart({"values": values}).encode(
        x=_calendar(rows),
        color=alt.Color("event:N", scale={"domain": ["Arrivals", "Sales"], "range": [BLUE, RED]}),
    )
    daily = base.mark_circle(size=16, fillOpacity=0.45).encode(y=alt.Y("vehicles:Q", title=None))
    weekly = base.transform_window(mean="mean(vehicles)", frame=[-3, 3], groupby=["event"])
    return _svg(daily + weekly.mark_line(interpolate="monotone").encode(y=alt.Y("mean:Q", title=None)))


def days_on_lot(rows: list[Row]) -> Markup:
    base = alt.Chart({"values": rows}).encode(x=alt.X("days:Q", title="Days since arrival", axis={"tickCount": 8}))
    share: dict[str, Any] = {"title": None, "scale": {"domain": [0, 1]}}
    band = base.mark_area(color=PALE, fillOpacity=0.6).encode(y=alt.Y("low:Q", **share), y2="high:Q")
    axis: dict[str, Any] = {"format": "%", "values": [0, 0.25, 0.5, 0.75, 1], "tickMinStep": 0.25}
    return _svg(band + base.mark_line(color=BLUE).encode(y=alt.Y("sold:Q", axis=axis, **share)))


def stock(rows: list[Row]) -> Markup:
    stages = list(STOCK.values())
    color = alt.Color("stage:N", scale={"domain": stages, "range": [STAGE_COLORS[3], STAGE_COLORS[2], PALE]})
    lines = alt.Chart({"values": [row | {"day": str(row["day"])} for row in rows]}).mark_line()
    return _svg(lines.encode(x=_calendar(rows), y=alt.Y("vehicles:Q", title=None), color=color))


def ages(rows: list[Row]) -> Markup:
    kinds = ["Arrival seen", "At least this old"]
    bars = _by_days(rows, "Days on the lot so far", lambda row: kinds[not row["is_dated"]])
    return _svg(bars.encode(color=alt.Color("kind:N", scale={"domain": kinds, "range": [BLUE, PALE]}), order="kind:N"))


def expected(rows: list[Row], as_of: date) -> Markup:
    labels = [f"{day:%b} {day.day}" for day in (as_of + timedelta(1 + 7 * week) for week in range(WEEKS - 1))]
    bars = _bars(rows, [*labels, "Later"], 7, "Week beginning", lambda row: row["stage"])
    colors = dict(zip(STAGES.values(), STAGE_COLORS, strict=False))
    stages = [stage for stage in colors if any(row["stage"] == stage for row in rows)]
    color = alt.Color("kind:N", scale={"domain": stages, "range": [colors[stage] for stage in stages]}, sort=stages)
    return _svg(bars.encode(color=color, order=alt.Order("color_kind_sort_index:Q", sort="descending")), WIDE)


def _calendar(rows: list[Row]) -> alt.X:
    ticks = min(len({row["day"] for row in rows}) - 1, 6)
    return alt.X("day:T", title=None, scale={"type": "utc"}, axis={"format": "%b %-d", "tickCount": ticks})


def _by_days(rows: list[Row], title: str, kind: Callable[[Row], str]) -> alt.Chart:
    ends = range(BIN_DAYS, BINS * BIN_DAYS, BIN_DAYS)
    labels = [f"{end - BIN_DAYS + 1 if end > BIN_DAYS else 0}\N{EN DASH}{end}" for end in ends]
    return _bars(rows, [*labels, f"{ends[-1] + 1}+"], BIN_DAYS, title, kind)


def _bars(rows: list[Row], labels: list[str], step: int, title: str, kind: Callable[[Row], str]) -> alt.Chart:
    """Rows of `days` and `count`, in a bar per `step` days. The last bar takes all that lie beyond."""
    counts: Counter[tuple[str, str]] = Counter()
    for row in rows:
        counts[labels[min(max(row["days"] - 1, 0) // step, len(labels) - 1)], kind(row)] += row["count"]
    values = [{"bar": bar, "kind": name, "vehicles": count} for (bar, name), count in counts.items()]
    bars: alt.Chart = alt.Chart({"values": values}).mark_bar()
    return bars.encode(
        x=alt.X("bar:N", title=title, scale={"domain": labels, "paddingInner": 0.2}), y=alt.Y("vehicles:Q", title=None)
    )


def _svg(chart: alt.TopLevelMixin, width: int = HALF_WIDTH) -> Markup:
    frame = {"width": width, "height": HEIGHT, "autosize": {"type": "fit", "contains": "padding"}, "config": CONFIG}
    return Markup(vegalite_to_svg(chart.to_dict() | frame, allowed_base_urls=[]))
