"""Capturing without Dagster: all that is pending, or the sessions that hooks have handed over."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from learnings_assets.domain.periods import days_among
from learnings_assets.pipeline.capture import capture, capture_locally
from learnings_assets.pipeline.home import Home
from learnings_assets.pipeline.memory import embed_documents
from learnings_assets.pipeline.plan import pending_periods
from learnings_assets.pipeline.publish import publish
from learnings_assets.pipeline.summarize import summarize_days

WORKER_FAULT = "worker-fault.txt"


@dataclass(frozen=True)
class Handed:
    session_id: str
    transcript: Path
    has_ended: bool


def catch_up(home: Home) -> None:
    with home.writing():
        try:
            capture(home)
            _summarize(home, None)
        finally:
            publish(home)
        embed_documents(home)
        if not home.journal.failures:
            (home.folder / WORKER_FAULT).unlink(missing_ok=True)


def capture_handed(home: Home, handed: Sequence[Handed]) -> None:
    """All transcripts are read, so that a fork's original is known. Other sessions wait: they go on.

    Nothing is pulled first, since a dead network would hold the capture up. A push that is behind pulls.
    """
    with home.writing():
        capture_locally(home, [entry.transcript for entry in handed])
        _summarize(home, {entry.session_id: entry.has_ended for entry in handed})
        publish(home)


def _summarize(home: Home, only: dict[str, bool] | None) -> None:
    with home.tables() as tables:
        days = days_among(pending_periods(home, tables))
    summarize_days(home, days, only=only)
    home.note_setbacks()
