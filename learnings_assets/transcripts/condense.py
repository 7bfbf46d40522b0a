"""Redacts and shortens text for the digests. Every text of an event must pass through here."""

import re
from functools import lru_cache
from typing import Any

from learnings_assets.domain.sessions.events import COMMIT_REPORT, CUT
from learnings_assets.domain.text import redaction
from learnings_assets.domain.text.strings import printable

# Characters kept, half from the start and half from the end.
NAME = 300
COMMAND = 2_400
OUTPUT = 600
ERROR = 4_000
PROSE = 6_000
SUMMARY = 60_000

USES_GIT = re.compile(r"\b(?:git|gh) ")
# The client's opening tag, what was pasted, and the closing tag.
PASTE = re.compile(r"(?s)(<pasted_content\b[^>]{0,200}>)(.*?)(</pasted_content\b[^>]{0,200}>|\Z)")
_GAP = f"\n{CUT}\n"
_MARGIN = 8_000  # longer than any secret, so that one lying across a cut is still seen whole
_CONTEXT = 400  # no pattern of ours reaches further into other lines, except within a key
# What can show a secret at a cut: the rest of that line, lines that could be a key's, and a little more.
_NEARBY = re.compile(rf".*+(?:\n\s*+.*?[A-Za-z0-9+/=]{{16}}.*+)*+(?s:.{{0,{_CONTEXT}}}+).*+")
redact = lru_cache(maxsize=128)(redaction.redact)  # Codex writes most texts twice


def condense(text: object, limit: int) -> str:
    """Redact `text` and cut its middle out to fit `limit`. Anything but a string gives an empty one."""
    if not isinstance(text, str) or not text:
        return ""
    half = limit // 2
    sides = (text[: half + _MARGIN], text[-half - _MARGIN :]) if len(text) > limit + 2 * _MARGIN else (text,)
    if len(text) > limit + 2 * _CONTEXT and (clean := _ends_if_clean(sides, limit)):
        return clean
    if len(sides) == 2:
        # Redaction can shrink a margin, so what lies next to the raw cut is dropped in any case.
        start = redact(sides[0])[: -_MARGIN // 2]
        end = redact(sides[-1])[_MARGIN // 2 :]
        return (start[:half] + _GAP + end[-half:]).strip()
    text = redact(text).strip()
    return text if len(text) <= limit else text[:half] + _GAP + text[-half:]


@lru_cache(maxsize=128)
def _ends_if_clean(raw_sides: tuple[str, ...], limit: int) -> str:
    """Cut a long text without redacting its middle, or return "" if a secret may lie near what is kept.

    `raw_sides` holds the whole text or, if it is very long, its start and its end.
    """
    half, is_whole = limit // 2, len(raw_sides) == 1
    sides = [printable(side).strip() if is_whole else printable(side) for side in raw_sides]
    start, end = sides[0], sides[-1]
    if min(map(len, sides)) <= (limit if is_whole else half + _MARGIN // 2):  # colour codes have gone
        return ""
    after, before = _NEARBY.match(start, half), _NEARBY.match(end[::-1], half)
    assert after and before
    if redaction.may_hold_secret((start[: after.end()], end[-before.end() :]), sides):
        return ""
    return (start[:half] + _GAP + end[-half:]).strip()


def condense_output(text: object, is_error: bool) -> str:
    """Condense a command's output. git's report of a commit is kept, however much its hooks print."""
    if isinstance(text, str) and "\x1b" in text:  # or colour codes could fill all that is kept
        text = printable(text)
    short = condense(text, ERROR if is_error else OUTPUT)
    if not isinstance(text, str) or _GAP not in short or "] " not in text:
        return short
    lost = [
        condense(found[0], NAME) for found in COMMIT_REPORT.finditer(text) if found[0].strip() not in short
    ]
    return short.replace(_GAP, _GAP.join(["", *lost[:20], ""]), 1)


def condense_prompt(text: str) -> str:
    """Condense a prompt. What was pasted is cut first, so that its tags and the typed words stay."""
    if len(text) <= PROSE or not (pastes := PASTE.findall(text)):
        return condense(text, PROSE)
    room = PROSE - len(text) + sum(len(pasted) for _, pasted, _ in pastes)
    share = max(NAME, room // len(pastes))
    return condense(PASTE.sub(lambda p: f"{p[1]}\n{condense(p[2], share)}\n{p[3]}", text), SUMMARY)


def condense_reply(text: str) -> str:
    """Condense the agent's prose, keeping more of it if it holds a session summary."""
    return condense(text, SUMMARY if "END_SESSION_SUMMARY" in text else PROSE)


def text_of(content: Any) -> str:
    """The text in a message's content, which is a string, a block or a list of blocks."""
    if isinstance(content, str):
        return content
    if isinstance(content, dict):
        return text_of(content.get("text"))
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    return ""


def subject_of(arguments: dict[str, Any]) -> str:
    """The path, URL or query that a tool call is about. File contents are never kept."""
    for name in ("file_path", "notebook_path", "url", "query", "pattern", "path", "description", "title"):
        if subject := condense(arguments.get(name), NAME):
            return subject
    return ""


def folder_of(command: str, folder: object) -> str:
    """The folder that a command ran in, if it may have changed a repository."""
    return condense(folder, NAME) if USES_GIT.search(command) else ""
