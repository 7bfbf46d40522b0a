"""The four rollup assets, which share one implementation."""

from pathlib import Path

import dagster as dg
from pydantic import Field

from learnings_assets.archive.rollups import without_links
from learnings_assets.defs.assets.declare import LazyAsset, asset
from learnings_assets.defs.assets.step import Events, Step
from learnings_assets.defs.plots import activity_plot
from learnings_assets.defs.previews import Metadata
from learnings_assets.defs.resources import HomeResource
from learnings_assets.domain.periods import Level, Period
from learnings_assets.files import decode
from learnings_assets.frontmatter import body_of
from learnings_assets.pipeline.rollups.inputs import PeriodState, late_periods, period_states
from learnings_assets.warehouse.database import Warehouse

_GRAINS: dict[Level, str] = {
    "daily": "One rollup per day, from its sessions, items and patterns, without what people have closed.",
    "weekly": "One rollup per week, Monday to Sunday, from its days.",
    "monthly": "One rollup per month, from its whole weeks and its other days.",
    "annual": "One rollup per year, from its months.",
}


class RollupConfig(dg.Config):
    force: bool = Field(False, description="Restate sealed rollups: write their next revision.")


def _rollups(level: Level) -> LazyAsset:
    description = f"{_GRAINS[level]} It is sealed once its period is complete, and then never changes."

    @asset({"duckdb", "markdown"}, ("narrate",), f"{level}_rollups", description)
    def rollups(context: dg.AssetExecutionContext, config: RollupConfig, home: HomeResource) -> Events:
        with home.open() as opened:
            step = Step(context, opened, is_forced=config.force)
            built = step.build() or set()
            with opened.database.tables() as tables:
                states = period_states(tables)
                metadata = {
                    period.start: _describe(opened.paths.archive, tables, period, states.get(period), built)
                    for period in step.request.periods
                }
            yield from step.finish_days(metadata)

    return rollups


ROLLUPS = [_rollups(level) for level in _GRAINS]


def _describe(
    archive: Path, tables: Warehouse, period: Period, state: PeriodState | None, built: set[Period]
) -> Metadata:
    metadata: Metadata = {"period": period.name, "outcome": _outcome(tables, state, period in built)}
    if not state or not state.path:
        return metadata
    file = archive / state.path
    metadata |= {
        "revision": state.revision,
        "session_count": state.counts.session_count,
        "item_count": state.counts.item_count,
        "tool_call_count": state.counts.tool_call_count,
        "output_tokens": state.counts.output_tokens,
        "path": dg.MetadataValue.path(file),
        "preview": dg.MetadataValue.md(without_links(body_of(decode(file.read_bytes())))),
    }
    return metadata if period.level == "daily" else metadata | activity_plot(tables, period.start, period.end)


def _outcome(tables: Warehouse, state: PeriodState | None, was_built: bool) -> str:
    if state is None:
        return "No sessions, so no rollup."
    if not state.is_sealed:
        return "Open: it is rebuilt until its period is complete."
    if was_built:
        return "Built and sealed."
    is_late = state.period in late_periods(tables)
    late = f" It has late data, which `learnings restate {state.period.name}` takes in." if is_late else ""
    return f"Already sealed, so nothing was changed.{late}"
