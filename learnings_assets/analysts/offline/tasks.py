"""Finds work left to do: in the final to-do list, a recap's next step and a compaction's pending tasks."""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from learnings_assets.analysts.offline.commits import Commit
from learnings_assets.analysts.offline.decisions import plan_title
from learnings_assets.analysts.offline.prose import (
    capitalized,
    join_names,
    sentences,
    shorten,
    shorten_at_clause,
    stands_alone,
    stems,
)
from learnings_assets.analysts.offline.timeline import Timeline, closing_messages
from learnings_assets.domain.changes.steps import is_step
from learnings_assets.domain.sessions.events import CUT, Event
from learnings_assets.domain.sessions.session import Evidence, Item
from learnings_assets.domain.text.strings import one_line, words

# A step that every job has, such as running the tests, means nothing outside its list.
_ROUTINE = re.compile(
    r"(?i).*\bgit (?:add|commit|push)\b"
    r"|(?:lint|final|wait|await|monitor|explore|present|summari[sz]e|none|nothing|no)\b"
    r"|(?:watch|post|report|record|yours)\b|(?:\S+ ){0,6}(?:verification|review)(?:$|,| with)"
    r"|(?:\w+, )?commit(?:,| and| the changes|$)"
    r"|(?:re-?)?(?:run|verify)(?: (?:the|all|full|unit|and|final))* (?:tests?"
    r"|lint\w*|fmt|format|build|checks|`)"
)
_NUMBERING = re.compile(r"(?i)^(?:task|step|phase) #?\d+(?:[:.]| [—–-]) ")
_MANY_CALLS = 5
_MANY_EDITS = 25
_NEARBY = 400  # events
_REPORTED = re.compile(r"(?i)\b(?:added|created|updated|removed|implemented|fixed|replaced|now \w+s)\b")
_LONG_LIST = 4  # more open entries than this are one plan that was broken off, not separate loose ends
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
    """Return the to-dos that the new turns last changed, in their final state.

    A subagent's own list is ignored: it is scratch work, seldom ticked off to the end. But a subagent can
    complete a task that it was handed.
    """
    todos: dict[str, _Todo] = {}
    finished: list[_Todo] = []
    unticked: list[_Todo] = []
    its_own: set[tuple[str, str]] = set()
    for position, event in enumerate(timeline.events):
        if event.subagent:
            for task in event.tasks if event.kind == "task" else ():
                if task.text:
                    its_own.add((event.subagent, task.id))
                elif (
                    task.status == "completed"
                    and task.id in todos
                    and (event.subagent, task.id) not in its_own
                ):
                    todo = todos[task.id]
                    todo.changed, todo.position, todo.status = event, position, task.status
        elif event.kind == "tasks":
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
    return [todo for todo in (*finished, *todos.values()) if todo.text and timeline.is_new(todo.position)]


def _evidence(todo: _Todo) -> tuple[Evidence, ...]:
    """Cite from the line that names the to-do to the one that last changed it, which may hold no words."""
    named = Evidence.of(todo.written, todo.text.partition(CUT)[0])
    is_below = todo.changed.transcript == named.transcript and todo.changed.line > named.first_line
    return (replace(named, last_line=todo.changed.line) if is_below else named,)


def _was_worked_on(timeline: Timeline, todo: _Todo) -> bool:
    """Return whether so much work followed an open to-do that it was most likely done but not ticked off."""
    later = timeline.events[todo.position + 1 : todo.position + _NEARBY]
    closing = list(closing_messages(later))
    if todo.status == "in_progress":
        is_handed_back = bool(closing) or any(e.kind == "prompt" and not e.subagent for e in later)
        return is_handed_back and sum(event.kind == "call" for event in later) >= _MANY_CALLS
    about = stems(todo.text)
    reports = (s.text for reply in closing for s in sentences(reply.text) if _REPORTED.search(s.text))
    is_reported = any(2 * len(about & stems(report)) > max(2, len(about)) for report in reports)
    return sum(event.action == "edit" for event in later) >= (1 if is_reported else _MANY_EDITS)


def _was_committed(todo: _Todo, made: list[Commit]) -> bool:
    about = stems(todo.text)
    later = (stems(commit.subject) for commit in made[-20:] if commit.run.position > todo.position)
    return any(2 * len(about & subject) >= max(3, len(about)) for subject in later)


def _with_detail(text: str, todo: _Todo) -> str:
    """Add the start of a to-do's description to its name, if the name is only a few words."""
    detail = next((s.text for s in sentences(todo.detail) if stands_alone(s.text, 4)), "")
    return shorten(f"{text}: {detail}" if detail and len(text.split()) < 5 else text, 400)


def _from_list(timeline: Timeline, made: list[Commit]) -> Iterator[Item]:
    """Yield the to-dos that are still open, and a success for each earlier one that is now finished."""
    left, unticked = [], 0
    for todo in _todos(timeline):
        text = _NUMBERING.sub("", one_line(timeline.relative(todo.text)))
        evidence, signature = _evidence(todo), task_signature(text)
        if todo.status == "completed" and signature in timeline.open_signatures:
            yield Item("success", f"Finished: {text}", evidence, confidence=0.9, signature=signature)
        elif todo.status in ("pending", "in_progress") and not _ROUTINE.match(text) and not is_step(text):
            item = Item("incomplete", _with_detail(text, todo), evidence, confidence=0.7, signature=signature)
            if _was_committed(todo, made) or _was_worked_on(timeline, todo):
                unticked += 1
            else:
                left.append(item)
    if unticked > 1:
        return  # the agent stopped keeping the list, so it says nothing of the rest either
    if len(left) <= _LONG_LIST:
        yield from left
    else:
        # It takes the signature of its last step, so that finishing that step resolves it.
        steps = join_names([f"“{shorten_at_clause(item.text.partition(': ')[0], 90)}”" for item in left])
        plans = [plan[0] for plan in map(plan_title, timeline.events[: timeline.end]) if plan]
        whole = f"The plan “{plans[-1]}”" if plans else "The to-do list"
        yield replace(left[-1], text=f"{whole} was broken off before {steps}")


def _tasks_in_note(note: Event) -> Iterator[tuple[str, str]]:
    """Yield each task in a recap or a compaction, with its quote."""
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
    """Yield the tasks of the newest recap or compaction, except any that later work may have done."""
    for position in reversed(range(timeline.new, len(timeline.events))):
        note = timeline.events[position]
        if note.kind not in ("recap", "compaction") or note.subagent:
            continue
        later = [e for e in timeline.events[position:] if e.kind == "reply" or e.action in ("edit", "shell")]
        touched = stems(" ".join(event.text for event in later))
        # Whatever its words, the work that follows a note is on its first task.
        skipped = int(any(event.action == "edit" for event in later))
        for text, quote in list(_tasks_in_note(note))[skipped:] if timeline.is_new(position) else ():
            is_touched = 3 * len(stems(text) & touched) >= max(1, len(stems(text)))
            if stands_alone(text, 3) and not _ROUTINE.match(text) and not is_touched:
                yield loose_end(timeline.relative(text), Evidence.of(note, quote), 0.6)
        return


def unfinished(timeline: Timeline, made: list[Commit]) -> Iterator[Item]:
    """Yield the loose ends, and a success for each earlier to-do that is now finished."""
    yield from _from_list(timeline, made)
    yield from _from_notes(timeline)
