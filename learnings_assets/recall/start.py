"""Puts together what a session starts with: where the work stopped, the rules, and the index of topics."""

from collections.abc import Iterable

from learnings_assets.recall import notes
from learnings_assets.recall.options import Json

_WORK_SHARE = 0.6  # of the room that pinned entries leave
_PINNED_ROOM = 9000  # Claude Code replaces more than 10,000 characters with a preview


def opening(start: Json, branch: str, session_id: str, room: int, index: str) -> str:
    """Return the text for a session on `branch`, within `room` characters unless the pinned need more.

    `index` is the path of the file that has the rest.
    """
    pinned = notes.fitted(["## Pinned", *start["pinned"]], _PINNED_ROOM, index) if start["pinned"] else ""
    room -= notes.length(pinned) + 1
    sessions = [lines for name, lines in start["branches"].get(branch, ()) if name != session_id]
    place = f"on {branch[:100]}" if branch else "in this project"
    work = _section(
        f"Last sessions {place}", [line for lines in sessions for line in lines], int(room * _WORK_SHARE)
    )
    parts, room = [work, pinned], room - notes.length(work) - 1
    for title, lines in (
        ("Standing rules", start["rules"]),
        ("Commands that work here", start["commands"]),
        (f"Topics (more in {index})", start["topics"]),
    ):
        parts.append(_section(title, lines, room if lines is start["topics"] else room * 2 // 3))
        room -= notes.length(parts[-1]) + 1
    return "\n".join(filter(None, parts))


def _section(title: str, lines: Iterable[str], room: int) -> str:
    """Return a heading with the first lines that fit, or "" if none does."""
    text = heading = f"## {title}"
    for line in lines:
        if notes.length(longer := f"{text}\n{line}") > room:
            break
        text = longer
    return "" if text == heading else text
