"""Capturing without Dagster: all that is pending, or the sessions that hooks have handed over."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from pathlib import Path

from learnings_assets import idle
from learnings_assets.domain.periods import DAY, days_among
from learnings_assets.files import write_atomically
from learnings_assets.home.home import Home
from learnings_assets.pipeline.forget.apply_tombstones import apply_tombstones
from learnings_assets.pipeline.memory.refresh import embed_documents
from learnings_assets.pipeline.plan import pending_periods
from learnings_assets.pipeline.published import publish
from learnings_assets.pipeline.sessions.summarize import summarize_days
from learnings_assets.pipeline.transcripts import capture, capture_locally
from learnings_assets.settings import load_settings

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


def note_if_idle(home: Home, day: date, folders: list[str], transcripts: str, report: str) -> None:
    """Spares the next `catch-up` of the `day` on which this one began. A remote must always be asked."""
    midnight = datetime.combine(day + DAY, time(), home.settings.zone).timestamp()
    with home.locked():
        note = idle.note(str(home.folder), folders, transcripts, midnight, report)
        # Somebody may have edited a file since we read it.
        if (
            home.repository.is_clean
            and not home.repository.remote
            and load_settings(home.folder) == home.settings
        ):
            write_atomically(home.folder / idle.FILE, note)


def capture_handed(home: Home, handed: Sequence[Handed]) -> None:
    """All transcripts are read, so that a fork's original is known. Other sessions wait: they go on.

    Nothing is pulled first, since a dead network would hold the capture up. A push that is behind pulls.
    """
    with home.writing():
        apply_tombstones(home)
        capture_locally(home, [entry.transcript for entry in handed])
        _summarize(home, {entry.session_id: entry.has_ended for entry in handed})
        publish(home)


def _summarize(home: Home, only: dict[str, bool] | None) -> None:
    with home.tables() as tables:
        days = days_among(pending_periods(home, tables))
    summarize_days(home, days, only=only)
    home.note_setbacks()
