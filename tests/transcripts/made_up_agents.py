"""Two made-up agents, each written as a module in `transcripts/agents/` would be."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from learnings_assets.domain.sessions.events import Event, Place
from learnings_assets.transcripts.condense import PROSE, condense
from learnings_assets.transcripts.source import Batch, Source, Transcript

ROWS_PER_BATCH = 2


def _events(transcript, agent, session_id, number, at, folder, role, text):
    if number == 1:
        place = Place(agent, condense(folder, PROSE))
        yield session_id, Event("start", f"start:{session_id}", at, transcript.name, number, place=place)
    kind = "prompt" if role == "user" else "reply"
    yield (
        session_id,
        Event(kind, f"{session_id}:{number}", at, transcript.name, number, condense(text, PROSE)),
    )


def _query(file, sql, *values):
    with closing(sqlite3.connect(f"{Path(file).absolute().as_uri()}?mode=ro", uri=True)) as database:
        return database.execute(sql, values).fetchall()


class TableTranscript(Transcript, frozen=True):
    """One session's rows. The cursor is the number and time of the last row read."""

    def read(self, cursor):
        last = json.loads(cursor) if cursor else [0, 0]
        query = "SELECT number, at, folder, role, text FROM messages WHERE session = ? AND number > ?"
        rows = _query(self.file, f"{query} ORDER BY number LIMIT ?", self.key, last[0], ROWS_PER_BATCH)
        events = [event for row in rows for event in _events(self, "tables", self.key, *row)]
        return Batch(events, json.dumps(rows[-1][:2] if rows else last).encode(), len(rows) < ROWS_PER_BATCH)

    def unread_span(self, cursor):
        return json.loads(cursor)[1] if cursor else self.began_at(), self.modified_ns // 10**9


class TableSource(Source):
    """An agent that keeps all its sessions in one SQLite database."""

    def usual_folders(self):
        return [Path("~/.tables")]

    def transcripts_in(self, file):
        if not file.endswith("/tables.db"):
            return []
        rows = _query(file, "SELECT session, sum(length(text)), max(at) FROM messages GROUP BY session")
        return [TableTranscript(file, size, at * 10**9, session) for session, size, at in rows]


class DocumentTranscript(Transcript, frozen=True):
    """It needs no cursor: the digests drop the events that they have seen."""

    def read(self, cursor):
        document = json.loads(self.path.read_bytes())
        rows = [
            (m["number"], m["at"], document["folder"], m["role"], m["text"]) for m in document["messages"]
        ]
        return Batch(
            [event for row in rows for event in _events(self, "documents", document["id"], *row)], b""
        )


class DocumentSource(Source):
    """An agent that rewrites one JSON document for each session."""

    def usual_folders(self):
        return [Path("~/.documents")]

    def transcripts_in(self, file):
        if not file.endswith(".chat.json"):
            return []
        stat = Path(file).stat()
        return [DocumentTranscript(file, stat.st_size, stat.st_mtime_ns)]
