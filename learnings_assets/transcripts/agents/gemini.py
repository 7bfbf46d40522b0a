"""Reads Gemini CLI's sessions: its log of updates, and the single document that it used to write.

The log repeats a message as its calls finish. Each repeat gives the same ids, so the digests keep one.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from msgspec import field

from learnings_assets.agent_folders import gemini_folder
from learnings_assets.domain.sessions.events import Event, Place
from learnings_assets.transcripts.agents.calls import call_events, result_events
from learnings_assets.transcripts.agents.documents import Document, DocumentSource
from learnings_assets.transcripts.agents.jsonl import JsonlReader, JsonlTranscript
from learnings_assets.transcripts.condense import (
    NAME,
    PROSE,
    SUMMARY,
    condense,
    condense_prompt,
    condense_reply,
    text_of,
)
from learnings_assets.transcripts.reader import count_of
from learnings_assets.transcripts.source import Batch, Transcript

_HEADER = re.compile(rb'\W{0,4}\{\s*+"sessionId": ?"[^"]++",\s*+"projectHash"')
# What the client and its hooks add to a prompt or a result.
_ADDED = re.compile(
    r"(?s)<((?:hook|session|loaded)_context)>.*?(?:</\1>|\Z)|</?untrusted_context>"
    r"|--- Content from referenced files ---.*"
)
_SHELL_HEADER = re.compile(r"(?s)\A(?:Command: .*?\n)?Output: ")
_SHELL_FOOTER = re.compile(r"(?m)^(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*\n?")
_FAILED = re.compile(r"(?m)^(?:Exit Code: -?[1-9]|Signal: \d*[1-9A-Z])")
_MAX_REWIND = 100  # prompts


def _project_folder(file: Path) -> str:
    """The folder that a session ran in, which only a file beside `chats` names."""
    for folder in file.parents[1:3]:
        with suppress(OSError):
            return condense((folder / ".project_root").read_text("utf-8", "replace"), PROSE)
    return ""


class GeminiReader(JsonlReader):
    folder: str = ""
    prompt_ids: list[str] = field(default_factory=list)
    compacted_at: int = 0  # while the turns that a compaction keeps are written again, under new ids

    @classmethod
    def usual_folders(cls) -> list[Path]:
        return sorted(gemini_folder().glob("tmp/*/chats"))

    @classmethod
    def recognizes(cls, transcript: JsonlTranscript) -> bool:
        return bool(_HEADER.match(transcript.peek(size=4096)))

    @classmethod
    def start(cls, transcript: Transcript) -> Self:
        # A subagent's file lies in a folder that is named as its parent session.
        parent, at = transcript.path.parent.name, transcript.modified_ns // 10**9
        return cls(
            transcript=transcript.name,
            session_id=condense(parent, NAME),
            at=at,
            folder=_project_folder(transcript.path),
        )

    def time_of(self, record: dict[str, Any]) -> object:
        return record.get("timestamp") or record.get("startTime")

    def events(self, record: dict[str, Any]) -> Iterator[Event]:
        if "projectHash" in record:
            own_id = condense(record["sessionId"], NAME)
            self.subagent = "subagent" * (record.get("kind") == "subagent")
            self.session_id = self.session_id if self.subagent else own_id
            yield self.event("start", f"thread:{own_id}", place=Place("gemini", self.folder))
        elif "type" not in record:
            self.compacted_at = 0
            if (target := record.get("$rewindTo")) in self.prompt_ids:
                count = len(self.prompt_ids) - self.prompt_ids.index(target)
                del self.prompt_ids[-count:]
                yield self.event("rewind", f"rewind:{target}", count=count)
        elif abs(self.at - self.compacted_at) > 1:
            if record["type"] == "user":
                yield from self._user(record)
            elif record["type"] == "gemini":
                yield from self._model(record)
        if title := condense((record.get("$set") or record).get("summary"), NAME):
            yield self.event("title", f"title:{self.session_id}:{title}", title)

    def _user(self, message: dict[str, Any]) -> Iterator[Event]:
        key = f"gemini:{message['id']}"
        text = _ADDED.sub("", text_of(message.get("displayContent") or message.get("content"))).strip()
        if text.startswith(("<state_snapshot>", "<scratchpad>")):
            self.compacted_at = self.at
            yield self.event("compaction", key, condense(text, SUMMARY))
        elif text:
            self.prompt_ids = [*self.prompt_ids[-_MAX_REWIND:], message["id"]]
            is_command = re.match(r"/[\w:-]+(?:\s|$)", text)
            yield self.event("command" if is_command else "prompt", key, condense_prompt(text))

    def _model(self, message: dict[str, Any]) -> Iterator[Event]:
        key, content = f"gemini:{message['id']}", message.get("content")
        spoken = (
            [part for part in content if not part.get("thought")] if isinstance(content, list) else content
        )
        if reply := condense_reply(text_of(spoken)):
            yield self.event("reply", key, reply)
        for call in message.get("toolCalls") or []:
            call_id = f"{key}:{call['id']}"
            yield from call_events(self, call_id, call["name"], call.get("args"), self.folder)
            if call.get("status") in ("success", "error"):
                yield from result_events(self, call_id, call["name"], *_outcome(call))
        tokens = message.get("tokens") or {}
        if count := count_of(tokens.get("output")) + count_of(tokens.get("thoughts")):
            yield self.event("usage", f"usage:{key}", count=count)


def _outcome(call: dict[str, Any]) -> tuple[str, bool]:
    """Return a call's output, and whether it failed. A command that exits with 1 is a success to Gemini."""
    responses = [part.get("functionResponse", {}).get("response", {}) for part in call.get("result") or []]
    text = _ADDED.sub("", text_of([r.get("error") or r.get("output") for r in responses])).strip()
    is_error = call["status"] == "error"
    if call["name"] != "run_shell_command":
        return text, is_error
    output = _SHELL_FOOTER.sub("", _SHELL_HEADER.sub("", text))
    return output, is_error or any(map(_FAILED.match, text.split("\n")[-4:]))


class GeminiDocument(Document, frozen=True):
    def read(self, cursor: bytes | None) -> Batch:
        reader, document = GeminiReader.start(self), self.content()
        events = reader.read_records([document])
        for reader.line, message in enumerate(document["messages"], 1):
            events += reader.read_records([message])
        return Batch(events, b"", faults=reader.faults, new_damaged_count=reader.damaged_count)


DOCUMENTS = DocumentSource(GeminiDocument, _HEADER)
