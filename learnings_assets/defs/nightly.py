"""Runs a night in Dagster: one run for each of the planner's requests, and one page for them all."""

from datetime import date, timedelta
from typing import Any

import dagster as dg
from dagster._core.events import EngineEventData

from learnings_assets.defs.assets import asset_definitions
from learnings_assets.defs.history import InstanceRecords, prune
from learnings_assets.defs.launching import close_killed_runs, create_run, execute
from learnings_assets.defs.partitions import key_of
from learnings_assets.defs.previews import Metadata
from learnings_assets.defs.resources import sharing
from learnings_assets.home.home import Home
from learnings_assets.pipeline.graph import Request
from learnings_assets.pipeline.night import run_night
from learnings_assets.pipeline.plan import Backfill
from learnings_assets.services.outcome import Outcome, outcome_of

NIGHT_TAG = "learnings/night"


def materialize_night(context: dg.OpExecutionContext, home: Home, backfill: Backfill | None) -> None:
    """Run the night as the step of a job. It fails if the command would exit 1, and says the same."""
    instance, run_id = context.instance, context.run.run_id
    label = f"{home.clock.today}-{run_id[:8]}"
    instance.add_run_tags(run_id, {NIGHT_TAG: label})
    close_killed_runs(instance, but=run_id)
    launcher = _Launcher(instance, label, run_id)
    with sharing(home):
        run_night(home, backfill, launcher.launch, InstanceRecords(instance, home.clock))
    with home.report.attempt("prune Dagster's old runs"):
        prune(instance, before=home.clock.now() - timedelta(days=home.settings.run_history_days))
    with home.database.tables() as tables:
        outcome = outcome_of(home, tables)
    _tell(context, outcome, launcher.links())


def _tell(context: dg.OpExecutionContext, outcome: Outcome, links: Metadata) -> None:
    """Put what the command prints on the run's page, with links to the night's runs."""
    context.log.info("\n".join(outcome.lines))
    for line in outcome.notices:
        (context.log.error if line.startswith("Error") else context.log.warning)(line)
    if outcome.failures:
        raise dg.Failure("\n".join(line for line in outcome.notices if line.startswith("Error")), links)
    context.add_output_metadata(links)


class _Launcher:
    """Launches each request as a run of Dagster's own asset job, as materializing in the UI does."""

    def __init__(self, instance: dg.DagsterInstance, label: str, night_run_id: str) -> None:
        self._instance, self._label, self._night_run_id = instance, label, night_run_id
        self._job: dg.JobDefinition | None = None
        self._first_day = date.max
        self._launched: dict[str, str] = {}  # what each run builds, by its id

    def launch(self, home: Home, request: Request) -> None:
        first_day = min(request.days, default=home.clock.today)
        if not self._job or first_day < self._first_day:
            self._first_day = first_day.replace(month=1, day=1)  # so that it seldom has to be defined again
            definitions = asset_definitions(home.paths.folder, home.settings, self._first_day)
            self._job = definitions.resolve_implicit_global_asset_job_def()
        tags = {NIGHT_TAG: self._label}
        if periods := request.periods:
            tags["dagster/asset_partition_range_start"] = key_of(periods[0])
            tags["dagster/asset_partition_range_end"] = key_of(periods[-1])
        run = create_run(self._instance, self._job, _config_of(request), tags, request.asset)
        night = {"night": dg.MetadataValue.dagster_run(self._night_run_id)}
        self._instance.report_engine_event(f"Part of the night {self._label}.", run, EngineEventData(night))
        span = " to ".join(dict.fromkeys(period.name for period in (*periods[:1], *periods[-1:])))
        self._launched[run.run_id] = f"{request.asset} {span}".strip()
        execute(self._instance, self._job, run)

    def links(self) -> Metadata:
        """Return a link to the list of the night's runs, and to each run that failed."""
        failed = self._instance.get_run_ids(
            dg.RunsFilter(tags={NIGHT_TAG: self._label}, statuses=[dg.DagsterRunStatus.FAILURE])
        )
        return {
            f"the night's {len(self._launched)} runs": dg.MetadataValue.url(
                f"/runs?q[0]=tag:{NIGHT_TAG}={self._label}"
            ),
            **{
                f"failed: {what}": dg.MetadataValue.dagster_run(run_id)
                for run_id, what in self._launched.items()
                if run_id in failed
            },
        }


def _config_of(request: Request) -> dict[str, Any]:
    """Return the request's options as its step's config, so that re-executing the run does the same."""
    options = {
        "force": request.is_forced,
        "batch": request.is_batched,
        "shards": request.shard_count,
        "since": request.since and request.since.isoformat(),
    }
    given = {name: value for name, value in options.items() if value}
    return {request.asset: given} if given else {}
