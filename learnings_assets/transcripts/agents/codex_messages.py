"""Tells what is in a message on the user's side of a Codex thread: a request, answers or a timer's task."""

import json
import re

from learnings_assets.transcripts.condense import PASTE, text_of

_REQUEST = re.compile(r"## My request(?: for Codex)?:")
_CONTEXT = re.compile(r"\s*+(?:#|<(?!pasted_content))")  # how the client begins what it puts before that
_AUTOMATION = re.compile(
    r"\s*+(?:<(heartbeat|automation)[\w-]*+[ >].*</\1[\w-]*+>\s*+\Z|Automation: [^\n]*+\s++Automation ID: )",
    re.DOTALL,
)
_OPENS, _CLOSES = "<send_user_message_question_reply>", "</send_user_message_question_reply>"
_INJECTED = re.compile(r"<(?!pasted_content)|# AGENTS\.md")


def request_in(message: str) -> str:
    """Return a message without the open files and selections that an editor puts before the request."""
    if not _CONTEXT.match(message):
        return message
    unpasted = PASTE.sub(lambda paste: " " * len(paste[0]), message)
    return message[max((heading.end() for heading in _REQUEST.finditer(unpasted)), default=0) :]


def automation_in(message: str) -> str:
    """Return the kind of timer that sent a message, or nothing if none did."""
    found = _AUTOMATION.match(message)
    return (found[1] or "automation") if found else ""


def is_injected(message: str) -> bool:
    """Return whether a message may be context that the client gave the model, which starts no turn."""
    request = request_in(message).lstrip()
    return bool(_INJECTED.match(request)) and not request.startswith(_OPENS) and not automation_in(request)


def answers_in(message: str) -> tuple[list[tuple[str, str]], str]:
    """Return each question that a message answers, with its answer, and the rest of the message."""
    before, _, inside = message.partition(_OPENS)
    listed, _, after = inside.partition(_CLOSES)
    try:
        entries = json.loads(listed)
        entries = entries if isinstance(entries, list) else [entries]
        answers = [(text_of(e["question"]), text_of(e["answer"])) for e in entries]
    except (ValueError, LookupError, TypeError):
        return [], message
    return ([], message) if "<pasted_content" in before else (answers, before + after)
