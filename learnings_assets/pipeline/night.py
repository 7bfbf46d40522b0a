"""The one loop that runs a night or a backfill, whoever starts it."""

from collections.abc import Callable

from learnings_assets.home.home import Home
from learnings_assets.pipeline.graph import Request, build
from learnings_assets.pipeline.plan import Backfill, Records, plan_night
from learnings_assets.pipeline.sessions.forced_progress import ForcedProgress


def run_night(
    home: Home,
    backfill: Backfill | None = None,
    launch: Callable[[Home, Request], object] = build,
    records: Records | None = None,
) -> None:
    """Run the planner's requests in turn. One that fails is in the run's report, and stops no later one.

    `launch` calls `build`: in a Dagster run, or directly where no record is wanted, as in a dry run.
    """
    with home.writing():
        home.report.is_first = not any((home.paths.archive / "rollups").glob("*/*"))
        if (
            backfill and backfill.is_forced and not backfill.is_batched
        ):  # batches do that in their first round
            home.model.retry_parked()
        for request in plan_night(home, backfill, records):
            with home.report.attempt(f"materialize {request.asset}"):
                launch(home, request)
        home.report.save_setbacks(home.paths)
        if backfill and backfill.is_forced and not home.report.setbacks:
            ForcedProgress(home.paths, home.settings).clear(backfill.first, backfill.last)
