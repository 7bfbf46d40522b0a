"""The `scale` extra: a job on the Celery executor that has shards of sessions summarized by workers.

Only `backfill --shards` and `scale-worker` import this. Addresses may hold passwords, so Dagster is given
the names of their variables, and neither a run's record nor a message in Redis holds them.
"""

import json
import os
import threading
import warnings
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
import sqlalchemy
from celery import Celery
from dagster_celery import celery_executor
from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task
from kombu.exceptions import OperationalError
from redis import RedisError

from learnings_assets.domain.errors import HaltedError, LearningsError, UsageError
from learnings_assets.files import to_text, write_atomically
from learnings_assets.home.home import Home
from learnings_assets.home.run_report import RunReport
from learnings_assets.pipeline.sessions.pending import Selection
from learnings_assets.pipeline.sessions.shards import ShardRun, dealt, summarize_shard

POSTGRES_URL, REDIS_URL = "LEARNINGS_POSTGRES_URL", "LEARNINGS_REDIS_URL"
_DRIVER_URL = "LEARNINGS_POSTGRES_DRIVER_URL"  # made from POSTGRES_URL, in each process
_ANSWER_SECONDS = 10
_CELERY = {
    # A step is acknowledged when it has ended, so Redis hands a dead worker's step to another. It does
    # that to a live worker's too, and then the second worker stands by at the shard's lock.
    "task_acks_late": True,
    "task_reject_on_worker_lost": True,
    "worker_prefetch_multiplier": 1,
    "broker_transport_options": {
        "visibility_timeout": 15,
        "unacked_restore_interval": 2,
        "unacked_restore_throttle": 1,
        "max_retries": 3,
    },
    "task_default_queue": "dagster",
}
_INSTANCE = {
    "telemetry": {"enabled": False},
    "nux": {"enabled": False},
    "compute_logs": {
        "module": "dagster._core.storage.noop_compute_log_manager",
        "class": "NoOpComputeLogManager",
    },
    "storage": {"postgres": {"postgres_url": {"env": _DRIVER_URL}}},
}


class ShardsConfig(dg.Config):
    folder: str
    shard_count: int


@dg.op(out=dg.DynamicOut())
def fan_out(config: ShardsConfig) -> Iterator[dg.DynamicOutput[tuple[str, int]]]:
    """One output for each shard that the host has dealt."""
    for shard in range(config.shard_count):
        yield dg.DynamicOutput((config.folder, shard), mapping_key=str(shard))


@dg.op(out=dg.Out(dg.Nothing))
def summarize(context: dg.OpExecutionContext, shard: tuple[str, int]) -> None:
    """Writes the session files of one shard, within its share of the budget."""
    try:
        report = summarize_shard(ShardRun(Path(shard[0])), shard[1])
    except HaltedError as error:  # a message that outlived its backfill is no failure of that run
        context.log.warning(str(error))
        return
    context.add_output_metadata({"summarized": len(report.summarized), "failures": len(report.failures)})


@dg.job(executor_def=celery_executor)
def summarize_shards() -> None:
    fan_out().map(summarize)


def require_workers() -> None:
    """Raise unless both servers and a worker answer."""
    with _connect() as app:
        if not app.control.ping(timeout=_ANSWER_SECONDS, limit=1):
            raise LearningsError(f"No worker answers at {REDIS_URL}. Start `learnings scale-worker` first.")


def summarize_on_workers(home: Home, selection: Selection, shard_count: int) -> None:
    """Have workers summarize the selection. What they leave undone stays pending, for the host."""
    with dealt(home, selection, shard_count) as shard_run:
        if not shard_run:
            return
        try:
            require_workers()
        except LearningsError as error:  # as when the run is re-executed in the UI
            home.report.warnings.append(f"The shards were left to this host: {error}")
            return
        folder = home.paths.folder.absolute()
        tags = {"learnings/home": f"{home.settings.machine}:{to_text(folder)}"}
        with (
            _instance(folder / "dagster-scale", tags) as instance,
            home.report.attempt("finish the job summarize_shards"),
        ):
            _execute(home.report, instance, shard_run, tags)


def run_worker() -> None:
    """Serve shards until stopped, one at a time. A shard makes its calls side by side."""
    app = _connect()
    create_task(app)
    name = f"learnings-{os.getpid()}@%h"
    options = ["--concurrency=1", "--loglevel=INFO", "--without-gossip", "--without-mingle"]
    app.worker_main(["--quiet", "worker", f"--hostname={name}", *options])


def _address(variable: str, *schemes: str) -> str:
    url = os.environ.get(variable, "").strip()
    if url.partition("://")[0] not in schemes:
        raise UsageError(f"{variable} names no server. Set it to an address such as {schemes[0]}://HOST/DB.")
    return url


def _connect() -> Celery:
    """Return the Celery app. First try both servers, whose clients would retry for long."""
    postgres, redis = _address(POSTGRES_URL, "postgresql", "postgres"), _address(REDIS_URL, "redis", "rediss")
    # The driver that dagster-postgres installs is not the one that SQLAlchemy 2.1 assumes.
    os.environ[_DRIVER_URL] = f"postgresql+psycopg2://{postgres.partition('://')[2]}"
    try:
        sqlalchemy.create_engine(
            os.environ[_DRIVER_URL],
            poolclass=sqlalchemy.NullPool,
            connect_args={"connect_timeout": _ANSWER_SECONDS},
        ).connect().close()
    except (sqlalchemy.exc.SQLAlchemyError, ValueError) as error:
        raise _unusable(POSTGRES_URL, getattr(error, "orig", error)) from None
    app = make_app({"broker": redis, "backend": redis, "config_source": _CELERY})
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
    except (OperationalError, RedisError, ValueError) as error:
        raise _unusable(REDIS_URL, error) from None
    return app


def _unusable(variable: str, error: object) -> LearningsError:
    cause = str(error).partition("\n")[0].rstrip(".")
    return LearningsError(f"{variable} cannot be used: {cause}. Correct it, or start that server.")


@contextmanager
def _instance(folder: Path, tags: dict[str, str]) -> Iterator[dg.DagsterInstance]:
    """Open the instance in Postgres. Its folder holds the steps' outputs, so workers must share it."""
    write_atomically(folder / "dagster.yaml", json.dumps(_INSTANCE, indent=2))
    with dg.DagsterInstance.from_config(str(folder)) as instance:
        _close_runs(instance, tags)
        try:
            yield instance
        finally:
            _close_runs(instance, tags)


def _close_runs(instance: dg.DagsterInstance, tags: dict[str, str]) -> None:
    """Fail the home's unfinished runs. We hold its lock, so none of them can still be going."""
    unfinished = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTED]
    for run in instance.get_runs(dg.RunsFilter(statuses=unfinished, tags=tags)):
        instance.report_run_failed(run, "Its host was stopped. The next backfill takes up its work.")


def _execute(
    report: RunReport, instance: dg.DagsterInstance, shard_run: ShardRun, tags: dict[str, str]
) -> None:
    count = len(shard_run.orders().shards)
    redis = {"env": REDIS_URL}
    config: dict[str, Any] = {
        "execution": {"config": {"broker": redis, "backend": redis, "config_source": _CELERY}},
        "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
        "ops": {"fan_out": {"config": {"folder": str(shard_run.folder), "shard_count": count}}},
    }
    # The executor registers its one task anew for each step.
    warnings.filterwarnings("ignore", "Task name 'execute_plan' is already registered")
    ended = Future[None]()

    def execute() -> None:
        try:
            job = dg.reconstructable(summarize_shards)
            dg.execute_job(job, instance, config, tags, raise_on_error=True)
            ended.set_result(None)
        except BaseException as error:
            ended.set_exception(error)

    # In the main thread Dagster would take Ctrl-C, and then wait for the shards under way.
    threading.Thread(target=execute, daemon=True).start()
    while not wait([ended], timeout=1).done:
        done = sum(shard_run.report(shard) is not None for shard in range(count))
        report.on_progress("Summarizing shards", done, count)
    report.on_progress("Summarizing shards", count, count)
    ended.result()
