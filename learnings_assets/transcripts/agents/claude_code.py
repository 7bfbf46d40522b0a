"""Reads Claude Code transcripts.

Only an allowlist of records is read. Injected context, hook output and the echo of local commands are
not on it, so they never become evidence.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec import field

from learnings_assets.agent_folders import claude_folder
from learnings_assets.domain.sessions.events import OPENS_PULL_REQUEST, Action, Event, Place, Task
from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.transcripts import lines
from learnings_assets.transcripts.agents.calls import edit_marks
from learnings_assets.transcripts.agents.claude_code_records import (
    ATTACHMENT,
    DECODER,
    Block,
    Message,
    Record,
    decode_raw,
)
from learnings_assets.transcripts.agents.jsonl import JsonlReader, JsonlTranscript
from learnings_assets.transcripts.condense import (
    COMMAND,
    NAME,
    OUTPUT,
    PROSE,
    SUMMARY,
    condense,
    condense_output,
    condense_prompt,
    condense_reply,
    folder_of,
    subject_of,
    text_of,
)
from learnings_assets.transcripts.reader import count_of

_BOOKKEEPING = re.compile(
    r"api-request.*|file-history-.*|progress|queue-operation|last-prompt|(permission-)?mode|agent-\w+|tag"
    r"|atis-latch|cost-state|tools-used|call-started|(pr|frame)-link|bridge-session|relocated"
    r"|worktree-state|started|result|launched|fork-context-ref|continued-in|session-owner|artifact-[\w-]+"
    r"|history-suppression|[\w-]+-snapshot"
)
_ACTIONS: dict[str, Action] = {
    **dict.fromkeys(("bash", "powershell"), "shell"),
    **dict.fromkeys(("edit", "multiedit", "write", "notebookedit"), "edit"),
    **dict.fromkeys(("read", "grep", "glob", "ls", "webfetch", "websearch"), "read"),
}
_OUTCOME_IS_READ = ("AskUserQuestion", "ExitPlanMode", "TaskCreate")
_SUBAGENTS = ("Agent", "Task")
_HEADLESS = ("sdk-cli", "sdk-py", "claude-code-github-action")  # not sdk-ts, which editors use too
_MAX_OPEN_CALLS = 200
# The client wraps all that it adds to the user's side in tags whose names have a hyphen or underscore.
_CLIENT_TAG = re.compile(r"\s*+<(?!pasted_content)([a-z]++[-_][\w-]++)[^>]*+>.*?</\1>", re.DOTALL)
_REMINDER = re.compile(r"<(system-reminder|ide_selection|ide_opened_file)>(?:(?!<\1>).)*?</\1>", re.DOTALL)
_REFUSAL = re.compile(
    r"(?s)The user doesn't want to proceed with this tool use\..{0,200}?the user said:\s*(.+)"
)
_ASSIGNMENT = re.compile(
    r'<teammate-message teammate_id="team-lead"[^>]*>\s*([^{\s].*?)</teammate-', re.DOTALL
)
_COMMAND_NAME = re.compile(r"<command-name>([^<]*+)</command-name>")
_CLIENT_PROSE = (
    "Caveat: The messages below were generated",
    "Stop hook feedback:",
    "Operation stopped by hook:",
)
_AGENT_FOOTER = re.compile(r"(?m)^(?:agentId: |<usage>|Async agent launched|Spawned successfully)")
_CONTINUED = "This session is being continued from a previous conversation"
_RECAP_HINT = " (disable recaps in /config)"


def _user_words(text: str) -> str:
    """Return what the user typed, without what the client put around it."""
    start = 0
    while not text.startswith(_CLIENT_PROSE, start):
        if not (tag := _CLIENT_TAG.match(text, start)):
            return _REMINDER.sub("", text[start:])
        if tag[1] == "task-notification":  # the client's words go on after this tag
            break
        start = tag.end()
    return ""


def _slash_command(text: str) -> str:
    """Return the command, with its arguments, that a text records. Context may come before it."""
    start = 0
    while (tag := _CLIENT_TAG.match(text, start)) and not tag[1].startswith("command-"):
        start = tag.end()
    if not tag or not (name := _COMMAND_NAME.search(text, start)):
        return ""
    arguments = text[start:].partition("<command-args>")[2].rpartition("</command-args>")[0]
    return f"/{name[1].lstrip('/')} {arguments}"


def _is_human(origin: Any) -> bool:
    return not isinstance(origin, dict) or origin.get("kind", "human") == "human"


def _task(entry: dict[str, Any], task_id: object = "", status: str = "") -> Task:
    return Task(
        condense(str(task_id), NAME),
        condense(entry.get("subject") or entry.get("content"), OUTPUT),
        condense(entry.get("status"), NAME) or status,
        condense(entry.get("description"), OUTPUT),
    )


def _subagent_name(file: Path) -> str:
    """The name in the `.meta.json` beside a subagent's transcript."""
    try:
        meta = json.loads(file.with_suffix(".meta.json").read_bytes())
        return condense(meta.get("name") or meta.get("agentType"), NAME) or "subagent"
    except (OSError, ValueError, AttributeError, RecursionError):
        return "subagent"


class ClaudeReader(JsonlReader):
    """Turns the lines of a session's or a subagent's file into events."""

    file_subagent: str = ""  # the subagent's name, if the whole file is one's
    branches: dict[str, str] = field(default_factory=dict)  # by session
    is_scripted: bool = False  # until a person resumes it
    # By call: the tool, and what its result will need of its input.
    open_calls: dict[str, tuple[str, str]] = field(default_factory=dict)
    warming_threads: set[tuple[str, str]] = field(default_factory=set)  # as session and subagent
    last_usage: tuple[str, int] = ("", 0)  # each line of a message repeats it

    @classmethod
    def usual_folders(cls) -> list[Path]:
        return [claude_folder() / "projects"]

    @classmethod
    def start(cls, transcript: JsonlTranscript) -> Self:
        reader = super().start(transcript)
        if transcript.short_name.startswith("agent-"):
            reader.file_subagent = _subagent_name(transcript.path)
        return reader

    @property
    def is_warming_up(self) -> bool:
        return (self.session_id, self.subagent) in self.warming_threads

    def records(self, line: bytes) -> tuple[list[Any], bool]:
        return lines.decode(line, DECODER)

    def events(self, record: Record) -> Iterator[Event]:
        if record.is_logged_copy:
            return
        self.session_id = record.session_id or self.session_id
        self.subagent = self.file_subagent or ("subagent" if record.is_sidechain else "")
        match record.type:
            case "user" | "assistant":
                uuid = self._id_of(record)
                self.leaves.append((self.session_id, uuid, self.at))
                yield from self._start(record)
                message = record.message
                if not isinstance(message, Message):
                    message = Message(content=message)
                content = [message.content] if isinstance(message.content, str) else message.content or []
                blocks = [Block("text", block) if isinstance(block, str) else block for block in content]
                if record.type == "user":
                    yield from self._user(record, uuid, blocks)
                elif message.model != "<synthetic>" and not record.is_api_error_message:
                    yield from self._assistant(message, uuid, blocks, record.cwd)
            case "attachment":
                queued = next(iter(lines.decode(bytes(record.attachment), ATTACHMENT)[0]), None)
                is_typed = (
                    queued and queued.type == "queued_command" and queued.command_mode in ("prompt", None)
                )
                if queued and is_typed and _is_human(queued.origin) and not queued.is_meta:
                    parts = queued.prompt if isinstance(queued.prompt, list) else [queued.prompt]
                    yield from self._prompt(self._id_of(record), list(map(text_of, parts)) or [""], "")
            case "system":
                if record.subtype == "away_summary" and (
                    recap := condense(decode_raw(record.content), PROSE)
                ):
                    yield self.event("recap", self._id_of(record), recap.removesuffix(_RECAP_HINT))
            case "summary" | "ai-title" | "custom-title":
                # A `summary` record often describes another session: the one that holds its leaf.
                if title := condense(record.summary or record.ai_title or record.custom_title, NAME):
                    title_id = fingerprint(record.leaf_uuid or self.session_id, title, length=20)
                    yield self.event("title", title_id, title, ref=record.leaf_uuid or "", tool=record.type)
            case other if not _BOOKKEEPING.fullmatch(other):
                self.note_unknown(other)

    def _id_of(self, record: Record) -> str:
        return record.uuid or fingerprint(self.session_id, self.line, msgspec.json.encode(record), length=24)

    def _start(self, record: Record) -> Iterator[Event]:
        branch = condense(record.git_branch, NAME)
        is_scripted = str(record.entrypoint) in _HEADLESS
        if record.cwd and (self.branches.get(self.session_id), self.is_scripted) != (branch, is_scripted):
            self.branches[self.session_id], self.is_scripted = branch, is_scripted
            place = Place("claude-code", condense(record.cwd, PROSE), branch, is_scripted=is_scripted)
            yield self.event("start", f"start:{self.session_id}:{self._id_of(record)}", place=place)

    def _assistant(self, message: Message, uuid: str, blocks: list[Block], cwd: object) -> Iterator[Event]:
        if not self.is_warming_up:
            text = "\n\n".join(block.text for block in blocks if block.type == "text" and block.text)
            if reply := condense_reply(text):
                yield self.event("reply", uuid, reply)
            for number, block in enumerate(blocks):
                if block.type == "tool_use":
                    yield from self._call(block, block.id or f"{uuid}:{number}", cwd)
        if message.usage and (tokens := count_of(message.usage.output_tokens)):
            usage = f"usage:{message.id or uuid}", tokens
            if usage != self.last_usage:
                self.last_usage = usage
                yield self.event("usage", usage[0], count=tokens)

    def _call(self, block: Block, call_id: str, cwd: object) -> Iterator[Event]:
        arguments = block.input if isinstance(block.input, dict) else {}
        tool = condense(block.name, NAME)
        action = _ACTIONS.get(tool.lower(), "other")
        text = condense(arguments.get("command"), COMMAND) if action == "shell" else subject_of(arguments)
        marks = edit_marks(arguments) if action == "edit" else ()
        yield self.event(
            "call", call_id, text, tool=tool, action=action, marks=marks, folder=folder_of(text, cwd)
        )

        if (
            action in ("shell", "edit")
            or tool in (*_OUTCOME_IS_READ, *_SUBAGENTS)
            or OPENS_PULL_REQUEST.search(tool)
        ):
            needed = condense(arguments.get("plan") or arguments.get("description"), PROSE)
            self.open_calls[call_id] = (tool, needed if tool in _OUTCOME_IS_READ else "")
            if len(self.open_calls) > _MAX_OPEN_CALLS:
                del self.open_calls[next(iter(self.open_calls))]
        elif tool == "TodoWrite" and isinstance(todos := arguments.get("todos"), list):
            tasks = tuple(_task(todo) for todo in todos if isinstance(todo, dict))
            yield self.event("tasks", f"tasks:{call_id}", tasks=tasks)
        elif tool == "TaskUpdate":
            yield self.event(
                "task", f"task:{call_id}", tasks=(_task(arguments, arguments.get("taskId", "")),)
            )

    def _user(self, record: Record, uuid: str, blocks: list[Block]) -> Iterator[Event]:
        results = [block for block in blocks if block.type == "tool_result"]
        for block in () if self.is_warming_up else results:
            yield from self._result(record, block)
        texts = [block.text for block in blocks if block.type == "text" and block.text]
        if not texts:
            return
        if record.is_compact_summary or texts[0].startswith(_CONTINUED):
            yield self.event("compaction", uuid, condense(_REMINDER.sub("", "\n".join(texts)), SUMMARY))
        elif texts[0].startswith("[Request interrupted"):
            yield self.event("interrupt", uuid)
        elif not results and not record.is_meta and _is_human(record.origin):
            yield from self._prompt(uuid, texts, record.parent_uuid or "")

    def _prompt(self, uuid: str, texts: list[str], parent: str) -> Iterator[Event]:
        thread = self.session_id, self.subagent
        if command := next(filter(None, map(_slash_command, texts)), ""):
            self.warming_threads.discard(thread)
            yield self.event("command", uuid, condense_prompt(command))
            return
        if assignment := _ASSIGNMENT.match(texts[0]):
            # It says what a member of an agent team is to do, but they are not the user's words.
            event = self.event("prompt", uuid, condense(assignment[1], PROSE))
            event.subagent = "team-lead"
            yield event
            return
        typed = "\n".join(map(_user_words, texts)).strip()
        if typed == "Warmup":
            self.warming_threads.add(thread)
        elif prompt := condense_prompt(typed):
            self.warming_threads.discard(thread)
            yield self.event("prompt", uuid, prompt, ref=parent)

    def _result(self, record: Record, block: Block) -> Iterator[Event]:
        call_id = block.tool_use_id
        tool, needed = self.open_calls.pop(call_id, ("", ""))
        if not block.is_error and (not tool or _ACTIONS.get(tool.lower()) == "edit"):
            return
        output = text_of(decode_raw(block.content))
        if tool in _SUBAGENTS and not block.is_error:
            if report := _AGENT_FOOTER.split(output)[0].strip():
                event = self.event("report", f"report:{call_id}", condense(report, PROSE), ref=call_id)
                event.subagent = "subagent"
                yield event
            return
        if block.is_error or tool not in _OUTCOME_IS_READ:
            text = condense_output(output, bool(block.is_error))
            yield self.event("result", f"result:{call_id}", text, ref=call_id, is_error=bool(block.is_error))
            # Only for the client's own tools: an MCP server can make its error say anything.
            if tool and block.is_error and (refusal := _REFUSAL.match(output)):
                yield from self._prompt(f"refusal:{call_id}", [refusal[1]], "")
            return
        outcome = decode_raw(record.tool_use_result)
        outcome = outcome if isinstance(outcome, dict) else {}
        if tool == "AskUserQuestion":
            yield from self._answers(call_id, outcome)
        elif tool == "ExitPlanMode" and "approved" in output[:200].lower():
            if plan := condense(outcome.get("plan"), PROSE) or needed:
                yield self.event("plan", f"plan:{call_id}", plan)
        elif tool == "TaskCreate":
            created = outcome.get("task")
            if not created and (told := re.match(r"Task #(\w+) created successfully: (.+)", output)):
                created = {"id": told[1], "subject": told[2]}
            if created:
                task = _task({"description": needed, **created}, created["id"], "pending")
                yield self.event("task", f"task:{call_id}", tasks=(task,))

    def _answers(self, call_id: str, outcome: dict[str, Any]) -> Iterator[Event]:
        offered = {asked["question"]: asked.get("options") or [] for asked in outcome.get("questions") or []}
        for number, (question, answer) in enumerate((outcome.get("answers") or {}).items()):
            labels = (
                option["label"] if isinstance(option, dict) else option
                for option in offered.get(question, [])
            )
            yield self.event(
                "answer",
                f"answer:{call_id}:{number}",
                condense(", ".join(answer) if isinstance(answer, list) else answer, OUTPUT),
                question=condense(question, OUTPUT),
                options=tuple(condense(label, NAME) for label in labels),
            )
