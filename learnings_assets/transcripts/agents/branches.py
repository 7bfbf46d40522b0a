"""Finds the branch of a session whose agent does not record one, so that it counts as work on that branch."""

import re
from itertools import chain
from pathlib import Path

from learnings_assets.domain.sessions.events import Place
from learnings_assets.files import to_path
from learnings_assets.recall.projects import branch_of, working_tree
from learnings_assets.transcripts.condense import NAME, condense

# Its time, and if it is a move, the branches that it leaves and goes to. A rebase names only the second.
_ENTRY = re.compile(
    r"> (\d{1,12}) [-+]\d{4}(?:\t"
    r"(?:(?:checkout: moving from |Branch: renamed refs/heads/)(\S+)|.*?: returning)"
    r" to (?:refs/heads/)?(\S+))?"
)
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
    entered = (to for time, _, to in reversed(entries) if to and int(time) <= at)
    later = (left for time, left, to in entries if to and int(time) > at)
    branch = next(chain(entered, later), branch_of(str(local)))
    return Place(agent, folder, "" if _DETACHED.fullmatch(branch) else condense(branch, NAME))
