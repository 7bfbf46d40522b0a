"""The main job, its schedule, and all the definitions together."""

import dagster as dg

from learnings_assets.defs.assets import HomeResource
from learnings_assets.defs.jobs import asset_definitions
from learnings_assets.defs.nightly import run_nightly
from learnings_assets.home.home import Home
from learnings_assets.pipeline.plan import first_day


@dg.op
def run_what_is_due(context: dg.OpExecutionContext, home: HomeResource) -> None:
    run_nightly(home, context.instance)
    for line in home.journal.highlights:
        context.log.info(line)
    if home.journal.failures:
        raise dg.Failure("\n".join(home.journal.failures))


@dg.job(executor_def=dg.in_process_executor)
def nightly() -> None:
    """Reads new transcripts, materializes every partition that is due, files tickets and publishes."""
    run_what_is_due()


def build_definitions(home: Home) -> dg.Definitions:
    at = home.settings.nightly_time
    schedule = dg.ScheduleDefinition(
        name="every_night",
        job=nightly,
        cron_schedule=f"{at.minute} {at.hour} * * *",
        execution_timezone=home.settings.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    return dg.Definitions.merge(
        asset_definitions(home, first_day(home)), dg.Definitions(jobs=[nightly], schedules=[schedule])
    )
