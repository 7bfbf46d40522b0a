"""Work left to do: the final state of the to-do list, a recap's next step, a compaction's pending tasks."""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from learnings_assets.analysts.offline.commits import Commit
from learnings_assets.analysts.offline.prose import CUT, capitalized, sentences, shorten, stands_alone, stems
from learnings_assets.analysts.offline.timeline import Timeline
from learnings_assets.domain.events import Event
from learnings_assets.domain.sessions import Evidence, Item
from learnings_assets.domain.text import one_line, words

# A step that every job has, such as running the tests, means nothing outside its list.
_ROUTINE = re.compile(
    r"(?i)(?:lint|final|wait|await|explore|present|summari[sz]e|none|nothing|no)\b"
    r"|commit(?: and| the changes|$)|(?:re-?)?(?:run|verify)(?: (?:the|all|full|unit|and|final))* (?:tests?"
    r"|lint\w*|fmt|format|build|checks|`)"
)
_NUMBERING = re.compile(r"(?i)^(?:task|step|phase) #?\d+[:.] ")
_MANY_EDITS = 5
_LONG_LIST = 5  # more open entries than this are one plan that was broken off, not separate loose ends
_NEXT = re.compile(r"(?i)next(?: steps?| action| up)?(?::|,| is(?: to)?) (.+)")
_PENDING = re.compile(r"(?ms)^[#*\d. ]{0,10}Pending Tasks[^\n]*\n(.*?)(?=^[#*]{0,4} ?\d+\. |^#|\Z)")
_ALL_DONE = re.compile(
    r"(?i)(?<!once )(?<!when )\ball (?:\w+ )?(?:tasks|steps|to-?dos) (?:are |have been )?(?:complete|done)"
)
_DONE = re.compile(r"(?i)\b(?:completed?|done|resolved|no (?:\w+ )?pending)\b")


class _Todo(Struct):
    text: str
    written: Event  # holds the text
    changed: Event
    position: int  # of the last change
    status: str
    detail: str = ""


def task_signature(text: str) -> str:
    return "task:" + " ".join(words(text))


def loose_end(text: str, evidence: Evidence, confidence: float) -> Item:
    signature = task_signature(text)
    return Item("incomplete", shorten(text, 400), (evidence,), confidence=confidence, signature=signature)


def _todos(timeline: Timeline) -> list[_Todo]:
    """A subagent's list is its own scratch work, which it seldom ticks off to the end."""
    todos: dict[str, _Todo] = {}
    finished: list[_Todo] = []
    unticked: list[_Todo] = []
    for position, event in enumerate(timeline.events):
        if event.subagent:
            continue
        if event.kind == "tasks":
            todos = {task.text: _Todo(task.text, event, event, position, task.status) for task in event.tasks}
            finished += (todo for todo in todos.values() if todo.status == "completed")
            unticked = list(todos.values())
        elif event.kind == "reply" and unticked and _ALL_DONE.search(event.text):
            # The agent often forgets to tick off the last entries.
            for todo in unticked:
                todo.status = "deleted" if todo.status != "completed" else todo.status
            unticked = []
        elif event.kind == "task":
            for task in event.tasks:
                todo = todos.setdefault(task.id, _Todo("", event, event, position, "pending"))
                unticked.append(todo)
                if task.text:
                    todo.text, todo.written, todo.detail = task.text, event, timeline.relative(task.detail)
                todo.changed, todo.position, todo.status = event, position, task.status or todo.status
    return [todo for todo in (*finished, *todos.values()) if todo.text and todo.position >= timeline.new]


def _evidence(timeline: Timeline, todo: _Todo) -> tuple[Evidence, ...]:
    written = Evidence.of(todo.written, todo.text.partition(CUT)[0])
    if timeline.is_new(todo.written):
        return (written,)
    return written, Evidence.of(todo.changed, todo.changed.tasks[0].status)  # a change holds no text


def _moved_on(timeline: Timeline) -> int:
    """A to-do begun before this position was worked on at length, and then the user asked for more.

    It was most likely finished, and never ticked off.
    """
    edits, has_prompt = 0, False
    for position in reversed(range(len(timeline.events))):
        event = timeline.events[position]
        has_prompt = has_prompt or (event.kind == "prompt" and not event.subagent)
        edits += has_prompt and event.action == "edit"
        if edits == _MANY_EDITS:
            return position
    return -1


def _was_committed(todo: _Todo, made: list[Commit]) -> bool:
    about = stems(todo.text)
    later = (stems(commit.subject) for commit in made[-20:] if commit.run.position > todo.position)
    return any(2 * len(about & subject) >= max(3, len(about)) for subject in later)


def _described(text: str, todo: _Todo) -> str:
    """A name of a few words needs the start of its description."""
    detail = next((s.text for s in sentences(todo.detail) if stands_alone(s.text, 4)), "")
    return shorten(f"{text}: {detail}" if detail and len(text.split()) < 5 else text, 400)


def _from_list(timeline: Timeline, made: list[Commit]) -> Iterator[Item]:
    left, open_count, moved_on = [], 0, _moved_on(timeline)
    for todo in _todos(timeline):
        text = _NUMBERING.sub("", one_line(timeline.relative(todo.text)))
        evidence, signature = _evidence(timeline, todo), task_signature(text)
        if todo.status == "completed" and signature in timeline.open_signatures:
            yield Item("success", f"Finished: {text}", evidence, confidence=0.9, signature=signature)
        elif todo.status == "pending" or (todo.status == "in_progress" and todo.position > moved_on):
            open_count += 1
            item = Item("incomplete", _described(text, todo), evidence, confidence=0.7, signature=signature)
            left += [] if _ROUTINE.match(text) or _was_committed(todo, made) else [item]
    if open_count <= _LONG_LIST or len(left) < 2:
        yield from left
    else:
        # It takes the signature of its last step, so that finishing that step resolves it.
        steps = shorten("; ".join(item.text for item in left), 400)
        yield replace(left[-1], text=f"Steps of the to-do list left open: {steps}")


def _noted(note: Event) -> Iterator[tuple[str, str]]:
    """Each task in a recap or a compaction, and its quote."""
    if note.kind == "recap":
        for sentence in sentences(note.text):
            if step := _NEXT.fullmatch(sentence.text):
                yield capitalized(step[1]), sentence.quote
    elif "BEGIN_SESSION_SUMMARY" not in note.text and (section := _PENDING.search(note.text)):
        for sentence in sentences(section[1]):
            is_entry = sentence.is_bullet and sentence.opens_line and sentence.text[0].isalpha()
            if is_entry and not _DONE.search(sentence.text):
                yield _NUMBERING.sub("", sentence.text), sentence.quote


def _from_notes(timeline: Timeline) -> Iterator[Item]:
    """The newest note's tasks, apart from those that later work so much as touches: it may have done them."""
    later: list[str] = []
    for event in reversed(timeline.events[timeline.new :]):
        if event.kind == "reply" or event.action in ("edit", "shell"):
            later.append(event.text)
        elif event.kind in ("recap", "compaction") and not event.subagent:
            touched = stems(" ".join(later))
            for text, quote in _noted(event):
                is_touched = 3 * len(stems(text) & touched) >= max(1, len(stems(text)))
                if stands_alone(text, 3) and not _ROUTINE.match(text) and not is_touched:
                    yield loose_end(timeline.relative(text), Evidence.of(event, quote), 0.6)
            return


def unfinished(timeline: Timeline, made: list[Commit]) -> Iterator[Item]:
    yield from _from_list(timeline, made)
    yield from _from_notes(timeline)
