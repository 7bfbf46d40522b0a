"""Writes the made-up story in `story.yaml` as transcripts that end before a given moment."""

import uuid
from datetime import UTC, datetime, time, timedelta
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from learnings_assets.demo.script import ClaudeScript, CodexScript, Script, marked_summary
from learnings_assets.domain.sessions.events import Agent

CODE = "/home/demo/code"
_SECONDS_BEFORE = {"prompt": 240, "ask": 60, "plan": 180, "edit": 110, "shell": 30, "fail": 30}

Step = dict[str, Any]  # one action, and what it takes


class Scene(Struct, kw_only=True, forbid_unknown_fields=True):
    """A made-up session."""

    project: str
    steps: list[Step]
    agent: Agent = "claude-code"
    branch: str = "main"


class _DatedScene(Scene):
    days_ago: int
    at: time


def write_history(folder: Path, now: datetime) -> list[Path]:
    """Write the transcripts and return their folders. Days and hours are in `now`'s time zone."""
    story = msgspec.yaml.decode((files(__package__) / "story.yaml").read_bytes(), type=list[_DatedScene])
    for number, scene in enumerate(story):
        session_id = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{scene.project} {number}"))
        day = now.date() - timedelta(scene.days_ago)
        start = datetime.combine(day, scene.at, now.tzinfo).astimezone(UTC)
        write_scene(scene, folder, session_id, start, now)
    return transcript_folders(folder)


def write_scene(scene: Scene, folder: Path, session_id: str, start: datetime, deadline: datetime) -> None:
    """Write one session's transcripts, starting earlier if it would otherwise end after `deadline`."""
    scripts = _build_scripts(scene, folder, session_id, start)
    if (overrun := scripts[0].at - deadline) > timedelta():
        scripts = _build_scripts(scene, folder, session_id, start - overrun)
    for script in scripts:
        script.path.unlink(missing_ok=True)
        script.save()


def transcript_folders(folder: Path) -> list[Path]:
    return [folder / "claude" / "projects", folder / "codex" / "sessions"]


def _build_scripts(scene: Scene, folder: Path, session_id: str, start: datetime) -> list[Script]:
    """Return the session's script, then those of its subagents."""
    cwd = f"{CODE}/{scene.project}"
    if scene.agent == "codex":
        return _apply_steps(CodexScript(folder / "codex", session_id, cwd, start), scene.steps)
    return _apply_steps(ClaudeScript(folder / "claude", session_id, cwd, start, scene.branch), scene.steps)


def _apply_steps(script: ClaudeScript | CodexScript, steps: list[Step]) -> list[Script]:
    scripts: list[Script] = [script]
    for step in steps:
        ((action, given),) = step.items()
        if script.records:
            script.jump(script.at + timedelta(seconds=_SECONDS_BEFORE.get(action, 10)))
        match action, script:
            case "fail", _:
                command, output = given
                script.shell(command, output, exit_code=1)
            case "summary", _:
                script.reply(marked_summary(**given))
            case "compact", ClaudeScript() as claude:
                claude.compact(marked_summary(**given))
            case "subagent", ClaudeScript() as claude:
                claude.tool("Agent", {"subagent_type": given["name"], "description": given["task"]})
                scripts += _apply_steps(thread := claude.subagent(given["name"]), given["steps"])
                claude.jump(thread.at)
            case _:
                getattr(script, action)(*given if isinstance(given, list) else [given])
    return scripts
