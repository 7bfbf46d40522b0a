"""Starts a night from a command: it launches the job that the schedule or the UI would."""

from learnings_assets.defs.instance import open_instance
from learnings_assets.defs.jobs import backfill, nightly, run_range
from learnings_assets.defs.launching import create_run, execute
from learnings_assets.defs.resources import HomeResource, sharing
from learnings_assets.files import to_text
from learnings_assets.home.home import Home
from learnings_assets.pipeline.plan import Backfill


def start_night(home: Home, chosen: Backfill | None = None) -> None:
    """Run the nightly job, or the backfill job, to its end. What came of it is in the home's report."""
    resource = HomeResource(folder=to_text(home.paths.folder))
    job = (backfill if chosen else nightly).with_top_level_resources(
        {"home": resource.get_resource_definition()}
    )
    config = (
        {
            run_range.name: {
                "first": chosen.first.isoformat(),
                "last": chosen.last.isoformat(),
                "force": chosen.is_forced,
                "batch": chosen.is_batched,
                "shards": chosen.shard_count,
            }
        }
        if chosen
        else {}
    )
    with (
        home.writing(),
        open_instance(home.paths, home.report) as instance,
        sharing(home),
        home.report.attempt(f"finish the job {job.name}"),
    ):
        execute(instance, job, create_run(instance, job, config, {}))
