"""Tells what a person typed from what was pasted, quoted or sent by a program."""

import re

from learnings_assets.domain.sessions.events import PLAN_APPROVED, Event
from learnings_assets.domain.text.strings import words

_PASTED = re.compile(r"(?s)<pasted_content\b[^>]{0,200}>(.*?)(?:</pasted_content\b[^>]{0,200}>|\Z)")
# Whatever tag holds all of a prompt, a program has put it there.
_WRAPPED = re.compile(r"(?s)<(heartbeat|automation|scheduled[-_]\w+|[a-z]+[-_]notification)\b.*")
_BLOCK = re.compile(
    r"(?ms)^ {0,3}(?:```(?![^\n]*`)|~~~|\"\"\").*?(?:^ {0,3}(?:```|~~~|\"\"\")|\Z)|^ {0,3}>[^\n]*"
)
_IN_QUOTES = re.compile(r"[\"“][^\"“”]{0,2000}+[\"”]")
_QUOTATION_CHARACTERS = 42  # fewer are a name or a phrase, within the person's own sentence
_GAP = "\0"  # where something was taken out
_CLIENTS_NOTE = "Note: The user's next message may contain"  # which Claude Code adds to a refusal
# A line that announces somebody else's text, unless that follows as a block or a paste and so has an end.
_INTRODUCES = re.compile(
    r"(?im)^.{0,200}\b(?:says?|said|wrote|writes|reads|pasted?"
    r"|(?:here(?:'s| is| are)|this is|from|got|received)\b"
    r".{0,60}\b(?:advice|comment|feedback|guide|e-?mail|message|output|article|post|docs?|readme|log))\b"
    rf".{{0,40}}:[ \t]*$(?!\s*+{_GAP})"
)


def without_wrappers(text: str) -> str:
    """Return a prompt as its author saw it, with what was pasted and without the client's tags."""
    return _PASTED.sub(r"\1", text).strip()


def typed_in(event: Event) -> str:
    """Return a person's own words in an event: a prompt's, or the arguments of a slash command."""
    if event.subagent or event.kind not in ("prompt", "command"):
        return ""
    text = event.text.partition(" ")[2] if event.kind == "command" else event.text
    if text.startswith(PLAN_APPROVED) or _WRAPPED.match(text):
        return ""
    text = _BLOCK.sub(f"\n{_GAP}\n", _PASTED.sub(f"\n{_GAP}\n", text.partition(_CLIENTS_NOTE)[0]))
    text = _IN_QUOTES.sub(lambda quoted: quoted[0] if len(quoted[0]) < _QUOTATION_CHARACTERS else "\n", text)
    introduction = _INTRODUCES.search(text)
    is_own = not introduction or re.search(
        r"(?i)\bI (?:said|wrote)\b|\b(?:rules|remember)\b", introduction[0]
    )
    return (text if is_own or not introduction else text[: introduction.start()]).replace(_GAP, "").strip()


def is_borrowed(quote: str, event: Event) -> bool:
    """Return whether these words of a prompt are somebody else's.

    A plan that the user approved is their own.
    """
    if event.kind not in ("prompt", "command") or event.subagent or event.text.startswith(PLAN_APPROVED):
        return False
    said, whole, typed = (" ".join(words(text)) for text in (quote, event.text, typed_in(event)))
    parts = said.split()
    is_typed = said in typed or any(
        " ".join(end) in typed for end in (parts[:5], parts[-6:-1]) if len(end) == 5
    )
    return said[:40] in whole and not is_typed and not quote.startswith("/")
