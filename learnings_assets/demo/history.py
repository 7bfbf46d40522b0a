"""Writes the made-up story in `story.yaml` as transcripts and commits that end before a given moment."""

import uuid
from datetime import UTC, datetime, time, timedelta
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from learnings_assets.demo.checkout import Checkout
from learnings_assets.demo.copilot_script import CopilotScript
from learnings_assets.demo.script import ClaudeScript, CodexScript, Script, marked_summary
from learnings_assets.domain.sessions.events import Agent
from learnings_assets.files import to_text

CODE = "/home/demo/code"  # for a scene that has no checkout
TOUR_PROJECT, TOUR_BRANCH, TOUR_SEARCH = "storefront", "discount-codes", "who signs off refunds"
_SECONDS_BEFORE = {"prompt": 240, "ask": 60, "plan": 180, "edit": 110, "shell": 30, "fail": 30, "merge": 3600}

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
    """Write the transcripts and return their folders. Days and hours are in `now`'s time zone.

    The projects' checkouts are made beside them, in `code`.
    """
    story = msgspec.yaml.decode((files(__package__) / "story.yaml").read_bytes(), type=list[_DatedScene])
    founded_at = now - timedelta(max(scene.days_ago for scene in story) + 2)
    checkouts = {name: Checkout(folder / "code" / name, founded_at) for name in {s.project for s in story}}
    for number, scene in sorted(enumerate(story), key=lambda pair: (-pair[1].days_ago, pair[1].at)):
        session_id = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{scene.project} {number}"))
        day = now.date() - timedelta(scene.days_ago)
        start = datetime.combine(day, scene.at, now.tzinfo).astimezone(UTC)
        write_scene(scene, folder, session_id, start, now, checkouts[scene.project])
    for checkout in checkouts.values():
        checkout.check_out()
    return transcript_folders(folder)


def write_scene(
    scene: Scene,
    folder: Path,
    session_id: str,
    start: datetime,
    deadline: datetime,
    checkout: Checkout | None = None,
) -> None:
    """Write one session's transcripts, starting earlier if it would otherwise end after `deadline`."""
    cwd = to_text(checkout.root) if checkout else f"{CODE}/{scene.project}"
    measured = _apply_steps(_script(scene, folder, session_id, cwd, start), scene.steps, None)[0]
    start -= max(timedelta(), measured.at - deadline)
    for script in _apply_steps(_script(scene, folder, session_id, cwd, start), scene.steps, checkout):
        script.path.unlink(missing_ok=True)
        script.save()


def transcript_folders(folder: Path) -> list[Path]:
    usual = (folder / name for name in ("claude/projects", "codex/sessions", "copilot/session-state"))
    return [path for path in usual if path.exists()]


def _script(scene: Scene, folder: Path, session_id: str, cwd: str, start: datetime) -> Script:
    if scene.agent == "codex":
        return CodexScript(folder / "codex", session_id, cwd, start, branch=scene.branch)
    if scene.agent == "copilot":
        return CopilotScript(folder / "copilot", session_id, cwd, start, scene.branch)
    return ClaudeScript(folder / "claude", session_id, cwd, start, scene.branch)


def _apply_steps(script: Script, steps: list[Step], checkout: Checkout | None) -> list[Script]:
    """Return the session's script, then those of its subagents."""
    scripts, edited = [script], []
    for step in steps:
        ((action, given),) = step.items()
        if script.records:
            script.jump(script.at + timedelta(seconds=_SECONDS_BEFORE.get(action, 10)))
        edited += [given] * (action == "edit")
        match action, script:
            case "commit", _ if checkout:
                script.commit(given, checkout.commit(script.branch, given, dict.fromkeys(edited), script.at))
                edited = []
            case "pull_request", _:
                number, title = given
                address = f"https://git.example.com/demo/{Path(script.cwd).name}/pull/{number}"
                script.shell(f'gh pr create --title "{title}" --fill', address)
            case "merge", _:
                if checkout:
                    checkout.squash(script.branch, given, script.at)
            case "release", _:
                if checkout:
                    checkout.tag(given)
            case "fail", _:
                command, output = given
                script.shell(command, output, exit_code=1)
            case "summary", _:
                script.reply(marked_summary(**given))
            case "compact", ClaudeScript() as claude:
                claude.compact(marked_summary(**given))
            case "subagent", ClaudeScript() as claude:
                claude.tool("Agent", {"subagent_type": given["name"], "description": given["task"]})
                scripts += _apply_steps(thread := claude.subagent(given["name"]), given["steps"], checkout)
                claude.jump(thread.at)
            case _:
                getattr(script, action)(*given if isinstance(given, list) else [given])
    return scripts
