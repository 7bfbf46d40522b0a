"""The assets. They are made by functions, because their partitions start where a home's history does."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

import dagster as dg

from learnings_assets.defs.metadata import describe_days, describe_rollups, logged, preview, table_metadata
from learnings_assets.defs.partitions import Partitions, days_of
from learnings_assets.defs.plots import pattern_plot, spending_plot
from learnings_assets.domain.periods import LEVELS, Level, Period
from learnings_assets.home.home import Home
from learnings_assets.pipeline.items.triage import triage_days
from learnings_assets.pipeline.memory.refresh import embed_documents, memory_sizes, refresh_memory
from learnings_assets.pipeline.patterns.find import find_patterns
from learnings_assets.pipeline.published import publish
from learnings_assets.pipeline.rollups.build import build_rollups
from learnings_assets.pipeline.sessions.forced_progress import ForcedProgress
from learnings_assets.pipeline.sessions.summarize import summarize_days
from learnings_assets.pipeline.tickets.file_tickets import file_tickets
from learnings_assets.pipeline.transcripts import capture

HomeResource = dg.ResourceParam[Home]
Result = dg.MaterializeResult[Any]
# Each day's first run materializes every asset, so one missed night warns and two fail.
NIGHTLY = dg.FreshnessPolicy.time_window(fail_window=timedelta(hours=50), warn_window=timedelta(hours=26))
GROUP = "learnings"  # one group, since the UI would show several folded up
ROLLUPS = {level: f"{level}_rollups" for level in LEVELS}
_ROLLUP_INPUTS: dict[Level, tuple[str, list[str]]] = {
    "daily": (
        "One rollup per day, from its sessions, items and patterns.",
        ["sessions", "items", "patterns"],
    ),
    "weekly": ("One rollup per week, Monday to Sunday, from its days.", ["daily_rollups"]),
    "monthly": (
        "One rollup per month, from its whole weeks and its other days.",
        ["weekly_rollups", "daily_rollups"],
    ),
    "annual": ("One rollup per year, from its months.", ["monthly_rollups"]),
}


class Force(dg.Config):
    """Set `force` to summarize sessions again, and to restate sealed rollups."""

    force: bool = False


def _table_asset(
    name: str,
    view: str,
    deps: Sequence[str | dg.AssetDep],
    partitions: dg.PartitionsDefinition[str] | None = None,
    description: str | None = None,
) -> Callable[[Callable[..., object]], dg.AssetsDefinition]:
    """An asset that is Markdown files in the archive, and the rows of `view` in DuckDB."""
    return dg.asset(
        name=name,
        deps=deps,
        description=description,
        group_name=GROUP,
        kinds={"duckdb", "markdown"},
        metadata=table_metadata(view),
        freshness_policy=NIGHTLY,
        partitions_def=partitions,
        backfill_policy=dg.BackfillPolicy.single_run() if partitions is not None else None,
    )


def _window(name: str, days_back: int = 0) -> dg.AssetDep:
    """An open period, and the first, reach beyond the partitions that exist."""
    mapping = dg.TimeWindowPartitionMapping(
        start_offset=-days_back, allow_nonexistent_upstream_partitions=True
    )
    return dg.AssetDep(name, partition_mapping=mapping)


@dg.asset(group_name=GROUP, kinds={"json", "python"}, freshness_policy=NIGHTLY)
def transcripts(context: dg.AssetExecutionContext, home: HomeResource) -> Result:
    """One redacted digest per session. Pulls the archive, then reads what is new in every transcript."""
    with logged(context, home):
        grown = capture(home)
    counts = {
        name: home.journal.tally[name] for name in ("transcripts found", "transcripts read", "damaged lines")
    }
    rows = [
        {"session_id": d.session_id, "folder": d.place and d.place.folder, "digest_bytes": d.size}
        for d in grown
    ]
    return dg.MaterializeResult(metadata={**counts, "digests extended": len(grown), "preview": preview(rows)})


def daily_assets(partitions: Partitions, pattern_window_days: int) -> list[dg.AssetsDefinition]:
    days = partitions["daily"]

    @_table_asset("sessions", "sessions", ["transcripts"], days)
    def sessions(context: dg.AssetExecutionContext, config: Force, home: HomeResource) -> None:
        """One row per session and local day. Summarizes pending turns, and loads the session files."""
        with logged(context, home):
            summarize_days(home, set(days_of(context)), config.force)
            if config.force and not home.journal.setbacks:
                ForcedProgress(home).clear(days_of(context))
            describe_days(context, home, "sessions/preview_sessions", days_of(context))

    @_table_asset("items", "items", ["sessions"], days)
    def items(context: dg.AssetExecutionContext, home: HomeResource) -> None:
        """One row per claim made in a session, with its verdict: file, review or skip."""
        with logged(context, home):
            triage_days(home, set(days_of(context)))
            describe_days(context, home, "items/preview_items", days_of(context))

    @_table_asset("patterns", "patterns", [_window("items", pattern_window_days - 1)], days)
    def patterns(context: dg.AssetExecutionContext, home: HomeResource) -> None:
        """One row per recurring theme. A partition searches the rolling window that ends on its day."""
        with logged(context, home):
            find_patterns(home, set(days_of(context)))
            describe_days(context, home, "patterns/preview_patterns", days_of(context), pattern_plot(home))

    return [sessions, items, patterns]


def rollup_asset(level: Level, partitions: Partitions) -> dg.AssetsDefinition:
    description, inputs = _ROLLUP_INPUTS[level]
    description += " It is sealed once its period is complete, and then never changes."

    @_table_asset(ROLLUPS[level], "rollups", list(map(_window, inputs)), partitions[level], description)
    def rollups(context: dg.AssetExecutionContext, config: Force, home: HomeResource) -> None:
        periods = [Period(level, day) for day in days_of(context)]
        with logged(context, home):
            describe_rollups(context, home, periods, build_rollups(home, periods, is_restating=config.force))

    return rollups


@_table_asset("tickets", "tickets", ["items", "patterns"])
def tickets(context: dg.AssetExecutionContext, home: HomeResource) -> Result:
    """One row per ticket: filed, in review, waiting or dismissed. The only asset that touches a tracker."""
    with logged(context, home):
        file_tickets(home)
        with home.tables() as tables:
            rows = tables.rows("tickets/preview_tickets")
    counts = {state: sum(row["state"] == state for row in rows) for state in ("filed", "review", "waiting")}
    return dg.MaterializeResult(metadata={**counts, "preview": preview(rows)})


@dg.asset(deps=["items", "patterns"], group_name=GROUP, kinds={"yaml", "sqlite"}, freshness_policy=NIGHTLY)
def memory(context: dg.AssetExecutionContext, home: HomeResource) -> Result:
    """One index for each project, with its topic files, and the search index. Hooks read nothing else."""
    rows = []
    with logged(context, home), home.journal.attempt("write the memory"):
        refresh_memory(home)
        embed_documents(home)
        rows = memory_sizes(home)
    return dg.MaterializeResult(
        metadata={"entries": sum(row["entries"] for row in rows), "preview": preview(rows)}
    )


@dg.asset(
    deps=["tickets", "memory", *ROLLUPS.values()], group_name=GROUP, kinds={"git"}, freshness_policy=NIGHTLY
)
def published(context: dg.AssetExecutionContext, home: HomeResource) -> Result:
    """The archive, committed and pushed. The nightly does this last, also after a step has failed."""
    with logged(context, home):
        commit = publish(home)
        with home.tables() as tables:
            totals = tables.rows("status/count_everything")[0]
        plots = spending_plot(home)
    waiting = {name: totals[name] for name in ("open_items", "tickets_in_review", "unactioned_patterns")}
    rows = [{"of": name, "total": value} for name, value in totals.items()]
    return dg.MaterializeResult(
        metadata={"commit": commit or "Nothing had changed.", **waiting, **plots, "preview": preview(rows)}
    )
