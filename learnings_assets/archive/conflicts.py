"""Decides git conflicts: whose lines are kept where two machines changed the same part of a file."""

from collections.abc import MutableMapping
from contextlib import suppress
from typing import Any, Literal

from learnings_assets import frontmatter
from learnings_assets.domain.errors import MalformedError
from learnings_assets.files import decode, parse_toml

Winner = Literal["local", "remote", "both"]


def winner(path: str, local: bytes, remote: bytes, is_new: bool, is_host: bool) -> Winner:
    """Which side's conflicting lines to keep. `is_new` means that both sides created the file."""
    match path.partition("/")[0]:
        case "ledger":
            return "both"
        case "sessions":  # the capturing machine's has the later turns. The host sets `processed` again
            ours, theirs = _progress(local), _progress(remote)
            return "local" if ours > theirs or (ours == theirs and not is_host and not is_new) else "remote"
        case "tickets":  # notes from both sides
            return "remote" if is_new else "both"
        case "patterns":  # away from the host only a person writes them, and the host counts again
            return "remote" if is_new or is_host else "local"
        case "rollups":  # what was published first may be sealed
            return "remote"
        case ".gitignore":
            return "both"
        case _:
            return "remote" if is_new else "local"


def merged_settings(base: bytes, local: bytes, remote: bytes) -> bytes | None:
    """Merges two versions of the settings, key by key. Returns None if one is not valid TOML.

    git would take changes to neighbouring lines for a conflict.
    """
    import tomlkit  # slow to import, and seldom needed

    try:
        before, ours, _ = (parse_toml(content) for content in (base, local, remote))
    except MalformedError:
        return None
    _apply_changes(before, ours, document := tomlkit.parse(decode(remote)))
    return tomlkit.dumps(document).encode()


def _apply_changes(before: dict[str, Any], after: dict[str, Any], target: MutableMapping[str, Any]) -> None:
    """Makes in `target` the changes that lead from `before` to `after`."""
    for name in before.keys() - after.keys():
        target.pop(name, None)
    for name, value in after.items():
        if isinstance(value, dict) and isinstance(target.get(name), dict):
            _apply_changes(before.get(name, {}), value, target[name])
        elif value != before.get(name):
            target[name] = value


def _progress(content: bytes) -> tuple[list[str], int]:
    """How far into its session a file reaches, as a key for comparing two versions of it."""
    with suppress(MalformedError):
        document = frontmatter.split(decode(content))
        counts = (
            document.number(name) or 0 for name in ("message_count", "tool_call_count", "output_tokens")
        )
        return document.texts("covers")[1:], sum(counts) + ("ongoing" not in document.fields)
    return [], 0
