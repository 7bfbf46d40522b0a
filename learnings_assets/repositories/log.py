"""Reads the recent history of a checkout's default branch. It fetches nothing, and takes no lock."""

import codecs
import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from learnings_assets.domain.changes.history import USUAL_DEFAULTS, Commit, History
from learnings_assets.domain.changes.marks import mark_of
from learnings_assets.domain.text.strings import printable
from learnings_assets.files import to_path
from learnings_assets.git import ask_git, git

# A partial clone would fetch what it lacks, and a user's settings can make `log` run programs or print more.
READ_ONLY = (
    "--no-optional-locks",
    "--literal-pathspecs",
    "-c",
    "protocol.allow=never",
    "-c",
    "core.quotePath=false",
)
_LOG = (
    *READ_ONLY,
    "log",
    "--no-show-signature",
    "--no-notes",
    "--no-renames",
    "--no-color",
    "--encoding=UTF-8",
)
_FORMAT = "--format=%x00%H%x00%P%x00%at%x00%ct%x00%ce%x00%s%x00%b%x00"  # then its paths
_VERSION = re.compile(r"(?:v|(?:.*[/_-]v|.*@v?|releases?[/_-]))?\d+\.\d+[\w.+-]*|v\d+")
_FAST_FORWARD = re.compile(r"(\w+) \S+@\{(\d+)\} merge (?!origin/|upstream/|@|FETCH_HEAD)\S+: Fast-forward")
_REMOTES = ("upstream", "origin")


def read_history(root: Path, since: int) -> History:
    """Return what landed from `since` on. What lies before that adds nothing to the cost."""
    listing = "--format=%(refname) %(objectname) %(symref) %(*objectname) %(taggerdate:unix)"
    refs = [
        line.split(" ")
        for line in git(root, "for-each-ref", listing, "refs/heads", "refs/remotes", "refs/tags")
    ]
    tips = {name: peeled or target for name, target, _, peeled, _ in refs}
    remotes = sorted({name.split("/")[2] for name in tips if name.startswith("refs/remotes/")})
    remotes = [remote for remote in _REMOTES if remote in remotes] or remotes[:1]
    places = [*(f"refs/remotes/{remote}/" for remote in remotes), "refs/heads/"]
    branches = {name.removeprefix(p): tip for p in places for name, tip in tips.items() if name.startswith(p)}
    heads = [
        target.removeprefix(p)
        for p in places
        for name, _, target, *_ in refs
        if name == f"{p}HEAD" and target
    ]
    default = next((name for name in (*heads, *USUAL_DEFAULTS, "develop") if name in branches), "")
    default = default or "".join(branches if len(branches) == 1 else ())
    # After a rename from master to main, a clone goes on naming the old one.
    names = [n for n in USUAL_DEFAULTS if n in branches] if default in USUAL_DEFAULTS else [default]
    starts = list(dict.fromkeys(tips[p + name] for p in places for name in names if p + name in tips))
    if not starts:
        return History()
    printed = git(root, *_LOG, _FORMAT, "--name-only", "--root", f"--max-age={max(0, since)}", *starts, "--")
    fields = "\n".join(printed).split("\0")[1:]
    commits = [_commit(*fields[start : start + 8]) for start in range(0, len(fields), 8)]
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
        for name in (*names, "HEAD")
    ]

    tags = {
        name.removeprefix("refs/tags/"): tip for name, tip in tips.items() if name.startswith("refs/tags/")
    }
    return History(
        commits,
        starts,
        names,
        branches,
        {tag: tip for tag, tip in tags.items() if _VERSION.fullmatch(tag)},
        {name.removeprefix("refs/tags/"): int(at or 0) for name, *_, at in refs},
        [move for name in names for move in _fast_forwards(root, name, since)],
        is_shallow != "true",
        max(fetched_at, *moved_at) if remotes else math.inf,
        fetched_at,
        lambda commit, path: _added_marks(root, commit.hash, path),
        lambda name: bool(ask_git(root, *READ_ONLY, "cat-file", "-t", name)),
    )


@lru_cache(maxsize=2**14)  # a worker looks again after each session
def _added_marks(root: Path, commit: str, path: str) -> set[int]:
    options = ("-1", "--format=", "--patch", "--unified=0", "--no-ext-diff", "--no-textconv")
    lines = ask_git(root, *_LOG, *options, commit, "--", path)
    counts = {sign: Counter(mark_of(line[1:]) for line in lines if line[0] == sign) for sign in "+-"}
    return set(counts["+"] - counts["-"])  # a line that was only moved or indented is not new


def blamed_commit(root: Path, path: str, line: int) -> str:
    """Return the commit that last changed a line of the working tree, or "" if it is not committed.

    A file that the working tree lacks, as a sparse one may, is read at HEAD.
    """
    at = [] if (root / to_path(path)).exists() else ["HEAD"]
    options = ("--porcelain", "--no-textconv", "-w", f"-L{line},{line}")
    found = git(root, *READ_ONLY, "blame", *options, *at, "--", path)
    return name if (name := found[0].partition(" ")[0]).strip("0") else ""


def commits_touching(root: Path, path: str, most: int) -> list[str]:
    """Return the latest commits that changed a file, under any of its names, or a folder."""
    return ask_git(
        root, *_LOG, "--follow", "--find-renames", "--format=%H", f"--max-count={most}", "--", path
    )


def _fast_forwards(root: Path, branch: str, since: int) -> Iterator[tuple[str, str, int]]:
    """Yield each fast-forward of a branch to another local one, which only the reflog dates."""
    options = ("--walk-reflogs", "--max-count=1000", "--date=unix", "--format=%H %gd %gs")
    for line, before in pairwise(ask_git(root, *_LOG, *options, f"refs/heads/{branch}", "--")):
        if (move := _FAST_FORWARD.fullmatch(line)) and int(move[2]) >= since:
            yield before.partition(" ")[0], move[1], int(move[2])


def _commit(*fields: str) -> Commit:
    name, parents, authored_at, committed_at, committer, subject, body, paths = fields
    return Commit(
        name,
        parents.split(),
        int(authored_at or 0),
        int(committed_at or 0),
        committer == "noreply@github.com",
        printable(subject),
        printable(body),
        [_unquoted(path) for path in paths.split("\n") if path],
    )


def _unquoted(path: str) -> str:
    """Return a path without the quoting that git gives one with a quotation mark or a backslash."""
    return codecs.escape_decode(path[1:-1].encode())[0].decode(errors="replace") if path[0] == '"' else path


def _changed_at(file: Path) -> float:
    """Return when a file was written. A fetch that fails leaves an empty one, which does not count."""
    with suppress(OSError):
        return status.st_mtime if (status := file.stat()).st_size else 0
    return 0
