"""Reads the recent history of a checkout's default branch. It fetches nothing, and takes no lock."""

import math
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from learnings_assets.domain.changes.history import USUAL_DEFAULTS, Commit, History
from learnings_assets.domain.changes.marks import mark_of
from learnings_assets.domain.text.strings import printable
from learnings_assets.files import to_path
from learnings_assets.git import ask_git, git

# A partial clone would fetch what it lacks, and a user's settings can make `log` run programs or print more.
_READ_ONLY = (
    "--no-optional-locks",
    "--literal-pathspecs",
    "-c",
    "protocol.allow=never",
    "-c",
    "core.quotePath=false",
)
_LOG = (
    *_READ_ONLY,
    "log",
    "--no-show-signature",
    "--no-notes",
    "--no-renames",
    "--no-color",
    "--encoding=UTF-8",
)
_FORMAT = "--format=%x1e%H%x1f%P%x1f%at%x1f%ct%x1f%ce%x1f%s%x1f%b%x1f"
_VERSION = re.compile(r"(?:.*[/@_-])?v?\d+\.\d+[\w.+-]*|v\d+")
_REMOTES = ("upstream", "origin")


def read_history(root: Path, since: int) -> History:
    """Return what landed from `since` on. What lies before that adds nothing to the cost."""
    listing = "--format=%(refname) %(objectname) %(symref) %(*objectname)"
    refs = [
        line.split(" ")
        for line in git(root, "for-each-ref", listing, "refs/heads", "refs/remotes", "refs/tags")
    ]
    tips = {name: peeled or target for name, target, _, peeled in refs}
    remotes = sorted({name.split("/")[2] for name in tips if name.startswith("refs/remotes/")})
    remotes = [remote for remote in _REMOTES if remote in remotes] or remotes[:1]
    places = [*(f"refs/remotes/{remote}/" for remote in remotes), "refs/heads/"]
    branches = {name.removeprefix(p): tip for p in places for name, tip in tips.items() if name.startswith(p)}
    heads = [
        target.removeprefix(p) for p in places for name, _, target, _ in refs if name == f"{p}HEAD" and target
    ]
    default = next((name for name in (*heads, *USUAL_DEFAULTS, "develop") if name in branches), "")
    default = default or "".join(branches if len(branches) == 1 else ())
    starts = list(dict.fromkeys(tips[place + default] for place in places if place + default in tips))
    if not starts:
        return History()
    printed = git(root, *_LOG, _FORMAT, "--name-only", "--root", f"--max-age={max(0, since)}", *starts, "--")
    commits = [_commit(text) for text in "\n".join(printed).split("\x1e") if text.count("\x1f") >= 7]
    is_shallow, common = git(
        root, "rev-parse", "--is-shallow-repository", "--path-format=absolute", "--git-common-dir"
    )
    folder = to_path(common)
    newest = [commit.committed_at for commit in commits if commit.hash == starts[0]]
    fetches = [folder / "FETCH_HEAD", *folder.glob("worktrees/*/FETCH_HEAD")]
    fetched_at = max([*newest, *map(_changed_at, fetches)])
    moved_at = [
        _changed_at(folder / "logs" / to_path(place + name))
        for place in places[:-1]
        for name in (default, "HEAD")
    ]

    @cache
    def added_marks(commit: Commit, path: str) -> set[int]:
        options = ("-1", "--format=", "--patch", "--unified=0", "--no-ext-diff", "--no-textconv")
        return {
            mark_of(line[1:])
            for line in ask_git(root, *_LOG, *options, commit.hash, "--", path)
            if line[0] == "+"
        }

    tags = {
        name.removeprefix("refs/tags/"): tip for name, tip in tips.items() if name.startswith("refs/tags/")
    }
    return History(
        commits,
        starts,
        [default],
        branches,
        {tag: tip for tag, tip in tags.items() if _VERSION.fullmatch(tag)},
        is_shallow != "true",
        max(fetched_at, *moved_at) if remotes else math.inf,
        fetched_at,
        added_marks,
    )


def blamed_commit(root: Path, path: str, line: int) -> str:
    """Return the commit that last changed a line of the working tree, or "" if it is not committed."""
    found = git(
        root, *_READ_ONLY, "blame", "--porcelain", "--no-textconv", "-w", f"-L{line},{line}", "--", path
    )
    return name if (name := found[0].partition(" ")[0]).strip("0") else ""


def commits_touching(root: Path, path: str, most: int) -> list[str]:
    """Return the latest commits that changed a file or a folder."""
    return ask_git(root, *_LOG, "--format=%H", f"--max-count={most}", "--", path)


def _commit(text: str) -> Commit:
    name, parents, authored_at, committed_at, committer, subject, *body, paths = text.split("\x1f")
    return Commit(
        name,
        parents.split(),
        int(authored_at or 0),
        int(committed_at or 0),
        committer == "noreply@github.com",
        printable(subject),
        printable("".join(body)),
        [path for path in paths.split("\n") if path],
    )


def _changed_at(file: Path) -> float:
    """Return when a file was written. A fetch that fails leaves an empty one, which does not count."""
    with suppress(OSError):
        return status.st_mtime if (status := file.stat()).st_size else 0
    return 0
