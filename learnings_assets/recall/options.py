"""The settings that hooks need, as the last writer left them. Reading the real ones would take too long."""

import json
import os
import sys

FILE = "memory/options.json"
OUR_OWN_CALL = "LEARNINGS_IS_ANALYST"  # set for the `claude` that summarizes, which must start no worker


class Options:
    incremental_capture = "buffered"
    buffered_turns = 5

    def __init__(self, home: str) -> None:
        try:
            with open(f"{home}/{FILE}", "rb") as file:
                written = dict(json.loads(file.read()))
        except (OSError, ValueError, TypeError):
            written = {}
        for name in NAMES:
            default = getattr(self, name)
            try:
                setattr(
                    self, name, type(default)(os.environ.get(f"LEARNINGS_{name.upper()}") or written[name])
                )
            except (KeyError, ValueError, TypeError):
                continue


NAMES = [name for name in vars(Options) if not name.startswith("_")]


def default_home() -> str:
    data = os.environ.get("XDG_DATA_HOME", "").strip()
    if not data.startswith("/"):
        data = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
    return os.path.abspath(os.path.expanduser(os.environ.get("LEARNINGS_HOME") or f"{data}/learnings"))
