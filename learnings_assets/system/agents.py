"""Says what each agent needs in which file, for it to run our hooks and our MCP server."""

import json
import os
import shlex
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from learnings_assets.agent_folders import (
    claude_folder,
    codex_folder,
    copilot_folder,
    gemini_folder,
    opencode_config_folder,
    pi_folder,
)
from learnings_assets.recall import dialects
from learnings_assets.recall.options import EDITING_TOOLS
from learnings_assets.system.json_settings import SERVER, JsonSettings
from learnings_assets.system.other_files import CodexConfig, OwnFile

TIMEOUT_SECONDS = 10

AgentFile = JsonSettings | CodexConfig | OwnFile


class Programs(NamedTuple):
    """What an agent is to run."""

    hook: list[str]
    learnings: str
    home: str

    @property
    def environment(self) -> dict[str, str]:
        return {"LEARNINGS_HOME": self.home, "PYTHONPATH": ""}

    @property
    def server(self) -> dict[str, object]:
        return {"command": self.learnings, "args": ["mcp"], "env": self.environment}


class Wanted(NamedTuple):
    """What one file is to hold: the arguments of its `add`."""

    what: str
    file: Path
    content: tuple[Any, ...]


def opened(file: Path) -> AgentFile:
    return (OwnFile if file.stem == SERVER else CodexConfig if file.suffix == ".toml" else JsonSettings)(file)


def settings_file() -> Path:
    return claude_folder() / "settings.json"


def servers_file() -> Path:
    return (claude_folder() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"


def hook_group(event: str, command: str, timeout: int = TIMEOUT_SECONDS) -> dict[str, object]:
    tools = {"PreToolUse": "|".join(EDITING_TOOLS), "PostToolUse": "Bash", "AfterTool": "run_shell_command"}
    only = {"matcher": tools[event]} if event in tools else {}
    return {**only, "hooks": [{"type": "command", "command": command, "timeout": timeout}]}


def claude_code(programs: Programs, events: Iterable[str]) -> Iterator[Wanted]:
    groups = {event: hook_group(event, shlex.join(programs.hook)) for event in events}
    yield Wanted("Hooks", settings_file(), (groups,))
    yield Wanted("An MCP server", servers_file(), ({}, {"type": "stdio", **programs.server}))


def _codex(folder: Path, programs: Programs) -> Iterator[Wanted]:
    groups = {  # Codex allows the last hook a second
        event: hook_group(event, shlex.join(programs.hook), 1 if event == "SessionEnd" else TIMEOUT_SECONDS)
        for event in dialects.CODEX
    }
    yield Wanted("Hooks", folder / "hooks.json", (groups,))
    yield Wanted("An MCP server", folder / "config.toml", (programs.server,))


def _gemini(folder: Path, programs: Programs) -> Iterator[Wanted]:
    command = shlex.join(programs.hook)
    groups = {event: hook_group(event, command, TIMEOUT_SECONDS * 1000) for event in dialects.GEMINI}
    yield Wanted("Hooks and an MCP server", folder / "settings.json", (groups, programs.server))


def _copilot(folder: Path, programs: Programs) -> Iterator[Wanted]:
    hooks = {
        event: [{"type": "command", "bash": shlex.join([*programs.hook, "--copilot", event])}]
        for event in dialects.COPILOT
    }
    text = json.dumps({"version": 1, "hooks": hooks}, indent=2)
    yield Wanted("Hooks", folder / f"hooks/{SERVER}.json", (f"{text}\n",))
    server = {"type": "local", **programs.server, "tools": ["*"]}
    yield Wanted("An MCP server", folder / "mcp-config.json", ({}, server))


def _opencode(folder: Path, programs: Programs) -> Iterator[Wanted]:
    yield Wanted("A plugin", folder / f"plugins/{SERVER}.js", (_plugin("opencode", programs),))
    server = {"type": "local", "command": [programs.learnings, "mcp"], "environment": programs.environment}
    yield Wanted("An MCP server", folder / "opencode.json", ({}, server))


def _pi(folder: Path, programs: Programs) -> Iterator[Wanted]:
    yield Wanted("An extension", folder / f"extensions/{SERVER}.js", (_plugin("pi", programs),))
    yield Wanted("An MCP server", folder / "mcp.json", ({}, {**programs.server, "exposure": "direct"}))


def _plugin(name: str, programs: Programs) -> str:
    caller, own = (Path(__file__).with_name(f"{part}.js").read_text("utf-8") for part in ("ask", name))
    return f"{caller.replace('COMMAND', json.dumps(programs.hook))}\n{own}"


_OTHERS: dict[str, tuple[Callable[[], Path], Callable[[Path, Programs], Iterator[Wanted]]]] = {
    "Codex": (codex_folder, _codex),
    "Copilot CLI": (copilot_folder, _copilot),
    "Gemini CLI": (gemini_folder, _gemini),
    "OpenCode": (opencode_config_folder, _opencode),
    "Pi": (pi_folder, _pi),
}


def other_agents(programs: Programs) -> dict[str, list[Wanted]]:
    """Return what is wanted for each agent but Claude Code whose folder exists."""
    return {
        name: list(wanted(folder(), programs))
        for name, (folder, wanted) in _OTHERS.items()
        if folder().is_dir()
    }
