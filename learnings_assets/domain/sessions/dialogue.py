"""A digest as people read it: who said what, and the passages in which it is searched."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from learnings_assets.domain.sessions.events import COMMIT_REPORT, Event

OUTPUT = "output"  # of a command that did not fail
_PASSAGE_CHARACTERS = 700
_SPEAKERS = {
    "command": "user",
    "plan": "plan",
    "compaction": "summary",
    "recap": "summary",
    "title": "title",
}
_VERBS = {"shell": "ran", "edit": "edited", "read": "read"}
_PULL_REQUEST = re.compile(r"https?://\S+/(?:pull|merge_requests)/\d+")
_FAILURE = re.compile(
    r"(?m)^ {0,8}(?:--- FAIL|FAIL|panic: |[Ee]rror\b|ERROR|fatal: |E   )|\wError: |\b[1-9]\d* failed\b"
)


class Said(Struct, frozen=True):
    """One event of a digest, in words."""

    position: int  # among the digest's events, which never changes
    speaker: str
    text: str


def reference(session_id: str, position: int) -> str:
    """Return the id by which `show` prints the conversation around an event."""
    return f"{session_id}@{position}"


def shows_a_failure(output: str) -> bool:
    return bool(_FAILURE.search(output))


def said_in(position: int, event: Event) -> Said | None:
    """Return an event in words, or None if it has none."""
    text = event.text
    match event.kind:
        case "prompt":
            speaker = f"to {event.subagent}" if event.subagent else "user"
        case "reply" | "report":
            speaker = event.subagent or "agent"
        case "answer":
            speaker, text = "user", f"{event.question} → {event.text}"
        case "call":
            speaker = _VERBS.get(event.action, event.tool)
        case "result":  # a pipe hides a command's status
            speaker = "error" if event.is_error or shows_a_failure(text) else OUTPUT
        case kind:
            speaker = _SPEAKERS.get(kind, "")
    return Said(position, speaker, text) if speaker and text else None


def searched_in(position: int, event: Event) -> Said | None:
    """Return what an event can be found by. Of plain output, that is only commits and pull requests."""
    said = said_in(position, event)
    if not said or said.speaker != OUTPUT:
        return said
    reports = [found[0] for sign in (COMMIT_REPORT, _PULL_REQUEST) for found in sign.finditer(said.text)]
    return Said(position, "git", "\n".join(reports)) if reports else None


def passages(dialogue: Iterable[Said]) -> Iterator[list[Said]]:
    """Divide a dialogue into runs of about a paragraph.

    A prompt opens one, and a result stays with its call.
    """
    passage: list[Said] = []
    size = 0
    for said in dialogue:
        is_full = size + len(said.text) / 2 > _PASSAGE_CHARACTERS and said.speaker not in ("error", "git")
        if passage and (is_full or said.speaker == "user"):
            yield passage
            passage, size = [], 0
        passage.append(said)
        size += len(said.text)
    if passage:
        yield passage
