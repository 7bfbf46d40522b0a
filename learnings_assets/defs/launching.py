"""Launches runs in this process so that the UI can re-execute them. It uses Dagster's internal API."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import dagster as dg
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.execution.api import execute_run
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteRepositoryOrigin

# As workspace.yaml and `learnings ui` name it. The UI looks a run's job up there.
_REPOSITORY = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin("learnings"), "__repository__")
_QUIET = {"console": {"config": {"log_level": "CRITICAL"}}}  # the event log still gets everything
_FORMER_TAG = "learnings/under_lock"  # of the runs in older homes, which have no origin


def create_run(
    instance: dg.DagsterInstance,
    job: dg.JobDefinition,
    ops: Mapping[str, Any],
    tags: Mapping[str, str],
    asset: str | None = None,
) -> dg.DagsterRun:
    """Record a run of a job, or of one asset in it. `ops` is each step's config. Hold the home's lock."""
    selection = {dg.AssetKey(asset)} if asset else None
    config = {"loggers": _QUIET, "ops": {name: {"config": values} for name, values in ops.items()}}
    return instance.create_run_for_job(
        job,
        run_config=config,
        tags=tags,
        asset_selection=selection,
        remote_job_origin=_REPOSITORY.get_job_origin(job.name),
    )


def execute(instance: dg.DagsterInstance, job: dg.JobDefinition, run: dg.DagsterRun) -> None:
    """Execute a run. A `Failure` tells of what is in the home's report already; other errors are raised."""
    try:
        with suppress(dg.Failure):
            execute_run(InMemoryJob(job), run, instance, raise_on_error=True)
    except dg.DagsterExecutionInterruptedError:
        raise KeyboardInterrupt from None


def close_killed_runs(instance: dg.DagsterInstance, but: str) -> None:
    """Fail the runs that a killed night left open. The caller holds the lock, so none of them is going.

    A run that the UI or the daemon launched may be waiting for the lock. Only those have a code origin.
    """
    unfinished = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
    for run in instance.get_runs(dg.RunsFilter(statuses=unfinished)):
        if (
            run.run_id != but
            and not run.job_code_origin
            and (run.remote_job_origin or _FORMER_TAG in run.tags)
        ):
            instance.report_run_failed(run, "Its process was killed. A later run took up its work.")
