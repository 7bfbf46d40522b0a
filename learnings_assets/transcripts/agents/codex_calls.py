"""Reads the tool calls in a Codex rollout, and pairs each with its result."""

from collections.abc import Iterator
from typing import Any

from msgspec import field

from learnings_assets.domain.changes.marks import marks_of
from learnings_assets.domain.sessions.events import OPENS_PULL_REQUEST, Event, Task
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
from learnings_assets.transcripts.agents.jsonl import JsonlReader
from learnings_assets.transcripts.condense import (
    COMMAND,
    NAME,
    OUTPUT,
    USES_GIT,
    condense,
    condense_output,
    folder_of,
    subject_of,
    text_of,
)

_SHELLS = ("shell", "shell_command", "exec_command", "container.exec", "local_shell_call")
_MAX_QUESTIONS = 50


def input_of(call: dict[str, Any]) -> Any:
    return call.get("arguments") or call.get("input") or call.get("action")


class CodexCalls(JsonlReader):
    """The part of `CodexReader` that follows calls, with those that still wait for a result."""

    # From a call, or a process that outlived it, to the shell call.
    open_calls: dict[str, str] = field(default_factory=dict)
    telling_calls: set[str] = field(default_factory=set)  # open ones whose output counts without an exit code
    records_scripts: bool = False  # what a script does has records of its own
    # Those scripts, by call or by the cell in which they wait: the call, and the paths that they patch.
    open_scripts: dict[str, tuple[str, str]] = field(default_factory=dict)
    questions: dict[str, tuple[str, tuple[str, ...]]] = field(default_factory=dict)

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

    def _call(self, call_id: str, item: dict[str, Any]) -> Iterator[Event]:
        tool = condense(item.get("name") or item["type"], NAME)
        if (server := condense(item.get("namespace"), NAME)).startswith("mcp__"):
            tool = f"{server.rstrip('_')}__{tool.lstrip('_')}"
        arguments = object_of(given := input_of(item))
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
