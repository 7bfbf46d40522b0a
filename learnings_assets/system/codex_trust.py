"""Tells which of our hooks Codex skips. It runs one only once the user has trusted it, as it then was."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

from learnings_assets.agent_folders import codex_folder
from learnings_assets.system.json_settings import JsonSettings
from learnings_assets.system.other_files import CodexConfig


def our_codex_hooks() -> Iterator[tuple[str, str, str]]:
    """Yield each one's event, and the key and the hash with which Codex records trust in it."""
    hooks = JsonSettings(codex_folder() / "hooks.json")
    for (_, event, number, _, place), _ in hooks.our_hooks():
        name, group = re.sub(r"\B(?=[A-Z])", "_", event).lower(), hooks.values["hooks"][event][number]
        identity = {**group, "event_name": name, "hooks": [{"async": False, **group["hooks"][place]}]}
        text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
        yield event, f"/hooks.json:{name}:{number}:{place}", f"sha256:{digest}"


def untrusted_codex_hooks() -> list[str]:
    """Return the events whose hook was never trusted, has changed since, or is switched off."""
    config: dict[str, Any] = CodexConfig(codex_folder() / "config.toml").values
    states = config.get("hooks", {}).get("state", {})
    return [
        event
        for event, key, digest in our_codex_hooks()
        if not any(
            name.endswith(key) and state.get("trusted_hash") == digest and state.get("enabled", True)
            for name, state in states.items()
        )
    ]
