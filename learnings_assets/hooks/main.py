"""`learnings-hook [--home FOLDER [--copilot EVENT]]`.

Whatever happens, it exits 0 with valid output or none.
"""

import learnings_assets.recall.isolation  # noqa: F401, I001

import json
import os
import sys

from learnings_assets.recall import dialects
from learnings_assets.recall.options import OUR_OWN_CALL, Options, default_home

_CAPTURING = ("PostCompact", "Stop", "SessionEnd")
_TELLING = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUseFailure")
EVENTS = (*_TELLING, "PreCompact", *_CAPTURING)
FAULT = "hook-fault.txt"


def main() -> None:
    home = sys.argv[2] if sys.argv[1:2] == ["--home"] and sys.argv[2:] else default_home()
    try:
        if sys.stdin.isatty() or {"-h", "--help"} & set(sys.argv):
            output = "An agent runs this, with an event as JSON on stdin. `learnings install` sets that up."
        else:
            payload = sys.stdin.buffer.read()
            output = "" if os.environ.get(OUR_OWN_CALL) else _handle_event(home, payload)
        sys.stdout.buffer.write(output.encode(errors="replace"))
        sys.stdout.buffer.flush()
    except BaseException as error:
        _record_fault(home, error)
    os._exit(0)  # a closed stdout would make Python's normal shutdown fail


def _handle_event(home: str, payload: bytes) -> str:
    try:
        event = json.loads(payload.decode("utf-8-sig", "replace"))
        is_copilot = sys.argv[3:4] == ["--copilot"]
        given = sys.argv[4] if is_copilot else event["hook_event_name"]
        event = dialects.from_copilot(given, event) if is_copilot else dialects.translated(event)
        name = event["hook_event_name"]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ValueError("its input was empty" if not payload.strip() else "its input was garbled") from None
    if name == "PreCompact":
        return _summary_request()
    if name == "PostToolUseFailure" and not event.get("error"):
        return ""
    if name in _TELLING:
        from learnings_assets.hooks.context import Context

        if not (text := (context := Context(home, event)).answer()):
            return ""
        told = {"additionalContext": text}
        output = told if is_copilot else {"hookSpecificOutput": {"hookEventName": given, **told}}
        return json.dumps({**output, **({"systemMessage": context.warning} if context.warning else {})})
    session_id, transcript = event.get("session_id"), event.get("transcript_path")
    # A session that never began, such as that of `claude mcp list`, ends too.
    if (
        name in _CAPTURING
        and isinstance(session_id, str)
        and isinstance(transcript, str)
        and os.path.isfile(transcript)
    ):
        from learnings_assets.hooks import handover, turns

        size = os.path.getsize(transcript)
        if name != "Stop" or turns.is_due(home, Options(home), session_id, transcript, size):
            handover.hand_over(
                home, {"event": name, "session_id": session_id, "transcript": transcript, "size": size}
            )
            turns.reset_count(home, session_id, None if name == "SessionEnd" else size)
    return ""


def _summary_request() -> str:
    """Return the instruction that has the agent add a marked summary to a compaction."""
    package = os.path.dirname(os.path.dirname(__file__))
    folder = f"{package}/prompts" if os.path.isdir(f"{package}/prompts") else f"{package}/../prompts"
    with open(f"{folder}/session_summary.md", encoding="utf-8") as file:
        return f"Inside the <summary> tags, after the rest: {file.read()}"


def _record_fault(home: str, error: BaseException) -> None:
    """Write the error to a file for `doctor`.

    Only its type is written, unless it is an OS error or bad input: other messages might hold the user's
    words.
    """
    is_plain = isinstance(error, OSError) or str(error).startswith("its input")
    try:
        with open(f"{home}/{FAULT}", "w", encoding="utf-8", errors="replace") as file:
            file.write(str(error) if is_plain else type(error).__name__)
    except OSError:
        return
