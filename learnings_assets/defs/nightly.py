"""The nightly and the backfill: they ask the planner what is due, and run a job for each stretch of it."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

import dagster as dg

from learnings_assets.defs.assets import ROLLUPS
from learnings_assets.defs.jobs import asset_definitions, level_job
from learnings_assets.defs.metadata import UNDER_LOCK
from learnings_assets.defs.partitions import key_of
from learnings_assets.domain.periods import LEVELS, Level, Period, days_among, stretches
from learnings_assets.home.home import Home
from learnings_assets.pipeline.plan import active_periods, buildable, due_periods, periods_between
from learnings_assets.pipeline.sessions.forced_progress import ForcedProgress
from learnings_assets.pipeline.sessions.summarize import summarize_days
from learnings_assets.warehouse.database import Warehouse


def run_nightly(home: Home, instance: dg.DagsterInstance) -> None:
    _run(home, instance, lambda tables: due_periods(home, tables) | _unrecorded(home, tables, instance))


def run_backfill(
    home: Home,
    instance: dg.DagsterInstance,
    first: date,
    last: date,
    is_forced: bool,
    is_summarized: bool = False,
) -> None:
    with home.writing():
        if is_summarized:
            home.stop_summarizing()
        elif is_forced:
            home.retry_parked()
        _run(home, instance, lambda tables: periods_between(home, tables, first, last, is_forced), is_forced)


def _unrecorded(home: Home, tables: Warehouse, instance: dg.DagsterInstance) -> set[Period]:
    """What the UI would show as missing: today's periods, active ones, and the short gaps between them."""
    wanted = active_periods(home, tables) | {Period.of(level, home.today) for level in LEVELS}
    missing = set()
    for level in LEVELS:
        recorded = instance.get_materialized_partitions(dg.AssetKey(ROLLUPS[level]))
        for stretch in stretches((p for p in wanted if p.level == level), home.settings.short_gap_days):
            missing |= {period for period in stretch if key_of(period) not in recorded}
    return missing


def _run(
    home: Home,
    instance: dg.DagsterInstance,
    plan: Callable[[Warehouse], set[Period]],
    is_forced: bool = False,
) -> None:
    with home.writing():
        _close_killed_runs(instance)
        definitions = asset_definitions(home, home.today)
        try:
            _execute(home, instance, definitions, "read_transcripts")
            with home.tables() as tables:
                periods = plan(tables)
            days = days_among(periods)
            if is_forced or home.settings.analyst != "offline":
                # Partitions are built oldest first, but a budget goes to the newest sessions of them all.
                summarize_days(home, days, is_forced)
                with home.tables() as tables:
                    periods = buildable(home, tables, periods)
            is_forced = is_forced and not home.journal.setbacks  # rollups are restated once, at the end
            gap = 0 if is_forced else home.settings.short_gap_days  # a filled gap would be restated too
            definitions = _definitions_for(home, periods)
            for run in home.journal.track("Materializing days", _runs(periods, ["daily"], gap)):
                _execute(home, instance, definitions, "analyse_days", _range(run))
            # Tickets go before rollups, which must know what people have closed.
            _execute(home, instance, definitions, "file_tickets")
            with home.tables() as tables:
                if more := buildable(home, tables, plan(tables)) - periods:
                    definitions = _definitions_for(home, periods := periods | more)
            for run in home.journal.track("Materializing rollups", _runs(periods, LEVELS, gap)):
                forced = {ROLLUPS[run[0].level]: {"config": {"force": True}}} if is_forced else {}
                _execute(home, instance, definitions, level_job(run[0].level), _range(run), forced)
            if is_forced and not home.journal.setbacks:
                ForcedProgress(home).clear(days)
        finally:
            home.note_setbacks()
            _execute(home, instance, definitions, "publish_and_check")


def _close_killed_runs(instance: dg.DagsterInstance) -> None:
    """We hold the lock, so no run that was started under it can still be going."""
    unfinished = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
    for run in instance.get_runs(dg.RunsFilter(statuses=unfinished, tags=UNDER_LOCK)):
        instance.report_run_failed(run, "Its process was killed. A later run took up its work.")


def _definitions_for(home: Home, periods: set[Period]) -> dg.Definitions:
    return asset_definitions(home, min([home.today, *(period.start for period in periods)]))


def _runs(periods: set[Period], levels: Sequence[Level], gap: int) -> list[list[Period]]:
    return [run for level in levels for run in stretches((p for p in periods if p.level == level), gap)]


def _range(run: list[Period]) -> dict[str, str]:
    return {
        "dagster/asset_partition_range_start": key_of(run[0]),
        "dagster/asset_partition_range_end": key_of(run[-1]),
    }


def _execute(
    home: Home,
    instance: dg.DagsterInstance,
    definitions: dg.Definitions,
    job: str,
    tags: dict[str, str] | None = None,
    ops: dict[str, Any] | None = None,
) -> None:
    quiet = {"console": {"config": {"log_level": "CRITICAL"}}}  # the event log still gets everything
    with home.journal.attempt(f"finish the job {job}"):
        definitions.resolve_job_def(job).execute_in_process(
            {"loggers": quiet, "ops": ops or {}}, instance, tags=UNDER_LOCK | (tags or {})
        )
