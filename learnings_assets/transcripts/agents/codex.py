"""Reads Codex rollouts.

A fork repeats its parent's history with new timestamps and, often, no ids. So a message's id is made
from the thread where the history began, the turn and the text, which are the same in every copy. That
also folds the two records that Codex writes for each message into one event.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from learnings_assets.agent_folders import codex_folder
from learnings_assets.domain.sessions.events import TIMER, Event, Kind, Place
from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.transcripts import lines
from learnings_assets.transcripts.agents import codex_files
from learnings_assets.transcripts.agents.codex_calls import CodexCalls, input_of
from learnings_assets.transcripts.agents.codex_messages import (
    answers_in,
    automation_in,
    is_injected,
    request_in,
)
from learnings_assets.transcripts.agents.codex_tools import (
    object_of,
)
from learnings_assets.transcripts.agents.jsonl import JsonlTranscript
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
from learnings_assets.transcripts.reader import count_of, seconds_of

_BOOKKEEPING = re.compile(
    r"turn_context|world_state|token_usage_record|inter_agent_communication\w*|security_risk_score"
    r"|realtime_\w+|retained_context"
)
_RECORD = re.compile(rb'"type": ?"(?:session_meta|response_item|event_msg)", ?"payload"')
_ROLLOUT_PREFIX = re.compile(r"^rollout-(?:[\d-]{10}T[\d-]{8}-)?")
_IDE_REQUEST = "## My request for Codex:"
_IMPORTED_TURN = "external-import-turn-"
_IMPORTED_TOOL = ("[external_agent_tool_call", "[external_agent_tool_result")
_HANDOVER = re.compile(r"\AAnother language model started[^\n]*\n")  # before the summary of a compaction
_CITATIONS = "<oai-mem-citation>"  # ends a reply in only one of its two records


class _Record(Struct):
    type: str = ""
    timestamp: Any = None
    payload: dict[str, Any] | None = None


_DECODER = msgspec.json.Decoder(_Record)


class CodexReader(CodexCalls):
    """Turns the lines of a rollout into events."""

    threads: list[str] = field(default_factory=list)  # its own, then those whose history it repeats
    origin: str = ""  # the thread where this file's history began
    turn: int = 0
    prompt: str = ""  # the last one, until the agent answers it
    unconfirmed: Event | None = None
    has_prompt_events: bool = False
    last_prompt_hash: str = ""
    totals_hash: str = ""  # of the last token totals
    output_tokens: int | None = 0  # their output. None until a fork shows what it inherited
    has_turn_events: bool = False
    imported_line_count: int = 0
    is_imported_turn: bool = False
    last_imported_turn: int = 0

    @classmethod
    def usual_folders(cls) -> list[Path]:
        return [codex_folder() / name for name in codex_files.FOLDERS]

    @classmethod
    def outside_state(cls, file: str) -> str:
        # With a revert's id in it, such a file is opened once more if release 056e3ab has read it.
        return codex_files.title_of(file) + codex_files.ids_in_name(file)[1] if "/rollout-" in file else ""

    @classmethod
    def recognizes(cls, transcript: JsonlTranscript) -> bool:
        return transcript.short_name.startswith("rollout-") or bool(
            _RECORD.search(transcript.peek(size=4096))
        )

    @classmethod
    def start(cls, transcript: JsonlTranscript) -> Self:
        reader = super().start(transcript)
        reader.session_id = _ROLLOUT_PREFIX.sub("", reader.session_id)
        reader.imported_line_count = codex_files.imported_line_count(transcript.path)
        return reader

    def records(self, line: bytes) -> tuple[list[Any], bool]:
        return lines.decode(line, _DECODER)

    def events(self, record: _Record) -> Iterator[Event]:
        """An imported turn gives none. It still gets its number, since the ids of later ones need that."""
        for event in self._events(record):
            if event.kind == "start" or not (self.is_imported_turn or self.line <= self.imported_line_count):
                yield event
            else:
                self.last_imported_turn = self.turn

    def closing_events(self, transcript: JsonlTranscript) -> Iterator[Event]:
        if self.subagent:
            return
        first, file_id = (
            codex_files.first_record(transcript.path),
            codex_files.ids_in_name(transcript.file)[1],
        )
        base = object_of(object_of(first.get("payload")).get("history_base"))
        if "end_ordinal_exclusive" in base or (file_id and first.get("ordinal") == 0):
            at, number = (
                seconds_of(first.get("timestamp")) or self.at,
                count_of(base.get("end_ordinal_exclusive")),
            )
            revert_id = f"revert:{self.session_id}:{file_id or at}"
            yield Event("revert", revert_id, at, self.transcript, 1, count=number)
        title = condense(codex_files.title_of(transcript.file), NAME)
        if title and self.turn > self.last_imported_turn:
            yield self.event("title", fingerprint(self.session_id, title, length=24), title)

    def _events(self, record: _Record) -> Iterator[Event]:
        payload = record.payload or {}
        match record.type:
            case "session_meta":
                yield from self._start(payload)
            case "event_msg":
                yield from self._event_message(payload)
            case "response_item":
                yield from self._response_item(payload)
            case "compacted":
                if summary := condense(payload.get("message"), SUMMARY):
                    yield replace(self._hashed_event("compaction", summary), text=_HANDOVER.sub("", summary))
            case other if not _BOOKKEEPING.fullmatch(other):
                self.note_unknown(other)

    def _hashed_event(self, kind: Kind, text: str, **fields: Any) -> Event:
        """Make an event whose id is the same in every fork that repeats it."""
        event_id = fingerprint(self.origin or self.session_id, self.turn, kind, text, fields, length=24)
        return self.event(kind, event_id, text, **fields)

    def _start(self, meta: dict[str, Any]) -> Iterator[Event]:
        thread = str(meta.get("id") or self.session_id)
        if thread in self.threads:
            return
        self.threads.append(thread)
        # With a base, the file goes on from a history that it does not repeat, and counts turns anew.
        base = meta.get("history_base")
        self.origin = fingerprint(thread, base, length=24) if base else thread
        if len(self.threads) > 1:
            return
        if file_id := codex_files.ids_in_name(self.transcript)[1]:  # two reverts can have one base
            self.origin = file_id
        if base or meta.get("forked_from_id"):
            self.output_tokens = None
        self.session_id, self.records_scripts = thread, meta.get("history_mode") == "paginated"
        parent = ""
        if source := object_of(meta.get("source")).get("subagent"):
            spawn = object_of(object_of(source).get("thread_spawn"))
            parent = spawn.get("parent_thread_id") or meta.get("parent_thread_id") or ""
            name = meta.get("agent_nickname") or spawn.get("agent_nickname") or spawn.get("agent_role")
            self.subagent = condense(name or source, NAME) or "subagent"
            root = meta.get("session_id")
            self.session_id = str((root if root != thread else "") or parent or thread)
        git = object_of(meta.get("git"))
        place = Place(
            "codex",
            condense(meta.get("cwd"), PROSE),
            condense(git.get("branch"), NAME),
            condense(re.sub(r"//[^/]*@", "//", text_of(git.get("repository_url"))), NAME),
            meta.get("originator") == "codex_exec" or meta.get("source") == "exec" or bool(source),
        )
        yield self.event("start", f"thread:{thread}", place=place, ref=f"thread:{parent}" if parent else "")

    def _event_message(self, payload: dict[str, Any]) -> Iterator[Event]:
        item = object_of(payload.get("item"))
        match item.get("type") if payload.get("type") == "item_completed" else payload.get("type"):
            case "user_message" | "UserMessage":
                self.has_prompt_events, self.unconfirmed = True, None
                yield from self._user_message(text_of(payload.get("message") or item.get("content")))
            case "task_started" | "turn_started":
                self.has_turn_events = True
                self.is_imported_turn = str(payload.get("turn_id")).startswith(_IMPORTED_TURN)
            case "task_complete" | "turn_complete":
                self.is_imported_turn = False
            case "McpToolCall" if item.get("id"):
                yield from self._mcp_call(item)
            case "agent_message" | "AgentMessage":
                yield from self._reply(text_of(payload.get("message") or item.get("content")))
            case "CommandExecution" | "FileChange" if item.get("id") and item.get("source") != "user_shell":
                yield from self._completed_call(item)
            case "token_count":
                yield from self._usage(object_of(payload.get("info")))
            case "turn_aborted":
                self.prompt = ""
                yield self._hashed_event("interrupt", "")
            case "thread_rolled_back":
                self.prompt, self.turn = "", self.turn + 1
                yield self._hashed_event("rewind", "", count=count_of(payload.get("num_turns")))
            case "thread_name_updated":
                if title := condense(payload.get("thread_name"), NAME):
                    yield self._hashed_event("title", title)

    def _user_message(self, message: str) -> Iterator[Event]:
        """Start a turn, unless this is the second record of the message that began it."""
        # Stored ids were made from this text. With another, a rollout that has moved would be read as new.
        known_as = condense(message.rpartition(_IDE_REQUEST)[2], PROSE)
        if known_as and known_as != self.prompt:
            self.prompt, self.turn = known_as, self.turn + 1
            self.last_prompt_hash = fingerprint(known_as)
            yield from self._said(self._hashed_event("prompt", known_as), message)

    def _said(self, prompt: Event, message: str) -> Iterator[Event]:
        """Yield what a message on the user's side holds, with the id, time and line of `prompt`."""
        if timer := automation_in(message):
            yield replace(prompt, kind="command", text=f"/{timer}", tool=TIMER)
            yield replace(prompt, id=f"task:{prompt.id}", subagent=TIMER)
            return
        answers, typed = answers_in(request_in(message))
        for number, (asked, answer) in enumerate(answers):
            question = condense(asked, OUTPUT)
            yield replace(
                prompt,
                kind="answer",
                id=f"answer:{prompt.id}:{number}",
                text=condense(answer, OUTPUT),
                question=question,
                options=self.questions.pop(question, ("", ()))[1],
            )
        if text := condense_prompt(typed):
            yield replace(prompt, text=text)

    def _usage(self, info: dict[str, Any]) -> Iterator[Event]:
        totals, last = object_of(info.get("total_token_usage")), object_of(info.get("last_token_usage"))
        total, totals_hash = count_of(totals.get("output_tokens")), fingerprint(sorted(totals.items()))
        if not total or totals_hash == self.totals_hash:
            return
        if self.output_tokens is None:
            spent = count_of(last.get("output_tokens", total))
        elif total < self.output_tokens or last == totals:  # a fork or a resume began counting again
            spent = total
        else:
            spent = total - self.output_tokens
        self.output_tokens, self.totals_hash = total, totals_hash
        usage_id = fingerprint(self.origin or self.session_id, self.last_prompt_hash, totals_hash, length=24)
        yield self.event("usage", f"usage:{usage_id}", count=spent)

    def _confirm_prompt(self) -> Iterator[Event]:
        """Yield the prompt that the agent is answering, if it has only been seen as a `response_item`.

        Such an item may be injected text, so it counts only in a file with no other prompts.
        """
        if self.unconfirmed:
            self.turn += 1
            prompt = self._hashed_event("prompt", self.unconfirmed.text)
            prompt.at, prompt.line = self.unconfirmed.at, self.unconfirmed.line
            yield from self._said(prompt, prompt.text)
        self.prompt, self.unconfirmed = "", None

    def _reply(self, text: str) -> Iterator[Event]:
        yield from self._confirm_prompt()
        if text.strip() == codex_files.IMPORT_MARKER:
            self.is_imported_turn = False
        elif not text.startswith(_IMPORTED_TOOL) and (reply := condense_reply(text.partition(_CITATIONS)[0])):
            yield self._hashed_event("reply", reply)

    def _response_item(self, item: dict[str, Any]) -> Iterator[Event]:
        item_type = str(item.get("type"))
        if item_type == "message":
            text = text_of(item.get("content")).strip()
            if item.get("role") == "assistant":
                # In such a file each reply has an event too. What has none is the summary of a compaction.
                yield from self._reply("" if self.records_scripts and self.has_turn_events else text)
            elif item.get("role") == "user" and not self.has_prompt_events and not is_injected(text):
                self.unconfirmed = self.event("prompt", "", condense_prompt(text)) if text else None
        elif item_type.endswith("_call"):
            yield from self._confirm_prompt()
            call_id = item.get("call_id") or item.get("id")
            yield from self._call(str(call_id or self._hashed_event("call", str(input_of(item))).id), item)
        elif item_type.endswith("_call_output"):
            yield from self._result(str(item.get("call_id")), item.get("output"))
