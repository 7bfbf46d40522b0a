"""Records which sessions are forgotten, so that their text is never stored again.

Their events' ids are kept, or a fork that repeats them would pass for new.
"""

import json
import sqlite3
from pathlib import Path

from learnings_assets.domain.sessions.events import Event
from learnings_assets.files import bundled, write_atomically
from learnings_assets.transcripts.digests.index import event_key


def without_text(event: Event) -> Event:
    """The event with only what is needed to recognize a copy of it."""
    return Event(event.kind, event.id, event.at, "", 0, count=event.count)


class ForgottenSessions:
    """The ids in `forgotten.txt`."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / "forgotten.txt"
        self.ids = set(self._file.read_text("utf-8", "replace").splitlines() if self._file.exists() else ())
        self._transcripts: set[str] = set()  # a long one comes in several batches

    def add(self, session_ids: set[str]) -> None:
        self.ids |= session_ids
        write_atomically(self._file, "\n".join(sorted(self.ids)))

    def touches(self, index: sqlite3.Connection, transcript: str, events: list[tuple[str, Event]]) -> bool:
        """Whether a transcript holds or repeats a forgotten turn, in these events or in earlier ones."""
        if not self.ids:
            return False
        asked = json.dumps([event_key(event.id) for _, event in events]), json.dumps(list(self.ids))
        if (
            transcript in self._transcripts
            or any(session_id in self.ids for session_id, _ in events)
            or index.execute(bundled("sql", "sqlite/find_forgotten_event.sql"), asked).fetchone()
        ):
            self._transcripts.add(transcript)
        return transcript in self._transcripts
