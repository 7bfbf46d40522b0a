"""The decorator that gives every asset its edges, partitions, checks, columns and code version."""

from collections.abc import Callable
from datetime import date, timedelta
from functools import cache
from importlib.metadata import version

import dagster as dg

from learnings_assets.analysts.claude.prompts import load_prompt
from learnings_assets.defs.checks import CHECKS
from learnings_assets.defs.lineage import table_metadata
from learnings_assets.defs.partitions import partitions_of
from learnings_assets.domain.ledger import Judgement
from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.pipeline.graph import GRAPH
from learnings_assets.settings import Settings

# An asset is defined late, because its partitions start where a home's history does.
LazyAsset = Callable[[Settings, date], dg.AssetsDefinition]
# Each day's first run materializes every asset, so one missed night warns and two fail.
_NIGHTLY = dg.FreshnessPolicy.time_window(fail_window=timedelta(hours=50), warn_window=timedelta(hours=26))


def asset(
    kinds: set[str], prompts: tuple[Judgement, ...] = (), name: str = "", description: str | None = None
) -> Callable[[Callable[..., object]], LazyAsset]:
    """Declare the graph's asset that a function is named after. `prompts` count towards its code version."""

    def decorate(step: Callable[..., object]) -> LazyAsset:
        key = name or step.__name__
        level = GRAPH[key].level

        def define(settings: Settings, first_day: date) -> dg.AssetsDefinition:
            days_back = settings.pattern_window_days - 1 if key == "patterns" else 0
            return dg.asset(
                name=key,
                description=description,
                deps=[_edge(key, upstream, days_back) for upstream in GRAPH[key].deps],
                partitions_def=partitions_of(level, first_day, settings.timezone) if level else None,
                backfill_policy=dg.BackfillPolicy.single_run() if level else None,
                output_required=False,  # a day that waits is not materialized
                check_specs=[check.spec(key) for check in CHECKS.get(key, ())],
                code_version=_code_version(prompts),
                freshness_policy=_NIGHTLY,
                group_name="learnings",  # one group, since the UI would show several folded up
                kinds=kinds,
                metadata=table_metadata(key),
            )(step)

        return define

    return decorate


def _edge(asset: str, upstream: str, days_back: int) -> dg.AssetDep:
    """Return the dependency. An open period, and the first, reach beyond the partitions that exist."""
    if not (GRAPH[asset].level and GRAPH[upstream].level):
        return dg.AssetDep(upstream)
    mapping = dg.TimeWindowPartitionMapping(
        start_offset=-days_back, allow_nonexistent_upstream_partitions=True
    )
    return dg.AssetDep(upstream, partition_mapping=mapping)


@cache
def _code_version(prompts: tuple[Judgement, ...]) -> str:
    """Return the release, with a hash of the prompts that the asset asks with."""
    hashed = fingerprint(*(load_prompt(name).version for name in prompts), length=8)
    return f"{version('learnings')}+{hashed}" if prompts else version("learnings")
