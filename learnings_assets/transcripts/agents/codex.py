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
from learnings_assets.domain.changes.marks import marks_of
from learnings_assets.domain.sessions.events import OPENS_PULL_REQUEST, TIMER, Event, Kind, Place, Task
from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.transcripts import lines
from learnings_assets.transcripts.agents import codex_files
from learnings_assets.transcripts.agents.codex_messages import (
    answers_in,
    automation_in,
    is_injected,
    request_in,
)
from learnings_assets.transcripts.agents.codex_tools import (
    PATCH_FAILED,
    RECORDED_TOOL,
    command_text,
    object_of,
    patch_marks,
    patched_paths,
    read_output,
    read_script,
    script_error,
)
from learnings_assets.transcripts.agents.jsonl import JsonlReader, JsonlTranscript
from learnings_assets.transcripts.condense import (
    COMMAND,
    NAME,
    OUTPUT,
    PROSE,
    SUMMARY,
    USES_GIT,
    condense,
    condense_output,
    condense_prompt,
    condense_reply,
    folder_of,
    subject_of,
    text_of,
)
from learnings_assets.transcripts.reader import count_of, seconds_of

_BOOKKEEPING = re.compile(
    r"turn_context|world_state|token_usage_record|inter_agent_communication\w*|security_risk_score"
    r"|realtime_\w+|retained_context"
)
_RECORD = re.compile(rb'"type": ?"(?:session_meta|response_item|event_msg)", ?"payload"')
_ROLLOUT_PREFIX = re.compile(r"^rollout-(?:[\d-]{10}T[\d-]{8}-)?")
_SHELLS = ("shell", "shell_command", "exec_command", "container.exec", "local_shell_call")
_IDE_REQUEST = "## My request for Codex:"
_IMPORTED_TURN = "external-import-turn-"
_IMPORTED_TOOL = ("[external_agent_tool_call", "[external_agent_tool_result")
_HANDOVER = re.compile(r"\AAnother language model started[^\n]*\n")  # before the summary of a compaction
_MAX_QUESTIONS = 50
_CITATIONS = "<oai-mem-citation>"  # ends a reply in only one of its two records


class _Record(Struct):
    type: str = ""
    timestamp: Any = None
    payload: dict[str, Any] | None = None


_DECODER = msgspec.json.Decoder(_Record)


class CodexReader(JsonlReader):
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
    # From a call, or a process that outlived it, to the shell call.
    open_calls: dict[str, str] = field(default_factory=dict)
    telling_calls: set[str] = field(default_factory=set)  # open ones whose output counts without an exit code
    records_scripts: bool = False  # what a script does has records of its own
    # Those scripts, by call or by the cell in which they wait: the call, and the paths that they patch.
    open_scripts: dict[str, tuple[str, str]] = field(default_factory=dict)
    questions: dict[str, tuple[str, tuple[str, ...]]] = field(default_factory=dict)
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

    def _mcp_call(self, item: dict[str, Any]) -> Iterator[Event]:
        call_id, result = str(item["id"]), object_of(item.get("result"))
        tool = condense(f"mcp__{item.get('server')}__{item.get('tool')}", NAME)
        yield self.event("call", call_id, subject_of(object_of(item.get("arguments"))), tool=tool)
        is_error = item.get("status") == "failed" or bool(result.get("isError"))
        if is_error or OPENS_PULL_REQUEST.search(tool):
            error = object_of(item.get("error")).get("message") or item.get("error")
            yield self._result_event(call_id, text_of(result.get("content") or error), is_error)

    def _completed_call(self, item: dict[str, Any]) -> Iterator[Event]:
        """Yield the events of a finished command or edit.

        One that the model's script made has no other record. Any other has the same ids in both records.
        """
        call_id = str(item["id"])
        if item["type"] == "FileChange":
            changes = object_of(item.get("changes"))
            marks = patch_marks(
                text_of([object_of(change).get("unified_diff") for change in changes.values()])
            )
            marks += marks_of(text_of([object_of(c).get("content") for c in changes.values()]).split("\n"))
            paths = condense("\n".join(changes), COMMAND)
            yield self.event("call", call_id, paths, tool="apply_patch", action="edit", marks=marks)
            if item.get("status") in ("failed", "declined"):
                yield self._result_event(call_id, item.get("stderr") or "The patch was not applied.", True)
            return
        script = condense(command_text(item.get("command")), COMMAND)
        folder = folder_of(script, text_of(item.get("cwd")).removeprefix("file://"))
        yield self.event("call", call_id, script, tool="exec_command", action="shell", folder=folder)
        if item.get("exit_code") is not None and item.get("status") != "declined":
            yield self._result_event(call_id, item.get("aggregated_output"), bool(item["exit_code"]))

    def _result_event(self, call_id: str, output: object, is_error: bool) -> Event:
        text = condense_output(output, is_error)
        return self.event("result", f"result:{call_id}", text, ref=call_id, is_error=is_error)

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
            yield from self._call(item)
        elif item_type.endswith("_call_output"):
            yield from self._result(str(item.get("call_id")), item.get("output"))

    def _call(self, item: dict[str, Any]) -> Iterator[Event]:
        tool = condense(item.get("name") or item["type"], NAME)
        if (server := condense(item.get("namespace"), NAME)).startswith("mcp__"):
            tool = f"{server.rstrip('_')}__{tool.lstrip('_')}"
        given = item.get("arguments") or item.get("input") or item.get("action")
        arguments = object_of(given)
        call_id = str(item.get("call_id") or item.get("id") or self._hashed_event("call", str(given)).id)
        if self.records_scripts and tool == "exec" and RECORDED_TOOL.search(source := text_of(given)):
            patched = patched_paths(read_script(source).patch) if "apply_patch" in source else []
            self.open_scripts[call_id] = call_id, condense("\n".join(patched), COMMAND)
            return
        if tool == "wait" and (waiting := self.open_scripts.pop(f"cell {arguments.get('cell_id')}", None)):
            self.open_scripts[call_id] = waiting
            return
        script = command_text(arguments.get("cmd") or arguments.get("command")) if tool in _SHELLS else ""
        folder, polled, subject = arguments.get("workdir"), "", subject_of(arguments)
        patch = ""
        if tool == "apply_patch" or script.startswith("apply_patch"):
            script, patch = "", script or text_of(arguments.get("input") or given)
        elif tool == "exec" and not self.records_scripts:
            script, folder, patch, polled, opening_tool, title = read_script(text_of(given))
            tool, subject = opening_tool or tool, condense(title, NAME) if opening_tool else ""
        elif tool in ("write_stdin", "wait"):
            polled = str(arguments.get("session_id") or f"cell {arguments.get('cell_id')}")
        if patch or tool == "apply_patch":
            paths, edit_id = (
                condense("\n".join(patched_paths(patch)), COMMAND),
                call_id + ":patch" * bool(script),
            )
            yield self.event("call", edit_id, paths, tool=tool, action="edit", marks=patch_marks(patch))
        if script or (tool in _SHELLS and not patch):
            self.open_calls[call_id] = call_id
            self.telling_calls |= {call_id} if tool == "exec" and USES_GIT.search(script) else set()
            command, folder = condense(script, COMMAND), folder_of(script, folder)
            yield self.event("call", call_id, command, tool=tool, action="shell", folder=folder)
        elif not patch and tool != "apply_patch":
            yield self.event("call", call_id, subject, tool=tool)
        if OPENS_PULL_REQUEST.search(tool):
            self.open_calls[call_id] = call_id
            self.telling_calls.add(call_id)
        elif not script and (started := self.open_calls.pop(polled, "")):
            self.open_calls[call_id] = started
        elif tool == "update_plan":
            steps = arguments.get("plan") or []
            tasks = (Task("", condense(s["step"], OUTPUT), condense(s.get("status"), NAME)) for s in steps)
            yield self.event("tasks", f"tasks:{call_id}", tasks=tuple(tasks))
        elif tool in ("request_user_input", "request_user_input_async"):
            for asked in arguments.get("questions") or []:
                question = condense(asked.get("question") or asked["title"], OUTPUT)
                labels = (o["label"] if isinstance(o, dict) else o for o in asked.get("options") or [])
                name = condense(asked.get("id"), NAME) if tool == "request_user_input" else question
                self.questions[name] = question, tuple(condense(label, NAME) for label in labels)
            self.questions = dict(list(self.questions.items())[-_MAX_QUESTIONS:])

    def _script_result(self, call_id: str, paths: str, output: Any) -> Iterator[Event]:
        """Yield the failure of a script whose calls have records of their own. It has no other record."""
        if (awaited := read_output(output).awaited).startswith("cell "):
            self.open_scripts[awaited] = call_id, paths
        error = script_error(output)
        if PATCH_FAILED in error and (paths or text_of(output).startswith("Script failed")):
            named = "\n".join(path for path in paths.split("\n") if path in error)
            yield self.event("call", call_id, named or paths, tool="apply_patch", action="edit")
        elif text_of(output).startswith("Script failed"):
            yield self.event("call", call_id, tool="exec")
        else:
            return
        yield self._result_event(call_id, error, True)

    def _result(self, call_id: str, output: Any) -> Iterator[Event]:
        if script := self.open_scripts.pop(call_id, None):
            yield from self._script_result(*script, output)
            return
        structured = object_of(output)
        for name, answer in object_of(structured.get("answers")).items():
            if name in self.questions:
                question, options = self.questions.pop(name)
                chosen = condense(", ".join(answer["answers"]), OUTPUT)
                yield self.event(
                    "answer", f"answer:{call_id}:{name}", chosen, question=question, options=options
                )

        shell_call = self.open_calls.pop(call_id, "")
        text, exit_code, awaited = read_output(output)
        if shell_call and awaited:
            self.open_calls[awaited] = shell_call
            return
        is_error = bool(exit_code) or text.startswith(PATCH_FAILED)
        # Without an exit code the command was refused or aborted: it neither failed nor passed.
        if is_error or (shell_call and exit_code is not None) or shell_call in self.telling_calls:
            self.telling_calls.discard(shell_call)
            yield self._result_event(shell_call or call_id, text, is_error)
