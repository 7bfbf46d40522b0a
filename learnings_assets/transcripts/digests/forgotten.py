"""Sessions whose text is not kept. Their events' ids are, or a fork that repeats them would pass for new."""

import json
import sqlite3
from collections.abc import Callable
from pathlib import Path

from learnings_assets.domain.sessions.events import Event
from learnings_assets.files import bundled, write_atomically


def hollow(event: Event) -> Event:
    return Event(event.kind, event.id, event.at, "", 0, count=event.count)


class Forgotten:
    def __init__(self, folder: Path) -> None:
        self._file = folder / "forgotten.txt"
        self.ids = set(self._file.read_text("utf-8", "replace").splitlines() if self._file.exists() else ())
        self._transcripts: set[str] = set()  # a long one comes in several batches

    def add(self, session_ids: set[str]) -> None:
        self.ids |= session_ids
        write_atomically(self._file, "\n".join(sorted(self.ids)))

    def is_in(
        self,
        index: sqlite3.Connection,
        transcript: str,
        batch: list[tuple[str, Event]],
        key: Callable[[str], int],
    ) -> bool:
        """Whether a transcript holds or repeats any of their turns. If so, its waiting titles are dropped."""
        asked = json.dumps([key(event.id) for _, event in batch]), json.dumps(list(self.ids))
        if (
            transcript in self._transcripts
            or any(session_id in self.ids for session_id, _ in batch)
            or index.execute(bundled("sql", "sqlite/find_forgotten_event.sql"), asked).fetchone()
        ):
            self._transcripts.add(transcript)
            index.execute(bundled("sql", "sqlite/delete_waiting_titles.sql"), (transcript,))
        return transcript in self._transcripts
