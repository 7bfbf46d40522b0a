"""The schedule that starts the nightly job."""

import dagster as dg

from learnings_assets.defs.jobs import nightly
from learnings_assets.settings import Settings


def every_night(settings: Settings) -> dg.ScheduleDefinition:
    at = settings.nightly_time
    return dg.ScheduleDefinition(
        name="every_night",
        description="Starts the nightly job at `nightly_at`, while the UI is running.",
        job=nightly,
        cron_schedule=f"{at.minute} {at.hour} * * *",
        execution_timezone=settings.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
