"""Keeps what a session was told by us from coming back as evidence."""

import re
from collections.abc import Sequence
from pathlib import Path

from learnings_assets.domain.events import Event
from learnings_assets.files import to_text

_READING = (
    r"\blearnings (?:show|trace|search|sql|memory|patterns|review|status)\b"
    r"|LEARNINGS_HOME|learning-index\.yaml"
)


def without_recollection(events: Sequence[Event], home: Path) -> list[Event]:
    """Without the calls that read the home, and their output. Hook output is never read at all."""
    place = to_text(home.relative_to(Path.home()) if Path.home() in home.parents else home).replace(" ", "\0")
    reads = re.compile(
        _READING + "|" + re.escape(place).replace("\0", r"\\? ") + "/(?:memory|archive|digests)"
    )
    ours = {
        event.id
        for event in events
        if event.kind == "call" and (event.tool.startswith("mcp__learnings") or reads.search(event.text))
        if event.action != "edit" and "git commit" not in event.text
    }
    return [
        event
        for event in events
        if event.id not in ours and not (event.kind == "result" and event.ref in ours)
    ]
