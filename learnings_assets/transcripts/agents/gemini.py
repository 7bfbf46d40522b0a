"""Reads Gemini CLI's sessions: its log of updates, and the single document that it used to write.

The log repeats a message as its calls finish. Each repeat gives the same ids, so the digests keep one.
"""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from msgspec import field

from learnings_assets.agent_folders import gemini_folder, matching
from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.transcripts.agents.branches import place_at
from learnings_assets.transcripts.agents.calls import answer_event, call_events, result_events
from learnings_assets.transcripts.agents.codex_tools import object_of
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

_HEADER = re.compile(rb'(?=.*"sessionId":).*"projectHash":')
_DOCUMENT = re.compile(rb'(?s)(?=\W{0,4}\{[^{}]*"messages": ?\[).*"(?:projectHash":|type": ?"gemini")')
# What the client and its hooks add to a prompt or a result.
_ADDED = re.compile(
    r"(?s)<((?:hook|session|loaded)_context)>.*?(?:</\1>|\Z)|</?untrusted_context>"
    r"|--- Content from referenced files ---.*"
)
_SHELL_HEADER = re.compile(r"(?s)\A(?:Command: .*?\n)?Output: ")
_SHELL_FOOTER = re.compile(r"(?m)^(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*\n?")
_FAILED = re.compile(r"(?m)^(?:Exit Code: -?[1-9]|Signal: \d*[1-9A-Z])")
_TIMED_OUT = "Command was automatically cancelled"
_UNFINISHED = (
    "Command was cancelled by user",
    "Command moved to background",
    "Command is running in background",
)
_PATH = re.compile(rb'(?<![\w./])/[^"\\\n]{1,300}')
_HASH = re.compile(rb'"projectHash": ?"(\w+)"')
_PEEK_BYTES = 2**16
_MAX_REWIND = 100  # prompts


def _project_folder(file: Path) -> str:
    """The folder that a session ran in. A file beside `chats` names it, and the session has only its hash."""
    for folder in file.parents[1:3]:
        with suppress(OSError):
            return condense((folder / ".project_root").read_text("utf-8-sig", "replace"), PROSE)
    with suppress(OSError), file.open("rb") as opened:
        wanted = _HASH.search(head := opened.read(_PEEK_BYTES))
        paths = set(_PATH.findall(head))
        for start in {path[: end.start()] for path in paths for end in re.finditer(rb"[/ ]|$", path)}:
            if wanted and hashlib.sha256(start).hexdigest().encode() == wanted[1]:
                return condense(start.decode(errors="replace"), PROSE)
    return ""


class GeminiReader(JsonlReader):
    folder: str = ""
    prompt_ids: list[str] = field(default_factory=list)
    compacted_at: int = 0  # while the turns that a compaction keeps are written again, under new ids

    @classmethod
    def usual_folders(cls) -> list[Path]:
        return matching(gemini_folder(), "tmp/*/chats")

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
            yield self.event("start", f"thread:{own_id}", place=place_at("gemini-cli", self.folder, self.at))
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
        summary = (record.get("$set") or record).get("summary")
        if self.subagent and (report := condense_reply(text_of(summary))):
            yield self.event("reply", f"report:{self.session_id}:{fingerprint(report)}", report)
        elif title := condense(summary, NAME):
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
                yield from self._result(call_id, call)
        tokens = message.get("tokens") or {}
        if count := count_of(tokens.get("output")) + count_of(tokens.get("thoughts")):
            yield self.event("usage", f"usage:{key}", count=count)

    def _result(self, call_id: str, call: dict[str, Any]) -> Iterator[Event]:
        responses = [
            part.get("functionResponse", {}).get("response", {}) for part in call.get("result") or []
        ]
        text = _ADDED.sub("", text_of([r.get("error") or r.get("output") for r in responses])).strip()
        is_error = call["status"] == "error"
        if call["name"] == "run_shell_command":  # one that exits with 1 is a success to Gemini
            if text.startswith(_UNFINISHED):
                return
            is_error |= text.startswith(_TIMED_OUT) or any(map(_FAILED.match, text.split("\n")[-4:]))
            text = _SHELL_FOOTER.sub("", _SHELL_HEADER.sub("", text))
        yield from result_events(self, call_id, call["name"], text, is_error)
        if call["name"] == "ask_user":
            for number, chosen in object_of(text).get("answers", {}).items():
                yield answer_event(
                    self, f"{call_id}:{number}", call["args"]["questions"][int(number)], chosen
                )


class GeminiDocument(Document, frozen=True):
    def read(self, cursor: bytes | None) -> Batch:
        reader, document = GeminiReader.start(self), self.content()
        events = reader.read_records([document])
        for reader.line, message in enumerate(document["messages"], 1):
            events += reader.read_records([message])
        return Batch(events, b"", faults=reader.faults, new_damaged_count=reader.damaged_count)


DOCUMENTS = DocumentSource(GeminiDocument, _DOCUMENT)
