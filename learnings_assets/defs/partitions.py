"""Days, weeks, months and years, from where the history starts up to the period that is still open."""

from datetime import date

import dagster as dg

from learnings_assets.domain.periods import Level, Period

Partitions = dict[Level, dg.TimeWindowPartitionsDefinition]
_STARTS: dict[Level, str] = {
    "daily": "0 0 * * *",
    "weekly": "0 0 * * 1",
    "monthly": "0 0 1 * *",
    "annual": "0 0 1 1 *",
}


def build_partitions(first_day: date, timezone: str) -> Partitions:
    return {
        level: dg.TimeWindowPartitionsDefinition(
            start=key_of(Period.of(level, first_day)),  # Dagster would round it up, and lose the first period
            cron_schedule=cron,
            timezone=timezone,
            fmt="%Y-%m-%d",
            end_offset=1,
        )
        for level, cron in _STARTS.items()
    }


def key_of(period: Period) -> str:
    return period.start.isoformat()


def days_of(context: dg.AssetExecutionContext) -> list[date]:
    """The first day of each partition in the run."""
    return [date.fromisoformat(key) for key in context.partition_keys]
