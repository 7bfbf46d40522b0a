"""Charts as SVG, drawn by pygal. They hold no script and no style sheet, and suit a light or a dark page."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias
from xml.etree.ElementTree import Element

import pygal
from pygal.style import Style

from learnings_assets.domain.periods import DAY, LEVELS, Level, Period, stretches
from learnings_assets.domain.text.strings import dollars, plural

if TYPE_CHECKING:
    import pandas as pd

ACTIVITIES = {
    "building": "#4c7fe0",
    "fixing": "#e5604f",
    "configuring": "#efa930",
    "exploring": "#2bb3a3",
    "refactoring": "#9068dd",
    "reviewing": "#e583b8",
    "testing": "#7cb342",
    "documenting": "#6cc5ee",
    "other": "#a3a9b5",
}
JUDGEMENTS = dict(
    zip(
        ("summarize", "triage", "patterns", "narrate", "classify", "match"), ACTIVITIES.values(), strict=False
    )
)
STANDINGS = {
    "came back": "#e5604f",
    "pattern": "#efa930",
    "actioned": "#4c7fe0",
    "resolved": "#2bb3a3",
    "observation": "#a3a9b5",
}
_INK, _FONT_SIZE = "#858c99", 12
_BAR_WIDTH, _LABEL_WIDTH, ROW_HEIGHT = 16, 80, 30  # the least that each is given
_LABELS: dict[Level, str] = {"daily": "%-d %b", "weekly": "%-d %b", "monthly": "%b ’%y", "annual": "%Y"}
Row = Mapping[str, Any]
Amounts: TypeAlias = "pd.DataFrame | Sequence[Row]"  # each row with a day, a series and an amount


@dataclass(frozen=True)
class Frame:
    """The days that a chart covers, and its size."""

    first: date
    last: date
    width: int
    height: int = ROW_HEIGHT
    is_standalone: bool = False  # an image: it needs a legend of its own, and nobody can hover over it

    def periods(self, room: int) -> list[Period]:
        """The periods that cover these days, at the finest level that gives each `room` pixels."""
        for level in LEVELS:
            periods = _periods(level, self.first, self.last)
            if len(periods) * room <= self.width:
                break
        return periods


@cache
def _periods(level: Level, first: date, last: date) -> list[Period]:
    return stretches([Period.of(level, first), Period.of(level, last)], (last - first).days)[0]


def activity_chart(frame: Frame, calls: Amounts) -> str:
    """Stacked bars of tool calls over time, by kind of work."""
    return _stacked_bars(frame, calls, ACTIVITIES, "{:,.0f}".format, "tool calls", order_min=0)


def spending_chart(frame: Frame, costs: Amounts) -> str:
    """Stacked bars of dollars over time, by judgement."""
    return _stacked_bars(frame, costs, JUDGEMENTS, dollars, "spent", order_min=-3)


def _sums(amounts: Amounts, periods: Sequence[Period]) -> "pd.DataFrame":
    """Adds the amounts up, in a row for each period and a column for each series."""
    import pandas as pd  # takes 0.4 s, and most nights draw no bars

    table = pd.DataFrame(amounts, columns=["day", "series", "amount"])
    starts = table["day"].map({day: Period.of(periods[0].level, day).start for day in table["day"].unique()})
    sums = table.groupby([starts, "series"])["amount"].sum().unstack(fill_value=0)
    return sums.reindex([period.start for period in periods], fill_value=0)


def _stacked_bars(
    frame: Frame,
    amounts: Amounts,
    colours: Mapping[str, str],
    formatted: Callable[[float], str],
    unit: str,
    order_min: int,
) -> str:
    periods = frame.periods(_BAR_WIDTH)
    level, sums = periods[0].level, _sums(amounts, periods)
    totals = sums.sum(axis="columns")
    every = -(-len(periods) * _LABEL_WIDTH // frame.width)
    chart = _chart(
        pygal.StackedBar,
        frame,
        x_labels=[p.start.strftime(_LABELS[level]) * (n % every == 0) for n, p in enumerate(periods)],
        show_legend=frame.is_standalone,
        value_formatter=formatted,
        order_min=order_min,
        min_scale=2,
        max_scale=max(3, frame.height // 40),
        margin_right=14,
    )
    shown = [name for name in colours if name in sums]
    for name in shown:
        bars = []
        for period, amount, total in zip(periods, sums[name], totals, strict=True):
            note = f"{period.name}, {name}: {formatted(amount)} of {formatted(total)} {unit}"
            bars.append({"value": amount, "tooltip": note})
        chart.add(name, bars)
    return _rendered(chart, frame, [colours[name] for name in shown])


def standing_of(pattern: Row) -> str:
    """A pattern's status as the report names it, which is a key of `STANDINGS`."""
    return "came back" if pattern["recurred_on"] else str(pattern["status"])


def timeline(frame: Frame, rows: Sequence[tuple[str, str, Sequence[date]]], has_dates: bool) -> str:
    """Draws when patterns were seen, as dots whose area is the number of sessions.

    A row is a name, a standing, and a day for each session.
    """
    level, start = frame.periods(_BAR_WIDTH // 2)[0].level, frame.first.toordinal()
    ticks = [period for period in frame.periods(_LABEL_WIDTH // 8) if period.start >= frame.first]
    ticks = ticks[:: max(1, -(-len(ticks) * _LABEL_WIDTH // frame.width))]
    chart = _chart(
        pygal.XY,
        frame,
        xrange=(0, (frame.last + DAY).toordinal() - start),
        range=(0.5 - max(1, len(rows)), 0.5),
        x_labels=[
            {"value": p.start.toordinal() - start, "label": p.start.strftime(_LABELS[p.level])} for p in ticks
        ],
        y_labels=[{"value": -number, "label": ", ".join(row[:2])} for number, row in enumerate(rows)],
        show_x_labels=has_dates,
        show_y_labels=frame.is_standalone,
        show_legend=False,
        margin=0,
        margin_left=20,
        margin_right=20,
    )
    for number, (name, _, days) in enumerate(rows):
        dots = [
            {
                "value": (max(0, period.start.toordinal() - start), -number),
                "node": {"r": min(11, 3.5 * count**0.5 + 1)},
                "tooltip": f"{period.name}: {plural(count, 'session')}",
            }
            for period, count in sorted(Counter(Period.of(level, day) for day in days).items())
        ]
        chart.add(name, dots)
    if not rows:  # pygal draws no axis without a value
        chart.add("", [(0, 0)], show_dots=False)
    return _rendered(chart, frame, [STANDINGS[standing] for _, standing, _ in rows] or ["none"])


def _chart(kind: Any, frame: Frame, **options: object) -> Any:
    sizes = {f"{text}_font_size": _FONT_SIZE for text in ("label", "major_label", "legend")}
    shared = {"margin": 6, "truncate_label": -1, "truncate_legend": -1, "no_data_text": ""}
    return kind(
        width=frame.width,
        height=frame.height,
        explicit_size=frame.is_standalone,
        style=Style(**sizes),
        css=[],
        js=[],
        disable_xml_declaration=True,
        no_prefix=True,
        **shared | options,
    )


def _rendered(chart: Any, frame: Frame, colours: Sequence[str]) -> str:
    """Renders a chart as SVG with its colours inline, and without what pygal adds for its script."""

    def is_surplus(node: Element) -> bool:
        """Whether a node is only for pygal's script, or is a bar of no height."""
        names = set(node.get("class", "").split())
        if node.tag == "title":
            return frame.is_standalone or node.text == "Pygal"
        is_flat = "bar" in names and not float(next(node.iter("rect")).get("height", 0))
        unused = {"background", "tooltip-overlay", "text-overlay", "titles"}
        return node.tag not in ("g", "rect", "path", "text", "circle") or is_flat or bool(names & unused)

    def tidied(parent: Element) -> Element:
        parent[:] = [tidied(node) for node in parent if not is_surplus(node)]
        names = parent.attrib.pop("class", "").split()
        series = re.search(r"\bserie-(\d+)", " ".join([*names, parent.attrib.pop("id", "")]))
        for name, value in parent.items():
            parent.set(name, re.sub(r"(\.\d)\d+", r"\1", value))
        if series:
            parent.set("fill", colour := colours[int(series[1])])
            parent.set("color", colour)
        elif parent.tag == "text":
            parent.set("fill", _INK)
        elif parent.tag == "path":
            line = {"stroke": "currentColor", "stroke-opacity": ".45" if "reactive" in names else ".22"}
            parent.attrib |= line | {"fill": "none"}
        elif {"axis", "x"} <= set(names) or {"axis", "y"} <= set(names):
            parent.set("text-anchor", "middle" if "x" in names else "end")
            for guides in parent:
                guides[:] = [n for n in guides if n.tag == "text" or (n.tag == "path" and "y" in names)]
            parent[:] = [guides for guides in parent if guides.tag == "g"]
        return parent

    chart.add_xml_filter(tidied)
    chart.add_xml_filter(_with_font)
    return str(chart.render())


def _with_font(root: Element) -> Element:
    root.attrib |= {"font-size": str(_FONT_SIZE), "font-family": "system-ui, sans-serif", "color": _INK}
    return root
