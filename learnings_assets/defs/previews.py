"""Previews of an asset's rows, narrow enough to read on a laptop."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

import dagster as dg
import pandas as pd

from learnings_assets.domain.text.markdown import inert
from learnings_assets.domain.text.strings import one_line

Metadata = dict[str, Any]
PREVIEW_ROWS = 20
_LONGEST_CELL = 300


def text(value: object) -> str:
    """Return a value as one line of Markdown that shows it as it is."""
    return inert(one_line(str(value), _LONGEST_CELL)).replace("|", "\\|")


def preview(frame: pd.DataFrame) -> dg.MetadataValue[str]:
    """Return the first rows as a Markdown table."""
    if frame.empty:
        return dg.MetadataValue.md("None.")
    cells = frame.head(PREVIEW_ROWS).to_numpy(object, na_value="")
    rows: list[Iterable[str]] = [
        frame.columns,
        ["---"] * len(frame.columns),
        *(map(text, row) for row in cells),
    ]
    return dg.MetadataValue.md("\n".join(f"| {' | '.join(row)} |" for row in rows) + more(len(frame)))


def more(row_count: int) -> str:
    """Return the line that says how many rows a preview leaves out."""
    return f"\n\nAnd {row_count - PREVIEW_ROWS:,} more." if row_count > PREVIEW_ROWS else ""


def previews_by_day(frame: pd.DataFrame, days: Sequence[date]) -> dict[date, Metadata]:
    """Return the row count and a preview for each day. The frame has a column `day`."""
    groups = dict(list(frame.drop(columns="day").groupby(frame["day"])))
    frames = {day: groups.get(day, frame.iloc[:0]) for day in days}
    return {
        day: {"dagster/partition_row_count": len(rows), "preview": preview(rows)}
        for day, rows in frames.items()
    }
