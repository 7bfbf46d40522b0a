"""Makes the events of tool calls, for the agents whose tools differ only in their names."""

import re
from collections.abc import Iterator
from typing import Any

from learnings_assets.domain.changes.marks import marks_of
from learnings_assets.domain.sessions.events import OPENS_PULL_REQUEST, Action, Event, Task
from learnings_assets.transcripts.agents.codex_tools import object_of, patch_marks, patched_paths
from learnings_assets.transcripts.condense import (
    COMMAND,
    NAME,
    OUTPUT,
    condense,
    condense_output,
    folder_of,
    subject_of,
    text_of,
)
from learnings_assets.transcripts.reader import Reader

_TOOLS: dict[Action, str] = {
    "shell": "bash shell powershell run_shell_command",
    "edit": "edit multiedit write create replace write_file str_replace apply_patch patch",
    "read": "read view grep rg glob find ls list read_file read_many_files grep_search search_file_content"
    " list_directory webfetch web_fetch websearch web_search google_web_search",
}
_ACTIONS = {tool: action for action, tools in _TOOLS.items() for tool in tools.split()}
_STATUSES = {"done": "completed", "cancelled": "deleted", "blocked": "pending"}
_ADDED = re.compile(r"new_?(?:str|string|text)|content|file_text", re.IGNORECASE)
_REMOVED = re.compile(r"old_?(?:str|string|text)", re.IGNORECASE)


def call_events(reader: Reader, call_id: str, tool: str, given: Any, folder: str) -> Iterator[Event]:
    """Yield a call, once more for each further file of a patch, and the to-do list that it sets."""
    arguments, tool = object_of(given), condense(tool, NAME)
    action = _ACTIONS.get(tool, "other")
    marks: tuple[int, ...] = ()
    if action == "shell":
        texts = [condense(arguments.get("command"), COMMAND)]
    elif action == "edit" and (paths := patched_paths(patch := text_of(arguments.get("patchText") or given))):
        texts, marks = [condense(path, NAME) for path in paths], patch_marks(patch)
    else:
        texts = [condense(arguments.get("filePath"), NAME) or subject_of(arguments)]
        marks = edit_marks(arguments) if action == "edit" else ()
    ran_in = folder_of(texts[0], arguments.get("workdir") or folder) if action == "shell" else ""
    for number, text in enumerate(texts):
        event_id = f"{call_id}:{number}" if number else call_id
        yield reader.event("call", event_id, text, tool=tool, action=action, marks=marks, folder=ran_in)
    if tool in ("todowrite", "write_todos") and isinstance(todos := arguments.get("todos"), list):
        tasks = (
            task_of(todo.get("content") or todo.get("description"), todo.get("status")) for todo in todos
        )
        yield reader.event("tasks", f"tasks:{call_id}", tasks=tuple(tasks))


def result_events(reader: Reader, call_id: str, tool: str, output: str, is_error: bool) -> Iterator[Event]:
    """Yield a call's result, if it is one that a digest keeps."""
    if is_error or _ACTIONS.get(tool) == "shell" or OPENS_PULL_REQUEST.search(tool):
        text = condense_output(output, is_error)
        yield reader.event("result", f"result:{call_id}", text, ref=call_id, is_error=is_error)


def answer_event(reader: Reader, event_id: str, asked: Any, chosen: object) -> Event:
    """Make the event of the user's answer to a question, whose options are texts or have a `label`."""
    options = asked.get("options") or asked.get("choices") or []
    return reader.event(
        "answer",
        f"answer:{event_id}",
        condense(chosen, OUTPUT),
        question=condense(asked["question"], OUTPUT),
        options=tuple(condense(object_of(option).get("label", option), NAME) for option in options),
    )


def task_of(text: object, status: object) -> Task:
    named = condense(status, NAME)
    return Task(text=condense(text, OUTPUT), status=_STATUSES.get(named, named))


def edit_marks(arguments: dict[str, Any]) -> tuple[int, ...]:
    """Return the fingerprints of the lines that an edit adds, whichever agent's names its arguments have."""
    several = arguments.get("edits")
    edits = [object_of(edit) for edit in several] if isinstance(several, list) else [arguments]
    added, removed = (
        text_of([text for edit in edits for name, text in edit.items() if names.fullmatch(name)]).split("\n")
        for names in (_ADDED, _REMOVED)
    )
    return marks_of(added, removed)
