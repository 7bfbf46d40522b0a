"""Formats a session as numbered entries for a model: all of its dialogue, and its main tool calls."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from learnings_assets.domain.sessions.dialogue import shows_a_failure
from learnings_assets.domain.sessions.events import PLAN_APPROVED, Event
from learnings_assets.domain.sessions.shell import every_command
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import one_line

PART_CHARACTERS = 100_000
# Characters shown. A closing message says what came of a turn; the replies before it narrate steps.
_CLOSING, _PASSING, _PROMPT, _PLAN = 6000, 1200, 4000, 6100
_REPORT, _TASK = 1800, 300  # of a subagent, whose parent goes on to say what matters
_COMMAND, _COMMIT, _ERROR, _OUTPUT, _ASIDE = 200, 700, 600, 200, 700
_ANNOUNCEMENT = re.compile(
    r"(?:(?:Perfect|Great|Good|Excellent|OK)[.!,] )?(?:(?:Now |Next,? |First,? "
    r"|Finally,? )?(?:[Ll]et me|[Ll]et's|I'll|I need to)|Now)\b"
    r"(?:[^.!?\n]|\.\w){0,140}[.:]?"
)
_SYMPTOM = re.compile(r"(?i)error|fail|panic|exception|assert|expect|denied|not found|undefined|cannot|fatal")
_TO_A_BREAK, _FROM_A_BREAK = re.compile(r"\s\S{0,60}\Z"), re.compile(r"\A\S{0,60}\s")  # so no word is cut
_PADDING = re.compile(r"([ =─━-])\1{3,}")
_REFUSAL = "The user doesn't want to proceed"
_ONLY_LOOKS = re.compile(
    r"(?:xargs (?:-\S+ )*)?(?:cd|ls|cat|head|tail|e?grep|rg|find|sed (?!.*-i)\S+"
    r"|nl|wc|tree|pwd"
    r"|echo|sort|uniq|cut|awk|jq|tr"
    r"|true|printf|git (?:diff|show|log))(?: |$)"
    r"(?!.*(?:-delete|-exec (?!grep|wc|cat|ls)"
    r"|(?<![2&])>>? ?(?!/dev/null|&)[\w./~$]))"
)
_MISUSE = "<tool_use_error>"  # the client's complaint about a call, which says nothing of the project
_SUBAGENTS = ("Agent", "Task", "spawn_agent")


class ExcerptLine(Struct, frozen=True):
    """One entry shown to the model, with the event that it came from."""

    event: Event
    label: str
    text: str

    def numbered(self, number: int) -> str:
        """Format it as `[number] label: text`. Later lines are indented, so that none looks like an entry."""
        return f"[{number}] {self.label}: " + "\n  ".join(
            filter(str.strip, _PADDING.sub(r"\1", self.text).splitlines())
        )


def texts_of(event: Event) -> list[str]:
    """Return every text of an event that can be quoted."""
    tasks = (text for task in event.tasks for text in (task.text, task.detail))
    return [text for text in (event.text, event.question, *event.options, *tasks) if text]


def _cut_middle(text: str, limit: int) -> str:
    # Redacted first: a digest may be older than today's rules, and a cut can part a secret from its name.
    if len(text) <= limit + 20 or len(text := redact(text)) <= limit + 20:
        return text
    start, end = text[: limit // 2 + 1], text[-limit // 2 - 1 :]
    return f"{_TO_A_BREAK.sub('', start)} […] {_FROM_A_BREAK.sub('', end)}"


def _error_excerpt(error: str) -> str:
    """Shorten a long error to the lines that name a failure, since the cause is seldom at either end."""
    lines = dict.fromkeys(line.strip() for line in redact(error).splitlines() if _SYMPTOM.search(line))
    return _cut_middle("\n".join(lines) if lines and len(error) > _ERROR else error, _ERROR)


def entries(events: Sequence[Event], folder: str = "") -> list[ExcerptLine]:
    """Return the entries for `events`, without blanks or immediate repeats. `folder` is cut from paths."""
    found: list[ExcerptLine] = []
    failed = {event.ref for event in events if event.is_error}
    for entry in _entries(events):
        # In a command, a path means something else without its folder.
        is_command = entry.event.action == "shell" or entry.label == "user"
        text = entry.text.replace(f"{folder}/", "") if len(folder) > 1 and not is_command else entry.text
        is_repeat = found and (found[-1].label, found[-1].text) == (entry.label, text)
        is_repeat = is_repeat or (
            entry.event.action == "edit"
            and text in (e.text for e in found[-6:])
            and entry.event.id not in failed
        )
        if text.strip() and not is_repeat:
            found.append(ExcerptLine(entry.event, entry.label, text))
    return found


def _entries(events: Sequence[Event]) -> Iterator[ExcerptLine]:
    closing = _closing_replies(events)
    failed = {event.ref for event in events if event.is_error and not event.text.startswith(_MISUSE)}
    last_list = next((e for e in reversed(events) if e.kind == "tasks" and not e.subagent), None)
    reported = {event.text[-200:] for event in events if event.kind == "reply" and event.subagent}
    shown: set[str] = set()
    has_replies = False
    task_names: dict[str, str] = {}
    for event in events:
        name = one_line(event.subagent.removeprefix("subagent"), 60)  # that is all the name that some have
        who = f"subagent {name}".strip() if event.subagent else "agent"
        match event.kind:
            case "prompt" | "command" if not event.subagent:
                yield ExcerptLine(
                    event,
                    "user",
                    _cut_middle(event.text, _PLAN if event.text.startswith(PLAN_APPROVED) else _PROMPT),
                )
            case "prompt":
                yield ExcerptLine(event, f"task for {who}", _cut_middle(event.text, _TASK))
            case "reply" if event.id in closing or not (
                event.subagent or _ANNOUNCEMENT.fullmatch(event.text)
            ):
                room = _REPORT if event.subagent else _CLOSING if event.id in closing else _PASSING
                yield ExcerptLine(event, who, _cut_middle(event.text, room))
            case "report" if event.text[-200:] not in reported:  # else its own thread has it
                yield ExcerptLine(event, f"{who} reports", _cut_middle(event.text, _REPORT))
            case "call" if event.id in failed or _is_worth_showing(event):
                shown.add(event.id)
                yield _call_entry(event, who)
            case "result" if event.is_error and event.text.startswith(_REFUSAL):
                yield ExcerptLine(event, "note", "The user refused that call.")
            case "result" if event.is_error and event.ref in failed:
                yield ExcerptLine(event, "error", _error_excerpt(event.text))
            case "result" if event.ref in shown and not event.is_error:
                is_failure = shows_a_failure(event.text)  # whose status a pipe has hidden
                yield ExcerptLine(
                    event,
                    "output",
                    _error_excerpt(event.text) if is_failure else _cut_middle(event.text, _OUTPUT),
                )
            case "answer":
                options = f" (offered: {' | '.join(event.options)})" if event.options else ""
                yield ExcerptLine(event, "user answers", f"{event.text}\nto: {event.question}{options}")
            case "plan":
                yield ExcerptLine(event, "user approves the plan", _cut_middle(event.text, _PLAN))
            case "interrupt" if not event.subagent:
                yield ExcerptLine(event, "note", "The user interrupted the agent.")
            case "recap":
                yield ExcerptLine(event, "agent's recap", _cut_middle(event.text, _ASIDE))
            case "compaction" if not has_replies and not event.subagent:  # else it retells what is here
                yield ExcerptLine(
                    event, "agent's summary of earlier turns", _cut_middle(event.text, _CLOSING)
                )
            case "tasks" | "task" if event is last_list or (event.kind == "task" and not event.subagent):
                task_names |= {task.id: task.text for task in event.tasks if task.text}
                listed = (
                    t for t in event.tasks if event is last_list or t.status in ("pending", "completed")
                )
                yield ExcerptLine(
                    event,
                    "to-do",
                    "\n".join(f"({t.status}) {t.text or task_names.get(t.id, t.id)}" for t in listed),
                )
        if event.kind == "reply":
            has_replies = True


def _closing_replies(events: Sequence[Event]) -> set[str]:
    """Return the ids of the replies that are not directly followed by a tool call in the same thread."""
    last: dict[tuple[str, str], str] = {}
    closing = set()
    for event in events:
        thread = event.transcript, event.subagent
        if event.kind == "reply":
            closing.add(event.id)
            last[thread] = event.id
        elif event.kind in ("call", "prompt") and (reply := last.pop(thread, None)) and event.kind == "call":
            closing.discard(reply)
    return closing


def _is_worth_showing(call: Event) -> bool:
    if call.action == "shell":
        unquoted = (
            " ".join(w if w[0] not in "'\"" else "_" for w in words) for words in every_command(call.text)
        )
        return not all(map(_ONLY_LOOKS.match, unquoted)) or "git commit" in call.text
    return call.action == "edit" or call.tool.startswith(("mcp__", "Web")) or call.tool in _SUBAGENTS


def _call_entry(call: Event, who: str) -> ExcerptLine:
    if call.action == "shell":
        return ExcerptLine(
            call, f"{who} runs", _cut_middle(call.text, _COMMIT if "git commit" in call.text else _COMMAND)
        )
    label = f"{who} edits" if call.action == "edit" else f"{who} uses {one_line(call.tool, 80)}"
    return ExcerptLine(call, label, _cut_middle(call.text, _COMMAND) or "-")


def parts(whole: Sequence[ExcerptLine]) -> Iterator[list[ExcerptLine]]:
    """Split the entries into parts that each fit one request.

    Splitting starts at the beginning, so the earlier parts stay the same when a session grows.
    """
    part: list[ExcerptLine] = []
    size = 0
    for entry in whole:
        # A nearly full part ends before a prompt, which keeps a turn together.
        if size > PART_CHARACTERS * (0.8 if entry.label == "user" else 1):
            yield part
            part, size = [], 0
        part.append(entry)
        size += len(entry.text) + len(entry.label) + 10
    if part:
        yield part
