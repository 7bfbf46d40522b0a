"""Capturing without Dagster: all that is pending, or the sessions that hooks have handed over."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from learnings_assets.domain.periods import days_among
from learnings_assets.domain.sessions.turns import BREAK_SECONDS
from learnings_assets.home.home import Home
from learnings_assets.pipeline.changes.follow import follow_changes
from learnings_assets.pipeline.due import pending_periods
from learnings_assets.pipeline.forget.apply_tombstones import apply_tombstones
from learnings_assets.pipeline.memory.staleness import check_entries
from learnings_assets.pipeline.memory.vectors import embed_documents
from learnings_assets.pipeline.patterns.occurrences import record_occurrences
from learnings_assets.pipeline.published import publish
from learnings_assets.pipeline.sessions.pending import Selection
from learnings_assets.pipeline.sessions.summarize import summarize_days
from learnings_assets.pipeline.transcripts import capture, capture_locally

WORKER_FAULT = "worker-fault.txt"


@dataclass(frozen=True)
class QueuedSession:
    """A session that a hook has handed over to the worker."""

    session_id: str
    transcript: Path
    has_ended: bool


def catch_up(home: Home) -> None:
    """Capture and summarize all that is pending on this machine, and publish it."""
    with home.writing():
        try:
            capture(home)
            _summarize_pending(home, None)
            check_entries(home)
            if not home.settings.is_host:  # whose nightly does that
                record_occurrences(home)
        finally:
            publish(home)
        embed_documents(home)
        if not home.report.failures:
            (home.paths.folder / WORKER_FAULT).unlink(missing_ok=True)


def capture_handed(home: Home, handed: Sequence[QueuedSession]) -> None:
    """Summarize and publish only the sessions that hooks have handed over.

    Other sessions wait, since they are still going on. All transcripts are read, so that a fork's original is
    known. Nothing is pulled first, since a dead network would hold the capture up; a push that is behind
    pulls.
    """
    with home.writing():
        apply_tombstones(home)
        capture_locally(home, [entry.transcript for entry in handed])
        _summarize_pending(home, {entry.session_id: entry.has_ended for entry in handed})
        publish(home)


def _summarize_pending(home: Home, only: dict[str, bool] | None) -> None:
    """Summarize the pending days, and look at what has landed, so that no session is told of finished work.

    `only` limits it to some sessions, and says whether each has ended.
    """
    with home.database.tables() as tables:
        days = days_among(pending_periods(home, tables))
    summarize_days(home, Selection(frozenset(days), live_seconds=BREAK_SECONDS), only)
    follow_changes(home, is_online=only is None)
    home.report.save_setbacks(home.paths)
