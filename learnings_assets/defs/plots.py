"""The report's charts, as images in an asset's metadata."""

import base64
from datetime import date

import dagster as dg

from learnings_assets.domain.periods import DAY
from learnings_assets.report import charts
from learnings_assets.warehouse.database import Warehouse

RECENT_DAYS, MOST_PATTERNS = 30, 10
_WIDTH, _HEIGHT = 640, 200
Plots = dict[str, dg.MetadataValue[str]]


def _image(name: str, svg: str) -> Plots:
    return {
        name: dg.MetadataValue.md(
            f"![{name}](data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()})"
        )
    }


def activity_plot(tables: Warehouse, first: date, last: date) -> Plots:
    rows = tables.rows("report/select_daily_activity", first=first, last=last)
    frame = charts.Frame(first, last, _WIDTH, _HEIGHT, is_standalone=True)
    return _image("tool calls by kind of work", charts.activity_chart(frame, rows)) if rows else {}


def spending_plot(tables: Warehouse, today: date) -> Plots:
    frame = charts.Frame(today - DAY * (RECENT_DAYS - 1), today, _WIDTH, _HEIGHT, is_standalone=True)
    rows = tables.rows("report/select_daily_spending", first=frame.first, last=frame.last)
    return _image(f"spend in {RECENT_DAYS} days", charts.spending_chart(frame, rows)) if rows else {}


def pattern_plot(tables: Warehouse, today: date) -> Plots:
    """Return a timeline of the patterns that were seen last."""
    rows = tables.rows("patterns/select_latest_patterns", most=MOST_PATTERNS)
    if not rows:
        return {}
    lines = [(row["pattern_id"], charts.standing_of(row), row["days"]) for row in rows]
    days = [today, *(day for row in rows for day in row["days"])]
    frame = charts.Frame(
        min(days), max(days), _WIDTH, charts.ROW_HEIGHT * (len(rows) + 1), is_standalone=True
    )
    return _image("timeline", charts.timeline(frame, lines, has_dates=True))
