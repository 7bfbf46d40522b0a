"""The two jobs that a person launches. Each run of them is a night, which launches a run for each request."""

import dagster as dg
from pydantic import Field

from learnings_assets.defs.nightly import materialize_night
from learnings_assets.defs.resources import HomeResource
from learnings_assets.domain.errors import UsageError
from learnings_assets.pipeline.plan import Backfill


class BackfillConfig(dg.Config):
    first: str = Field(description='The first day, such as 2026-03-02, or a period: 2026-03, or "2026".')
    last: str = Field(description="The last day, or a period.")
    force: bool = Field(False, description="Summarize again, and restate sealed rollups.")
    batch: bool = Field(False, description="With claude-api: submit a batch, at half the price.")
    shards: int = Field(0, description="Have `learnings scale-worker`s summarize, in so many shards.")


@dg.op(out=dg.Out(dg.Nothing))
def run_what_is_due(context: dg.OpExecutionContext, home: HomeResource) -> None:
    """Ask the planner what is due, and launch a run for each asset and range."""
    with home.open() as opened:
        materialize_night(context, opened, None)


@dg.op(out=dg.Out(dg.Nothing))
def run_range(context: dg.OpExecutionContext, config: BackfillConfig, home: HomeResource) -> None:
    """Launch a run for each asset, on the chosen days and the periods that hold them."""
    try:
        chosen = Backfill.between(config.first, config.last, config.force, config.batch, config.shards)
    except UsageError as error:
        raise dg.Failure(str(error)) from None
    with home.open() as opened:
        materialize_night(context, opened, chosen)


@dg.job(executor_def=dg.in_process_executor)
def nightly() -> None:
    """Start here: this is `learnings run`. It reads new transcripts, and builds all that is due."""
    run_what_is_due()


@dg.job(executor_def=dg.in_process_executor)
def backfill() -> None:
    """This is `learnings backfill`. It builds a range of days, which you give in the Launchpad."""
    run_range()
