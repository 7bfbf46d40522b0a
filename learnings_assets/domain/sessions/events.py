"""What a digest holds: one vocabulary for every agent's transcripts. All text is already redacted."""

import re
from typing import Literal

from msgspec import Struct

Kind = Literal[
    "start",  # where the session runs: `place`
    "prompt",  # typed by the user or, in a subagent's thread, by the agent. `ref`: the record it follows
    "command",  # a slash command with its arguments or, if `tool` is TIMER, a turn that a timer began
    "interrupt",  # the user stopped the agent
    "rewind",  # the user took back the last `count` turns
    "revert",  # this transcript goes on from record number `count` of its thread: see reverts.py
    "reply",  # the agent's prose
    "report",  # what a subagent handed back, as its parent's transcript has it
    "call",  # a tool call: `tool`, `action`, and in `text` its command, path or subject
    "result",  # of the call `ref`. Kept for failures, shell commands and tools that open a pull request
    "answer",  # the user's choice (`text`) for a `question` with `options`
    "plan",  # a plan that the user approved
    "tasks",  # the whole to-do list
    "task",  # a change to one entry of it
    "compaction",  # the summary that replaced the context
    "recap",  # the agent's own note on goal, state and next step
    "title",  # the session's title. `ref`: the record it describes, if it names one
    "usage",  # `count` output tokens that no earlier event has counted
]
Action = Literal["shell", "edit", "read", "other"]
Agent = str  # as its module in transcripts/agents names it, such as "claude-code" or "codex"

TIMER = "automation"  # who speaks in a turn that no person began
CUT = "[…]"  # a line of its own, where a digest left out the middle of a text
# How Claude Code begins its prompt when the user approves a plan and clears the context.
PLAN_APPROVED = "Implement the following plan:"
# What git prints for a commit: its branch, hash and subject.
COMMIT_REPORT = re.compile(r"(?m)^\[([^\]\n]{1,200}) ([0-9a-f]{7,40})\] (.+)$")
OPENS_PULL_REQUEST = re.compile(r"(?i)create_?(?:pull|merge)_?request$")  # a tool's name


class Place(Struct, frozen=True, omit_defaults=True):
    """Where a session runs: its agent, folder, branch and remote."""

    agent: Agent
    folder: str = ""
    branch: str = ""
    remote: str = ""
    is_scripted: bool = False  # the agent says that a program started it


class Task(Struct, frozen=True, omit_defaults=True):
    """An entry of the agent's to-do list, or a change to one."""

    id: str = ""
    text: str = ""  # empty in a change that leaves it as it is
    status: str = ""  # pending, in_progress, completed or deleted
    detail: str = ""


class Event(Struct, omit_defaults=True, gc=False):
    """One thing that happened in a session. `Kind` says which fields each kind uses."""

    kind: Kind
    id: str  # the same in every file that repeats the event
    at: int  # seconds since the epoch
    transcript: str
    line: int  # from 1
    text: str = ""
    subagent: str = ""  # its name; empty on the main thread
    ref: str = ""
    tool: str = ""
    action: Action = "other"
    is_error: bool = False
    count: int = 0
    question: str = ""
    options: tuple[str, ...] = ()
    tasks: tuple[Task, ...] = ()
    place: Place | None = None
    marks: tuple[int, ...] = ()  # of an edit: fingerprints of some lines that it adds
    folder: str = ""  # where a command of git or gh ran, if the agent says
