"""Reads OpenCode's sessions, from the tables of either version and from their exports.

Version 1's messages are given version 2's shape. Events are named by their time and content, since a fork
copies messages under new ids. A record's `line` is its message's number in the session.
"""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from learnings_assets.agent_folders import matching, opencode_data_folder
from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.files import bundled
from learnings_assets.transcripts.agents.branches import place_at
from learnings_assets.transcripts.agents.calls import answer_event, call_events, result_events
from learnings_assets.transcripts.agents.databases import read_only
from learnings_assets.transcripts.agents.documents import Document, DocumentSource
from learnings_assets.transcripts.condense import (
    NAME,
    PROSE,
    SUMMARY,
    condense,
    condense_prompt,
    condense_reply,
    text_of,
)
from learnings_assets.transcripts.reader import Reader, count_of, seconds_of
from learnings_assets.transcripts.source import Batch, Source, Transcript

Json = dict[str, Any]

_DATABASE = re.compile(r"/opencode[^/]*\.db$")
_TABLES = {1: ("session", "message"), 2: ("session_v2", "session_message")}  # by version
_BOOKKEEPING = re.compile(r"system|idle|synthetic|compaction|shell|skill|native|\w+-(?:switched|selected)")
_EXPORT = re.compile(rb'(?s)\W{0,4}\{\s*+"(?:info|messages)":.*"(?:id|sessionID)": ?"ses_')
_MESSAGE_BYTES = 4_000  # an estimate
_QUOTED = re.compile(r'(?s)"((?:[^"\\]|\\.)*+)"')  # as `opencode run` stores its argument


def _from_version_1(info: Json, parts: list[Json]) -> Json:
    texts = [p for p in parts if p.get("type") == "text" and not p.get("synthetic") and not p.get("ignored")]
    if info["role"] == "user":
        return {**info, "type": "user", "text": text_of(texts)}
    if info.get("summary") is True:
        return {**info, "type": "compaction", "summary": text_of(texts)}
    calls = [{**p, "id": p["callID"], "name": p["tool"]} for p in parts if p.get("type") == "tool"]
    return {**info, "type": "assistant", "content": [*texts, *calls]}


class OpenCodeReader(Reader):
    folder: str = ""

    def time_of(self, message: Json) -> object:
        return message["time"]["created"]

    def events(self, message: Json) -> Iterator[Event]:
        if "parts" in message:
            message = _from_version_1(message["info"], message["parts"])
        created = message["time"]["created"]
        match message["type"]:
            case "user":
                quoted = _QUOTED.fullmatch(typed := message.get("text", ""))
                if prompt := condense_prompt(quoted[1].replace('\\"', '"') if quoted else typed):
                    yield self.event("prompt", _key(created, typed), prompt)
            case "compaction" if message.get("status", "completed") == "completed":
                if summary := message.get("summary"):
                    yield self.event("compaction", _key(created, summary), condense(summary, SUMMARY))
            case "synthetic" if (ended := message.get("metadata") or {}).get("exit") is not None:
                output = "\n".join(message["text"].split("\n")[1:-1])  # of a command in the background
                call_id = _key("shell", ended.get("shellID"))
                yield from result_events(self, call_id, "shell", output, bool(ended["exit"]))
            case "assistant":
                blocks = message.get("content") or []
                if said := text_of([block for block in blocks if block["type"] == "text"]).strip():
                    yield self.event("reply", _key(created, said), condense_reply(said))
                for call in (block for block in blocks if block["type"] == "tool"):
                    yield from self._call(_key(created, call["id"]), call["name"], call["state"])
                if (message.get("error") or {}).get("name") == "MessageAbortedError":
                    yield self.event("interrupt", _key(created, "interrupt"))
            case other if not _BOOKKEEPING.fullmatch(other):
                self.note_unknown(other)
        tokens = message.get("tokens") or {}
        if count := count_of(tokens.get("output")) + count_of(tokens.get("reasoning")):
            yield self.event("usage", _key(created, count), count=count)

    def _call(self, call_id: str, tool: str, state: Json) -> Iterator[Event]:
        metadata, error = state.get("metadata") or {}, state.get("error")
        if is_in_background := "shellID" in metadata and metadata.get("status") == "running":
            call_id = _key("shell", metadata["shellID"])  # by which a later message tells how it ended
        yield from call_events(self, call_id, tool, state.get("input"), self.folder)
        if state["status"] == "error":
            said = error.get("message") if isinstance(error, dict) else error
            yield from result_events(self, call_id, tool, text_of(said), True)
        elif state["status"] == "completed" and not is_in_background:
            # A plugin's text follows the tool's own, in `output` or as a further block.
            output = text_of(metadata.get("output", state.get("output") or state.get("content", [])[:1]))
            is_killed = metadata.get("exit", 0) is None or bool(metadata.get("timeout"))
            yield from result_events(self, call_id, tool, output, is_killed or bool(metadata.get("exit")))
        questions = state["input"]["questions"] if tool == "question" and metadata.get("answers") else []
        for number, (asked, chosen) in enumerate(zip(questions, metadata.get("answers", []), strict=False)):
            yield answer_event(self, f"{call_id}:{number}", asked, ", ".join(chosen))


def _key(created: object, content: object) -> str:
    return fingerprint("opencode", created, ascii(content), length=24)


def _batch(transcript: Transcript, session: Json, messages: Iterable[Json], since: int = 0) -> Batch:
    """Read a session's messages from the time `since`. The cursor is the time of the last reply."""
    parent = condense(session.get("parentID"), NAME)
    reader = OpenCodeReader(
        transcript=transcript.name,
        session_id=parent or condense(session["id"], NAME),
        at=seconds_of(session["time"]["created"]) or transcript.modified_ns // 10**9,
        subagent=parent and "subagent",
        folder=condense((session.get("location") or session).get("directory"), PROSE),
    )
    start = reader.event(
        "start", f"thread:{session['id']}", place=place_at("opencode", reader.folder, reader.at)
    )
    events, cursor = [(reader.session_id, start)], since
    unfinished: list[tuple[str, Event]] = []
    for number, message in enumerate(messages, 1):
        info = message.get("info", message)
        if (created := (time := info.get("time") or {}).get("created", since)) < since:
            continue
        reader.line, is_reply = number, "assistant" in (info.get("role"), info.get("type"))
        found = reader.read_records([{**message, "time": time}])
        if is_reply:  # so the one before will not be finished
            events += unfinished
            unfinished, cursor = [], created
        if unfinished or (is_reply and not time.get("completed")):
            unfinished += found
        else:
            events += found
    title = condense(session.get("title"), NAME)
    if title and not parent and not title.startswith("New session"):
        events.append((reader.session_id, reader.event("title", _key(session["id"], title), title)))
    return Batch(events, b"%d" % cursor, faults=reader.faults, new_damaged_count=reader.damaged_count)


class OpenCodeExport(Document, frozen=True):
    def read(self, cursor: bytes | None) -> Batch:
        export = self.content()
        return _batch(self, export["info"], export["messages"])


class OpenCodeSession(Transcript, frozen=True):
    """One session in the database."""

    table_version: int = 1
    session: str = ""  # its row, as an export's `info` in JSON

    def read(self, cursor: bytes | None) -> Batch:
        since = int(cursor) if cursor and cursor.isdigit() else 0
        with read_only(self.path) as database:
            rows = database.execute(_query(f"messages_{self.table_version}"), (self.key, since))
            return _batch(self, json.loads(self.session), (json.loads(row) for (row,) in rows), since)

    def preview(self) -> Iterator[tuple[str, Event]]:
        # The start is all that most callers need.
        yield _batch(self, json.loads(self.session), []).events[0]
        yield from super().preview()


class OpenCodeDatabase(Source):
    """Finds the sessions in OpenCode's database. That also holds credentials, in tables that are not read."""

    def usual_folders(self) -> list[Path]:
        return matching(opencode_data_folder(), "opencode*.db")

    def transcripts_in(self, file: str) -> list[Transcript]:
        if not file.endswith(".db") or not _DATABASE.search(file):
            return []
        with read_only(Path(file)) as database:
            found = [
                OpenCodeSession(
                    file,
                    count * _MESSAGE_BYTES,
                    modified * 10**6,
                    key,
                    table_version=version,
                    session=session,
                )
                for version in _versions(database)
                for key, count, modified, session in database.execute(
                    _query("sessions").format(*_TABLES[version])
                )
            ]
        # Version 2 copies version 1's sessions and leaves them, and either may go on with one.
        return list({t.key: t for t in sorted(found, key=lambda t: t.modified_ns)}.values())


def _versions(database: sqlite3.Connection) -> list[int]:
    names = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    if not (versions := [version for version, (table, _) in _TABLES.items() if table in names]):
        raise ValueError("it has no table of sessions that this version knows")
    return versions


def _query(name: str) -> str:
    return bundled("sql", f"sqlite/select_opencode_{name}.sql")


EXPORTS = DocumentSource(OpenCodeExport, _EXPORT)
