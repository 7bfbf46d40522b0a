"""Reads Copilot CLI's sessions. Only an allowlist of events is read, without what hooks add to them."""

import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import field
from msgspec.structs import replace

from learnings_assets.agent_folders import copilot_folder
from learnings_assets.domain.sessions.events import Event, Place
from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.transcripts.agents.calls import answer_event, call_events, result_events, task_of
from learnings_assets.transcripts.agents.codex_tools import object_of
from learnings_assets.transcripts.agents.databases import read_only
from learnings_assets.transcripts.agents.jsonl import JsonlReader, JsonlTranscript
from learnings_assets.transcripts.condense import (
    NAME,
    OUTPUT,
    PROSE,
    SUMMARY,
    condense,
    condense_prompt,
    condense_reply,
    text_of,
)
from learnings_assets.transcripts.reader import count_of

_HEADER = re.compile(rb'.*"type": ?"session\.start"')
_GUIDANCE = re.compile(r'(?m)^(?:Tool "[^"\n]{1,200}" \w{1,12}\. )?Additional guidance from ')
_STATUS = re.compile(r"<(?:shellId: \S{1,80} completed|exited) with exit code (-?\d{1,9})>")
_RUNNING = re.compile(r"<command [^>]{0,80}?[iI]d: ([\w.-]{1,80})[^>]{0,400}>\Z")
_ANSWER = re.compile(r"(?s)User (?:selected|responded): (.+)")
_MAX_OPEN_CALLS = 200


class CopilotReader(JsonlReader):
    folder: str = ""
    # The event's id and the tool of each call that waits for a result, by its id or its background shell's.
    calls: dict[str, tuple[str, str]] = field(default_factory=dict)
    pending: dict[str, Event] = field(default_factory=dict)  # questions and plans, until the user answers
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
                place = Place("copilot-cli", self.folder, condense(context.get("branch"), NAME))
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
                yield from self._call(key, data)
            case "tool.execution_complete" if call := self.calls.pop(data["toolCallId"], None):
                yield from self._result(call, data)
            case "session.usage_record":
                self.has_usage_records, tokens = True, count_of(data["usage"].get("outputTokens"))
            case "session.compaction_complete" if data.get("success"):
                yield self.event("compaction", key, condense(data.get("summaryContent"), SUMMARY))
                tokens = count_of((data.get("compactionTokensUsed") or {}).get("outputTokens"))
            case "abort":
                yield self.event("interrupt", key)
        if tokens:
            yield self.event("usage", f"usage:{key}", count=tokens)

    def _call(self, key: str, data: dict[str, Any]) -> Iterator[Event]:
        tool, arguments = condense(data["toolName"], NAME), object_of(data.get("arguments"))
        yield from call_events(self, key, tool, data.get("arguments"), self.folder)
        shell = f"shell {arguments.get('shellId')}" if tool == "read_bash" else ""
        self.calls[data["toolCallId"]] = self.calls.pop(shell, (key, tool))
        if len(self.calls) > _MAX_OPEN_CALLS:
            del self.calls[next(iter(self.calls))]
        if tool == "ask_user" and "question" in arguments:
            self.pending[key] = answer_event(self, key, arguments, "")
        elif tool == "exit_plan_mode" and (plan := condense(arguments.get("summary"), PROSE)):
            self.pending[key] = self.event("plan", f"plan:{key}", plan)

    def _result(self, call: tuple[str, str], data: dict[str, Any]) -> Iterator[Event]:
        output, exit_code = _outcome(data)
        if call[1] == "bash" and exit_code is None and (running := _RUNNING.search(output[-600:])):
            self.calls[f"shell {running[1]}"] = call
            return
        # A command that exits with 1 is a success to Copilot. Reading its output again is no new failure.
        is_error = (bool(exit_code) and call[1] != "read_bash") or not data.get("success")
        yield from result_events(self, *call, output, is_error)
        if asked := self.pending.pop(call[0], None):
            if asked.kind == "answer" and (answer := _ANSWER.match(output)):
                yield replace(asked, text=condense(answer[1], OUTPUT), at=self.at, line=self.line)
            elif asked.kind == "plan" and "Plan approved" in output[:20]:
                yield asked

    def closing_events(self, transcript: JsonlTranscript) -> Iterator[Event]:
        """Yield the to-do list, which the model keeps in a database beside the log."""
        self.subagent = ""
        try:
            with read_only(transcript.path.with_name("session.db")) as database:
                rows = database.execute("SELECT title, status FROM todos ORDER BY rowid").fetchall()
        except (OSError, sqlite3.Error):  # a session need not have one
            return
        if tasks := tuple(task_of(*row) for row in rows):
            yield self.event("tasks", fingerprint(self.session_id, tasks, length=24), tasks=tasks)


def _outcome(data: dict[str, Any]) -> tuple[str, int | None]:
    """Return a call's output, and the exit code of a command that has ended."""
    result, error = data.get("result") or {}, data.get("error") or {}
    said = error.get("message") or result.get("detailedContent") or result.get("content")
    output = _GUIDANCE.split(text_of(said))[0].rstrip()
    exit_code = (data.get("shellExecution") or {}).get("exitCode")
    before, _, last_line = output.rpartition("\n")
    if status := _STATUS.fullmatch(last_line):
        output, exit_code = before, exit_code or int(status[1])
    return output, exit_code
