"""Tells when two paths name the same transcript, which has been moved, compressed or synced."""

import re
from functools import lru_cache

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# Up to its ids. What follows them was added by whatever made the copy, as in `ID (conflicted copy).jsonl`.
_NAMED = re.compile(rf"agent-[\w-]+|(?:rollout-[\dT-]{{20}})?{_UUID}(?:_{_UUID})?")


@lru_cache(4_096)
def original_name(transcript: str) -> str:
    """Return the part of a transcript's path that all its copies share."""
    folder, _, name = transcript.removesuffix(".zst").rpartition("/")
    if name in ("events.jsonl", "full.jsonl"):  # every session's file is called so, in a folder of its own
        return f"{folder.rpartition('/')[2]}/{name}" if name == "events.jsonl" else transcript
    found = None if "#" in name else _NAMED.match(name)
    return found[0] if found else name
