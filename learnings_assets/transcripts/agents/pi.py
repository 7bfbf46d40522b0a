"""Reads Pi's sessions. What an extension adds is an entry or a text block of its own, and is not read."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import field

from learnings_assets.agent_folders import pi_folder
from learnings_assets.domain.sessions.events import Event
from learnings_assets.transcripts.agents.branches import place_at
from learnings_assets.transcripts.agents.calls import call_events, result_events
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

_HEADER = re.compile(rb'(?=.*"type": ?"session").*"cwd":')
_BOOKKEEPING = re.compile(r"\w+_change|custom\w*|label|branch_summary|usage")
_STATUS = re.compile(r"Command exited with code \d+\Z")
_SKILL = re.compile(r"(?s)\A<skill name=.*?</skill>")  # which the client puts before what was typed


class PiReader(JsonlReader):
    folder: str = ""
    calls: dict[str, str] = field(default_factory=dict)  # from Pi's id of an open call to its event's

    @classmethod
    def usual_folders(cls) -> list[Path]:
        return [Path(os.environ.get("PI_CODING_AGENT_SESSION_DIR") or pi_folder() / "sessions")]

    @classmethod
    def recognizes(cls, transcript: JsonlTranscript) -> bool:
        return bool(_HEADER.match(transcript.peek(size=4096)))

    def events(self, record: dict[str, Any]) -> Iterator[Event]:
        key = f"pi:{record.get('id')}:{record.get('timestamp')}"  # ids are short, and a fork keeps both
        match str(record.get("type")):
            case "session":
                self.session_id, self.folder = condense(record["id"], NAME), condense(record["cwd"], PROSE)
                yield self.event("start", key, place=place_at("pi", self.folder, self.at))
            case "message":
                yield from self._message(key, record["message"], condense(record.get("parentId"), NAME))
            case "compaction":
                yield self.event("compaction", key, condense(record["summary"], SUMMARY))
            case "session_info":
                if title := condense(record.get("name"), NAME):
                    yield self.event("title", key, title, tool="custom-title")
            case other if not _BOOKKEEPING.fullmatch(other):
                self.note_unknown(other)
        if tokens := count_of(((record.get("message") or record).get("usage") or {}).get("output")):
            yield self.event("usage", f"usage:{key}", count=tokens)

    def _message(self, key: str, message: dict[str, Any], parent: str) -> Iterator[Event]:
        content = message.get("content")
        match message["role"]:
            case "user":
                if prompt := condense_prompt(_SKILL.sub("", text_of(content))):
                    yield self.event("prompt", key, prompt, ref=parent)
            case "assistant":
                if reply := condense_reply(text_of(content)):
                    yield self.event("reply", key, reply)
                calls = [block for block in content or [] if block["type"] == "toolCall"]
                self.calls = {call["id"]: f"{key}:{number}" for number, call in enumerate(calls)}
                for call in calls:
                    call_id = self.calls[call["id"]]
                    yield from call_events(self, call_id, call["name"], call.get("arguments"), self.folder)
                if message.get("stopReason") == "aborted":
                    yield self.event("interrupt", f"interrupt:{key}")
            case "toolResult" if call_id := self.calls.get(message["toolCallId"], ""):
                output, is_error = _STATUS.sub("", text_of((content or [])[:1])), bool(message.get("isError"))
                yield from result_events(self, call_id, message["toolName"], output, is_error)
            # A command that the user ran with `!`. With `!!`, they kept it from the model.
            case "bashExecution" if not message.get("excludeFromContext"):
                yield from call_events(self, key, "bash", message, self.folder)
                if (exit_code := message.get("exitCode")) is not None:
                    yield from result_events(self, key, "bash", message["output"], bool(exit_code))
