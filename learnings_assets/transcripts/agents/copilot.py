"""Reads Copilot CLI's sessions. Only an allowlist of events is read, without what hooks add to them."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import field

from learnings_assets.agent_folders import copilot_folder
from learnings_assets.domain.sessions.events import Event, Place
from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.transcripts.agents.calls import call_events, result_events, task_of
from learnings_assets.transcripts.agents.databases import read_only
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

_HEADER = re.compile(rb'\W{0,4}\{"type": ?"session\.start"')
_GUIDANCE = re.compile(r'(?m)^(?:Tool "[^"\n]{1,200}" \w{1,12}\. )?Additional guidance from ')
_STATUS = re.compile(r"<(?:shellId: \S{1,80} completed|exited) with exit code (-?\d{1,9})>")
_MAX_OPEN_CALLS = 200


class CopilotReader(JsonlReader):
    folder: str = ""
    calls: dict[str, tuple[str, str]] = field(
        default_factory=dict
    )  # that wait for a result: the event's id and the tool
    subagents: dict[str, str] = field(default_factory=dict)  # their names, by id
    has_usage_records: bool = False  # older clients put the tokens in the message

    @classmethod
    def usual_folders(cls) -> list[Path]:
        return [copilot_folder() / "session-state"]

    @classmethod
    def recognizes(cls, transcript: JsonlTranscript) -> bool:
        return bool(_HEADER.match(transcript.peek(size=4096)))

    def events(self, record: dict[str, Any]) -> Iterator[Event]:
        key, data, tokens = f"copilot:{record['id']}", record.get("data") or {}, 0
        thread = record.get("agentId") or data.get("parentToolCallId")
        self.subagent = self.subagents.get(thread, "subagent") if thread else ""
        match record["type"]:
            case "session.start" | "session.resume":
                self.session_id = condense(data.get("sessionId"), NAME) or self.session_id
                context = data.get("context") or {}
                self.folder = condense(context.get("cwd"), PROSE) or self.folder
                place = Place("copilot", self.folder, condense(context.get("branch"), NAME))
                yield self.event("start", key, place=place)
            case "subagent.started":
                self.subagents[thread or data["toolCallId"]] = (
                    condense(data.get("agentName"), NAME) or "subagent"
                )
            case "user.message" if thread or data.get("source", "user") == "user":
                if prompt := condense_prompt(text_of(data["content"])):
                    yield self.event("prompt", key, prompt)
            case "assistant.message":
                if reply := condense_reply(text_of(data.get("content"))):
                    yield self.event("reply", key, reply)
                tokens = 0 if self.has_usage_records else count_of(data.get("outputTokens"))
            case "tool.execution_start":
                self.calls[data["toolCallId"]] = key, condense(data["toolName"], NAME)
                if len(self.calls) > _MAX_OPEN_CALLS:
                    del self.calls[next(iter(self.calls))]
                yield from call_events(self, key, data["toolName"], data.get("arguments"), self.folder)
            case "tool.execution_complete" if call := self.calls.pop(data["toolCallId"], None):
                yield from result_events(self, *call, *_outcome(data))
            case "session.usage_record":
                self.has_usage_records, tokens = True, count_of(data["usage"].get("outputTokens"))
            case "session.compaction_complete" if data.get("success"):
                yield self.event("compaction", key, condense(data.get("summaryContent"), SUMMARY))
                tokens = count_of((data.get("compactionTokensUsed") or {}).get("outputTokens"))
            case "abort":
                yield self.event("interrupt", key)
        if tokens:
            yield self.event("usage", f"usage:{key}", count=tokens)

    def closing_events(self, transcript: JsonlTranscript) -> Iterator[Event]:
        """Yield the to-do list, which the model keeps in a database beside the log."""
        self.subagent = ""
        with suppress(sqlite3.Error), read_only(transcript.path.with_name("session.db")) as database:
            rows = database.execute("SELECT title, status FROM todos ORDER BY rowid")
            if tasks := tuple(task_of(*row) for row in rows):
                yield self.event("tasks", fingerprint(self.session_id, tasks, length=24), tasks=tasks)


def _outcome(data: dict[str, Any]) -> tuple[str, bool]:
    """Return a call's output, and whether it failed. A command that exits with 1 is a success to Copilot."""
    result, error = data.get("result") or {}, data.get("error") or {}
    said = error.get("message") or result.get("detailedContent") or result.get("content")
    output = _GUIDANCE.split(text_of(said))[0].rstrip()
    exit_code = (data.get("shellExecution") or {}).get("exitCode")
    before, _, last_line = output.rpartition("\n")
    if status := _STATUS.fullmatch(last_line):
        output, exit_code = before, exit_code or int(status[1])
    return output, bool(exit_code) or not data.get("success")
