"""What Dagster has recorded in a world's home, read as the UI reads it."""

from contextlib import contextmanager

import dagster as dg
import time_machine

from learnings_assets.definitions import defs
from learnings_assets.defs.instance import open_instance
from learnings_assets.domain.periods import LEVELS
from tests.world import days_ago

DAILY = ("sessions", "items", "patterns", "daily_rollups")
ASSETS = {
    "transcripts",
    "changes",
    "tickets",
    "memory",
    "published",
    *DAILY,
    *(f"{level}_rollups" for level in LEVELS),
}


def day(count):
    return days_ago(count).date().isoformat()


@contextmanager
def recorded(world):
    home = world.home()
    with time_machine.travel(world.now), open_instance(home.paths, home.report) as instance:
        yield Records(instance)


class Records:
    def __init__(self, instance):
        self.instance, self.definitions = instance, defs()

    def colours(self, asset):
        """By partition. One that is missing is left out."""
        partitions = self.definitions.resolve_assets_def(asset).partitions_def
        keys = partitions.get_partition_keys()
        statuses = self.instance.get_status_by_partition(dg.AssetKey(asset), keys, partitions) or {}
        names = {"MATERIALIZED": "green", "FAILED": "red", "IN_PROGRESS": "blue"}
        return {key: names[status.value] for key, status in statuses.items() if status}

    def metadata(self, asset, partition=None, of="materializations"):
        chosen = dg.AssetRecordsFilter(dg.AssetKey(asset), asset_partitions=partition and [partition])
        (record,) = getattr(self.instance, f"fetch_{of}")(chosen, limit=1).records
        return {name: value.value for name, value in record.asset_event.metadata.items()}

    def failed_checks(self):
        keys = list(self.definitions.resolve_asset_graph().asset_check_keys)
        latest = self.instance.event_log_storage.get_latest_asset_check_execution_by_key(keys)
        assert len(latest) == 8
        return {
            (k.asset_key.path[0], k.name) for k, result in latest.items() if result.status.name != "SUCCEEDED"
        }

    def last_night(self):
        """The night's own run, and those that it launched, by asset."""
        night = next(run for run in self.instance.get_runs() if run.job_name in ("nightly", "backfill"))
        runs = self.instance.get_runs(dg.RunsFilter(tags={"learnings/night": night.tags["learnings/night"]}))
        return night, {key.path[0]: run for run in runs for key in run.asset_selection or ()}

    def log(self, run):
        return "\n".join(
            entry.user_message + str(entry.dagster_event or "")
            for entry in self.instance.all_logs(run.run_id)
        )

    def materialize(self, *assets, first=None, last=None, config=None):
        """As from the UI: outside a night, and without the assets that are not named."""
        tags = {
            "dagster/asset_partition_range_start": first,
            "dagster/asset_partition_range_end": last or first,
        }
        return self.definitions.resolve_implicit_global_asset_job_def().execute_in_process(
            {"ops": config or {}},
            self.instance,
            raise_on_error=False,
            tags=tags if first else {},
            asset_selection=list(map(dg.AssetKey, assets)),
        )
