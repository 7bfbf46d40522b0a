"""The assets that turn transcripts into sessions, changes, items and patterns."""

from datetime import date
from typing import get_args

import dagster as dg
import pandas as pd
from pydantic import Field

from learnings_assets.defs.assets.declare import asset
from learnings_assets.defs.assets.step import Events, Step
from learnings_assets.defs.plots import pattern_plot
from learnings_assets.defs.previews import Metadata, preview, previews_by_day
from learnings_assets.defs.resources import HomeResource
from learnings_assets.domain.changes.records import ChangeState
from learnings_assets.home.database import Database
from learnings_assets.pipeline.sessions.forced_progress import ForcedProgress
from learnings_assets.pipeline.transcripts import capture_locally


class SessionsConfig(dg.Config):
    force: bool = Field(False, description="Summarize again what was summarized before.")
    batch: bool = Field(False, description="Submit a batch, at half the price. A later run takes it in.")
    shards: int = Field(0, description="Have `learnings scale-worker`s summarize, in so many shards.")
    since: str = Field("", description="Also summarize these sessions' earlier days, back to this date.")


@asset(kinds={"json", "python"})
def transcripts(context: dg.AssetExecutionContext, home: HomeResource) -> Events:
    """One redacted digest per session. Pulls the archive, then reads what is new in every transcript."""
    with home.open() as opened:
        step = Step(context, opened)
        grown = step.build() or []
        rows = [(digest.session_id, digest.place and digest.place.folder, digest.size) for digest in grown]
        counts = {
            n: opened.report.tally[n] for n in ("transcripts found", "transcripts read", "damaged lines")
        }
        frame = pd.DataFrame(rows, columns=["session", "folder", "bytes"])
        yield from step.finish({**counts, "digests extended": len(grown), "preview": preview(frame)})


@asset(kinds={"duckdb", "markdown"}, prompts=("summarize", "classify"))
def sessions(context: dg.AssetExecutionContext, config: SessionsConfig, home: HomeResource) -> Events:
    """One row per session and local day. Summarizes pending turns, the newest sessions first."""
    since = date.fromisoformat(config.since) if config.since else None
    with home.open() as opened:
        step = Step(context, opened, is_forced=config.force, is_batched=config.batch, since=since)
        if not home.is_in_night:  # a backfill of days leaves `transcripts` out
            capture_locally(opened)
        if config.shards:
            from learnings_assets.defs.scale import summarize_on_workers

            summarize_on_workers(opened, step.request.selection, config.shards)
        step.build()
        if config.force and not home.is_in_night and not opened.report.setbacks:
            ForcedProgress(opened.paths, opened.settings).clear(
                since or step.span["first"], step.span["last"]
            )
        yield from step.finish_days(_previews(opened.database, step, "sessions/preview_sessions"))


@asset(kinds={"duckdb", "git"})
def changes(context: dg.AssetExecutionContext, home: HomeResource) -> Events:
    """One row per pull request, branch or run of commits, with its state. Checkouts are only read."""
    with home.open() as opened:
        step = Step(context, opened)
        step.build()
        with opened.database.tables() as tables:
            frame = tables.frame("changes/preview_changes")
        counts = {state: int((frame["state"] == state).sum()) for state in get_args(ChangeState)}
        yield from step.finish({**counts, "preview": preview(frame)})


@asset(kinds={"duckdb", "markdown"}, prompts=("triage",))
def items(context: dg.AssetExecutionContext, home: HomeResource) -> Events:
    """One row per claim made in a session, with its verdict: file, review or skip."""
    with home.open() as opened:
        step = Step(context, opened)
        step.build()
        yield from step.finish_days(_previews(opened.database, step, "items/preview_items"))


@asset(kinds={"duckdb", "markdown"}, prompts=("patterns",))
def patterns(context: dg.AssetExecutionContext, home: HomeResource) -> Events:
    """One row per recurring theme. A partition searches the rolling window that ends on its day."""
    with home.open() as opened:
        step = Step(context, opened)
        step.build()
        metadata = _previews(opened.database, step, "patterns/preview_patterns")
        with opened.database.tables() as tables:
            metadata[step.span["last"]] |= pattern_plot(tables, opened.clock.today)
        yield from step.finish_days(metadata)


def _previews(database: Database, step: Step, statement: str) -> dict[date, Metadata]:
    with database.tables() as tables:
        return previews_by_day(tables.frame(statement, **step.span), sorted(step.request.days))
