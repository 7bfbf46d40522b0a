"""The turns as one sequence, with calls joined to their results."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.sessions.turns import Turns

_SCRATCH = re.compile(
    r"^/(?:private/)?(?:tmp|var/folders)/|[/\\]\.(?:claude|codex)[/\\](?:plans|projects)[/\\]"
)


_LIST_KEEPING = ("TodoWrite", "TaskUpdate", "update_plan")


class Run(Struct, frozen=True):
    """A finished shell command, with its result."""

    position: int  # of the result
    call: Event
    result: Event


class Timeline:
    """All of a session's events in order, with the positions where the day and its new turns lie."""

    def __init__(self, turns: Turns) -> None:
        self.events = [*turns.earlier_days, *turns.earlier_today, *turns.new, *turns.later_days]
        # Positions in `events`. Events past `end` can resolve an item, but never produce one.
        self.today = len(turns.earlier_days)
        self.marked = range(self.today - len(turns.marked), self.today)
        self.new = self.today + len(turns.earlier_today)
        self.end = self.new + len(turns.new)
        self.folder = turns.folder.rstrip("/\\")
        self.open_signatures: set[str] = set()
        for item in turns.earlier_items:
            if item.is_loose_end and item.signature:
                self.open_signatures.add(item.signature)
            else:
                self.open_signatures.discard(item.signature)
        calls = {e.id: e for e in self.events if e.kind == "call" and e.action == "shell"}
        self.runs = [
            Run(position, calls[event.ref], event)
            for position, event in enumerate(self.events)
            if event.kind == "result" and event.ref in calls
        ]

    def is_new(self, position: int) -> bool:
        return self.new <= position < self.end

    def relative(self, text: str) -> str:
        """Remove the session's folder from the paths in `text`."""
        if not self.folder:
            return text
        return text.replace(f"{self.folder}/", "").replace(f"{self.folder}\\", "")

    def edited(self, events: Sequence[Event]) -> list[str]:
        """Return the path of each successful edit, except for scratch files and the agent's own notes."""
        failed = {event.ref for event in events if event.kind == "result" and event.is_error}
        edits = (e for e in events if e.kind == "call" and e.action == "edit" and e.id not in failed)
        paths = (self.relative(path) for edit in edits for path in edit.text.splitlines())
        return [path for path in paths if not _SCRATCH.search(path)]


def author_of(event: Event) -> str:
    return event.subagent or "agent"


def closing_messages(events: Sequence[Event]) -> Iterator[Event]:
    """Yield the replies with which the agent ended its turns."""
    last = None
    for event in events:
        if event.subagent:
            continue
        if event.kind == "reply":
            last = event
        elif event.kind in ("prompt", "command"):
            if last:
                yield last
            last = None
        elif event.kind == "interrupt" or (event.kind == "call" and event.tool not in _LIST_KEEPING):
            last = None
    if last:
        yield last
