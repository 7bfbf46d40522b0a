"""Reads the receipt in which `install` lists the files that it has changed outside the home."""

from contextlib import suppress
from pathlib import Path

import msgspec

from learnings_assets.files import to_path
from learnings_assets.home.paths import Paths

RECEIPT = "installed.json"


def receipt_of(paths: Paths) -> dict[str, list[str]]:
    """Return, for each file that `install` has changed, the keys that were there and empty before."""
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode((paths.folder / RECEIPT).read_bytes(), type=dict[str, list[str]])
    return {}


def installed_claude_folders(paths: Paths) -> list[Path]:
    """Return each config folder of Claude Code that `install` was run for."""
    files = map(to_path, receipt_of(paths))
    return [file.parent for file in files if file.name == "settings.json" and file.parent.name != ".gemini"]
