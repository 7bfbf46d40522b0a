"""A second run of the day that finds nothing to build leaves no record in Dagster, which takes seconds."""

from datetime import date
from pathlib import Path

from learnings_assets import idle
from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.files import write_atomically
from learnings_assets.home.home import Home
from learnings_assets.pipeline.plan import due_periods
from learnings_assets.pipeline.published import publish
from learnings_assets.pipeline.tickets.file_tickets import file_tickets
from learnings_assets.pipeline.transcripts import all_transcripts, capture_remotely, unread_transcripts


def _file(home: Home) -> Path:
    return home.folder / "dagster" / "last-nightly"


def _state(home: Home, day: date) -> bytes:
    """With Dagster's databases, which only a run with jobs mends or fills again."""
    history = idle.stamp_of(str(home.folder / "dagster" / name) for name in ("history", "schedules"))
    return fingerprint(day, home.settings, home.repository.head, history).encode()


def note_recorded(home: Home, day: date) -> None:
    """`day` is when the run began: one that ends after midnight has not done the new day's work."""
    if not (home.journal.failures or home.journal.setbacks):
        write_atomically(_file(home), _state(home, day))


def run_quietly(home: Home) -> bool:
    """The remote and the trackers are still asked. False if anything has changed, and the jobs must run."""
    if _file(home).exists():
        recorded, day = _file(home).read_bytes(), home.today
        _file(home).unlink()

        def is_unchanged() -> bool:
            return recorded == _state(home, home.today) and home.repository.is_clean

        if is_unchanged() and not _has_work(home):
            capture_remotely(home)
            if is_unchanged():
                file_tickets(home)
            if is_unchanged():
                publish(home)
                note_recorded(home, day)
                return True
    return False


def _has_work(home: Home) -> bool:
    found = all_transcripts(home)
    home.journal.tally["transcripts found"] = len(found)
    with home.tables() as tables, home.digests() as digests:
        return bool(unread_transcripts(home, tables, digests, found) or due_periods(home, tables))
