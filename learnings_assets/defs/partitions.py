"""Days, weeks, months and years, from where the history starts up to the period that is still open."""

from datetime import date

import dagster as dg

from learnings_assets.domain.periods import Level, Period

_STARTS: dict[Level, str] = {
    "daily": "0 0 * * *",
    "weekly": "0 0 * * 1",
    "monthly": "0 0 1 * *",
    "annual": "0 0 1 1 *",
}


def partitions_of(level: Level, first_day: date, timezone: str) -> dg.TimeWindowPartitionsDefinition:
    return dg.TimeWindowPartitionsDefinition(
        start=key_of(Period.of(level, first_day)),  # Dagster would round it up, and lose the first period
        cron_schedule=_STARTS[level],
        timezone=timezone,
        fmt="%Y-%m-%d",
        end_offset=1,
    )


def key_of(period: Period) -> str:
    return period.start.isoformat()
