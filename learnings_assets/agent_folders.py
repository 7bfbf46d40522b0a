"""Where each agent keeps its files on this machine."""

import os
from pathlib import Path


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def claude_folder() -> Path:
    return _folder("CLAUDE_CONFIG_DIR", "~/.claude")


def codex_folder() -> Path:
    return _folder("CODEX_HOME", "~/.codex")


def copilot_folder() -> Path:
    return _folder("COPILOT_HOME", "~/.copilot")


def gemini_folder() -> Path:
    return _folder("GEMINI_CLI_HOME", "~") / ".gemini"


def opencode_config_folder() -> Path:
    return _folder("XDG_CONFIG_HOME", "~/.config") / "opencode"


def opencode_data_folder() -> Path:
    return _folder("XDG_DATA_HOME", "~/.local/share") / "opencode"


def pi_folder() -> Path:
    return _folder("PI_CODING_AGENT_DIR", "~/.pi/agent")


def matching(folder: Path, pattern: str) -> list[Path]:
    """The paths that match, or else the pattern itself, so that a message can say where we looked."""
    return sorted(folder.glob(pattern)) or [folder / pattern]
