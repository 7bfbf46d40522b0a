"""Puts other agents' hook events into Claude Code's words, and the answers back into theirs."""

import os
import re

from learnings_assets.recall.options import Json

# Claude Code's name for each event that we listen to. The plugins for OpenCode and Pi use those themselves.
CODEX = {
    **{name: name for name in ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")},
    "PostToolUse": "PostToolUseFailure",
}
GEMINI = {
    "SessionStart": "SessionStart",
    "BeforeAgent": "UserPromptSubmit",
    "AfterTool": "PostToolUseFailure",
    "AfterAgent": "Stop",
    "SessionEnd": "SessionEnd",
}
COPILOT = {
    "sessionStart": "SessionStart",
    "userPromptSubmitted": "UserPromptSubmit",
    "postToolUse": "PostToolUseFailure",
    "agentStop": "Stop",
    "sessionEnd": "SessionEnd",
}


def translated(event: Json) -> Json:
    """Return an event of Codex or Gemini CLI as Claude Code would send it."""
    name, response = event["hook_event_name"], event.get("tool_response")
    if name == "PostToolUse" and event.get("tool_name") == "Bash" and isinstance(response, str):
        event["error"] = response  # Codex does not say whether the command failed
    elif name == "AfterTool" and isinstance(response, dict):
        output = str(response.get("llmContent"))
        event["error"] = output if response.get("error") or re.search(r"\nExit Code: -?[1-9]", output) else ""
    elif name == "BeforeAgent":  # which may begin with what we said at the start
        event["prompt"] = str(event.get("prompt")).rpartition("</hook_context>")[2]
    return event | {"hook_event_name": (CODEX | GEMINI).get(name, name)}


def from_copilot(name: str, event: Json) -> Json:
    """Return an event of Copilot CLI, which does not name itself, as Claude Code would send it."""
    folder = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
    output = str((event.get("toolResult") or {}).get("textResultForLlm"))
    return event | {
        "hook_event_name": COPILOT[name],
        "session_id": event["sessionId"],
        "transcript_path": f"{folder}/session-state/{event['sessionId']}/events.jsonl",
        "error": output if re.search(r"with exit code -?[1-9]\d*>\s*$", output[-80:]) else "",
    }
