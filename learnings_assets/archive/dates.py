"""Reads dates as people write them in archive files."""

import re
from datetime import UTC, date, datetime

from learnings_assets.domain.periods import PLAUSIBLE_YEARS


def possible_days(written: str) -> set[date]:
    """The days that a spelling of a date can mean: two for 03/04/2026, none for nonsense."""
    try:
        days = {date.fromisoformat(written)}
    except ValueError:
        from dateutil import parser

        is_year_first = bool(re.match(r"\d{4}", written))
        orders = (False,) if is_year_first else (True,) if re.match(r"\d+\.", written) else (False, True)
        days = set()
        for is_day_first in orders:
            try:  # dateutil fills in what is missing, so it must agree with itself on two defaults
                both = {
                    parser.parse(written, default=default, dayfirst=is_day_first, ignoretz=True).date()
                    for default in (datetime(2001, 1, 1, tzinfo=UTC), datetime(2004, 3, 2, tzinfo=UTC))
                }
            except (ValueError, OverflowError):
                continue
            days |= both if len(both) == 1 else set()
    return {day for day in days if day.year in PLAUSIBLE_YEARS}
