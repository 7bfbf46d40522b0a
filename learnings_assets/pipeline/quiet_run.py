"""A second run of the day that finds nothing to build leaves no record in Dagster, which takes seconds."""

from pathlib import Path

from learnings_assets.domain.text import fingerprint
from learnings_assets.files import write_atomically
from learnings_assets.pipeline.capture import all_transcripts, capture_remotely, unread_transcripts
from learnings_assets.pipeline.home import Home
from learnings_assets.pipeline.plan import due_periods
from learnings_assets.pipeline.publish import publish
from learnings_assets.pipeline.tickets import file_tickets


def _file(home: Home) -> Path:
    return home.folder / "dagster" / "last-nightly"


def _state(home: Home) -> bytes:
    return fingerprint(home.today, home.settings, home.repository.head).encode()


def note_recorded(home: Home) -> None:
    if not (home.journal.failures or home.journal.setbacks):
        write_atomically(_file(home), _state(home))


def run_quietly(home: Home) -> bool:
    """The remote and the trackers are still asked. False if anything has changed, and the jobs must run."""
    if _file(home).exists():
        recorded = _file(home).read_bytes()
        _file(home).unlink()

        def is_unchanged() -> bool:
            return recorded == _state(home) and home.repository.is_clean

        if is_unchanged() and not _has_work(home):
            capture_remotely(home)
            if is_unchanged():
                file_tickets(home)
            if is_unchanged():
                publish(home)
                note_recorded(home)
                return True
    return False


def _has_work(home: Home) -> bool:
    found = all_transcripts(home)
    home.journal.tally["transcripts found"] = len(found)
    with home.tables() as tables, home.digests() as digests:
        return bool(unread_transcripts(home, tables, digests, found) or due_periods(home, tables))
