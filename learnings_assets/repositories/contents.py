"""Asks which files and names a checkout's default branch has, now or at an earlier time. It only reads."""

from collections.abc import Collection
from pathlib import Path

from learnings_assets.git import ask_git, git
from learnings_assets.repositories.log import READ_ONLY

_GREP = "grep -I -h -o -w -F --no-color --no-line-number --no-column --no-textconv -f -".split()


def commit_at(root: Path, tip: str, moment: int) -> str:
    """Return where the branch that ends in `tip` stood at a moment, or "" if it was not there yet."""
    return "".join(git(root, *READ_ONLY, "rev-list", "-1", "--first-parent", f"--until={moment}", tip, "--"))


def committed_at(root: Path, commit: str) -> int:
    return int(git(root, *READ_ONLY, "rev-list", "-1", "--timestamp", commit, "--")[0].split()[0])


def present(root: Path, commit: str, paths: Collection[str], names: Collection[str]) -> set[str]:
    """Return the paths, or ends of paths, that `commit` has, and the names that any of its files holds."""
    files = git(root, *READ_ONLY, "ls-tree", "-r", "--name-only", commit) if paths else []
    last = {path.rpartition("/")[2] for path in paths}
    likely = [f"/{file}" for file in files if file.rpartition("/")[2] in last]
    found = {path for path in paths if any(file.endswith(f"/{path}") for file in likely)}
    if not names:
        return found
    # With 1, git says that it found nothing. It passes over what a partial clone lacks.
    return found.union(git(root, *READ_ONLY, *_GREP, commit, "--", stdin="\n".join(names), worst_status=1))


def texts_at(root: Path, commit: str, paths: Collection[str]) -> dict[str, str]:
    """Return the text of those of these files that `commit` has, without empty lines."""
    held = git(root, *READ_ONLY, "ls-tree", "--name-only", commit, "--", *paths)
    return {path: "\n".join(git(root, *READ_ONLY, "cat-file", "blob", f"{commit}:{path}")) for path in held}


def first_written(root: Path, path: str, words: str) -> int | None:
    """Return when these words were first committed to a file, if they have been."""
    options = ("--format=%ct", "--no-patch", "--no-show-signature", "--no-textconv", f"-S{words}")
    return min(map(int, ask_git(root, *READ_ONLY, "log", *options, "HEAD", "--", path)), default=None)
