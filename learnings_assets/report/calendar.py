"""The heat map's layout: months of weeks of days, each day shaded by its sessions."""

import calendar
import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from learnings_assets.domain.periods import Period

SHADES = 4


@dataclass(frozen=True)
class Day:
    date: date
    session_count: int
    shade: int  # from 0 to SHADES


@dataclass(frozen=True)
class Month:
    period: Period
    weeks: list[tuple[Period, list[Day | None]]]  # None for a day of another month


def months(session_counts: Mapping[date, int]) -> list[Month]:
    """Lays out the months of these days, newest first.

    Shades are relative to the 95th percentile, so that one very busy day does not make the rest look pale.
    """
    counts = sorted(filter(None, session_counts.values()))
    busy = counts[(len(counts) - 1) * 95 // 100] if counts else 1

    def day(on: date) -> Day:
        count = session_counts.get(on, 0)
        return Day(on, count, min(SHADES, math.ceil(SHADES * count / max(busy, SHADES - 1))))

    return [
        Month(
            month,
            [
                (Period.of("weekly", week[0]), [day(on) if month.holds(on) else None for on in week])
                for week in calendar.Calendar().monthdatescalendar(month.start.year, month.start.month)
            ],
        )
        for month in sorted({Period.of("monthly", on) for on in session_counts}, reverse=True)
    ]
