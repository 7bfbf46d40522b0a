"""Work left to do: the final state of the to-do list, a recap's next step, a compaction's pending tasks."""

import re
from collections.abc import Iterator

from msgspec import Struct

from learnings_assets.analysts.offline.prose import CUT, capitalized, sentences, shorten, stands_alone
from learnings_assets.analysts.offline.timeline import Timeline
from learnings_assets.domain.events import Event
from learnings_assets.domain.sessions import Evidence, Item
from learnings_assets.domain.text import one_line, words

_ROUTINE = re.compile(
    r"(?i)(?:final |re-?)?(?:run|verify|verification|commit|push|wait|await|read|explore|present|ask|report"
    r"|summari[sz]e|none|nothing|no)\b"
)
_NEXT = re.compile(r"(?i)next(?: steps?| action| up)?(?::|,| is(?: to)?) (.+)")
_PENDING = re.compile(r"(?ms)^[#*\d. ]{0,10}Pending Tasks[^\n]*\n(.*?)(?=^[#*]{0,4} ?\d+\. |^#|\Z)")
_DONE = re.compile(r"(?i)\b(?:completed?|done|resolved|no (?:\w+ )?pending)\b")


class _Todo(Struct):
    text: str
    written: Event  # holds the text
    changed: Event
    position: int  # of the last change
    status: str


def task_signature(text: str) -> str:
    return "task:" + " ".join(words(text))


def loose_end(text: str, evidence: Evidence, confidence: float) -> Item:
    signature = task_signature(text)
    return Item("incomplete", shorten(text, 400), (evidence,), confidence=confidence, signature=signature)


def _todos(timeline: Timeline) -> list[_Todo]:
    """A subagent's list is its own scratch work, which it seldom ticks off to the end."""
    todos: dict[str, _Todo] = {}
    finished: list[_Todo] = []
    for position, event in enumerate(timeline.events):
        if event.subagent:
            continue
        if event.kind == "tasks":
            todos = {task.text: _Todo(task.text, event, event, position, task.status) for task in event.tasks}
            finished += (todo for todo in todos.values() if todo.status == "completed")
        elif event.kind == "task":
            for task in event.tasks:
                todo = todos.setdefault(task.id, _Todo("", event, event, position, "pending"))
                if task.text:
                    todo.text, todo.written = task.text, event
                todo.changed, todo.position, todo.status = event, position, task.status or todo.status
    return [todo for todo in (*finished, *todos.values()) if todo.text and todo.position >= timeline.new]


def _from_list(timeline: Timeline) -> Iterator[Item]:
    for todo in _todos(timeline):
        text, signature = one_line(timeline.relative(todo.text)), task_signature(timeline.relative(todo.text))
        quote = todo.text.partition(CUT)[0]
        evidence = (Evidence.of(todo.written, quote),)
        if todo.changed is not todo.written:  # a change holds only an id and a status: no words to quote
            evidence += (Evidence.of(todo.changed, ""),)
        if todo.status == "completed" and signature in timeline.open_signatures:
            yield Item("success", f"Finished: {text}", evidence, confidence=0.9, signature=signature)
        elif todo.status in ("pending", "in_progress") and not _is_routine(text):
            yield Item("incomplete", shorten(text, 400), evidence, confidence=0.7, signature=signature)


def _is_routine(text: str) -> bool:
    """A step that every job has, such as running the tests, means nothing outside its list."""
    return bool(_ROUTINE.match(text))


def _from_note(event: Event) -> Iterator[Item]:
    if event.kind == "recap":
        for sentence in sentences(event.text):
            step = _NEXT.fullmatch(sentence.text)
            if (
                step
                and stands_alone(step[1], 3)
                and not re.match(r"(?i)wait|await|none|nothing|no\b", step[1])
            ):
                yield loose_end(capitalized(step[1]), Evidence.of(event, sentence.quote), 0.7)
    elif "BEGIN_SESSION_SUMMARY" not in event.text and (section := _PENDING.search(event.text)):
        for sentence in sentences(section[1]):
            is_entry = sentence.is_bullet and sentence.opens_line and stands_alone(sentence.text, 3)
            if is_entry and not _is_routine(sentence.text) and not _DONE.search(sentence.text):
                yield loose_end(sentence.text, Evidence.of(event, sentence.quote), 0.6)


def unfinished(timeline: Timeline) -> Iterator[Item]:
    yield from _from_list(timeline)
    # Only a model could tell which of a note's tasks later work did, so any later work voids the note.
    for event in reversed(timeline.events[timeline.new :]):
        if event.kind == "call" and event.action in ("edit", "shell"):
            break
        if event.kind in ("recap", "compaction") and not event.subagent:
            yield from _from_note(event)
            break
