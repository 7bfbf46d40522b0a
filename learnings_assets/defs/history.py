"""Reads and trims what Dagster has recorded of partitions. It uses the event log's internal tables."""

from collections.abc import Sequence
from datetime import date, datetime

import dagster as dg
import sqlalchemy
from dagster._core.storage.event_log import SqlEventLogStorage

from learnings_assets.defs.checks import CHECKS
from learnings_assets.domain.periods import local_day
from learnings_assets.files import bundled
from learnings_assets.home.clock import Clock

MOST_PRUNED = 200  # runs a night, so that a long history is worked off without a long night
_FINISHED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]


class InstanceRecords:
    """What the planner needs to know of the instance: see `pipeline.plan.Records`."""

    def __init__(self, instance: dg.DagsterInstance, clock: Clock) -> None:
        self._instance, self._clock = instance, clock

    def materialized(self, asset: str) -> set[date]:
        key = dg.AssetKey(asset)
        green = _execute(self._instance, "select_green_partitions", asset_key=key.to_string())
        not_wiped = self._instance.get_materialized_partitions(key)
        return set(map(date.fromisoformat, not_wiped.intersection(green)))

    def is_current(self, asset: str) -> bool:
        key = dg.AssetKey(asset)
        event = self._instance.get_latest_materialization_event(key)
        checks = [dg.AssetCheckKey(key, check.name) for check in CHECKS.get(asset, ())]
        results = self._instance.event_log_storage.get_latest_asset_check_execution_by_key(checks).values()
        is_from_today = (
            event is not None and local_day(event.timestamp, self._clock.zone) == self._clock.today
        )
        return is_from_today and all(result.status.name == "SUCCEEDED" for result in results)


def withdraw(instance: dg.DagsterInstance, asset: dg.AssetKey, partitions: Sequence[str]) -> None:
    """Make partitions show as missing again. Their runs keep their logs.

    Today is materialized while still empty. If its sessions then wait for budget, it must not stay green.
    Dagster's own `wipe_asset_partitions` is not implemented for SQLite.
    """
    if partitions:
        _execute(instance, "detach_partition_events", asset_key=asset.to_string(), partitions=partitions)
        instance.wipe_asset_cached_status([asset])


def prune(instance: dg.DagsterInstance, before: datetime) -> int:
    """Delete the runs from before a moment that no partition's status rests on. Return how many."""
    needed = set(_execute(instance, "select_needed_runs"))
    old = instance.get_run_ids(dg.RunsFilter(statuses=_FINISHED, created_before=before))
    pruned = [run_id for run_id in old if run_id not in needed][-MOST_PRUNED:]
    for run_id in pruned:
        instance.delete_run(run_id)
        _execute(instance, "delete_check_executions", run_id=run_id)
    return len(pruned)


def _execute(instance: dg.DagsterInstance, name: str, **parameters: object) -> list[str]:
    """Run a statement in the event log's database, and return its first column."""
    storage = instance.event_log_storage
    assert isinstance(storage, SqlEventLogStorage)
    statement = sqlalchemy.text(bundled("sql", f"sqlite/dagster/{name}.sql")).bindparams(
        *(
            sqlalchemy.bindparam(key, value, expanding=isinstance(value, list))
            for key, value in parameters.items()
        )
    )
    with storage.index_transaction() as connection:
        result = connection.execute(statement)
        return list(result.scalars()) if result.returns_rows else []
