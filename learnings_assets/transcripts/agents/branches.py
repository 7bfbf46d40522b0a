"""Finds the branch of a session whose agent does not record one, so that it counts as work on that branch."""

import re
from pathlib import Path

from learnings_assets.domain.sessions.events import Place
from learnings_assets.files import to_path
from learnings_assets.recall.projects import branch_of, working_tree
from learnings_assets.transcripts.condense import NAME, condense

_ENTRY = re.compile(r"(?m)> (\d{1,12}) [-+]\d{4}(?:\tcheckout: moving from (\S+))?")
_DETACHED = re.compile(r"[0-9a-f]{40,}")


def place_at(agent: str, folder: str, at: int) -> Place:
    """Return a folder with the branch that it had at that time, if the checkout's reflog tells."""
    try:
        local = to_path(folder)
        git = working_tree(str(local))[1] if local.is_absolute() and local.is_dir() else ""
        entries = _ENTRY.findall(Path(git, "logs/HEAD").read_text("utf-8", "replace")) if git else []
    except (OSError, ValueError):
        entries = []
    if not entries or int(entries[0][0]) > at:
        return Place(agent, folder)
    branch = next((left for time, left in entries if left and int(time) > at), "") or branch_of(str(local))
    return Place(agent, folder, "" if _DETACHED.fullmatch(branch) else condense(branch, NAME))
