"""Finds the memory of the project that a folder is in, without running git."""

import os
import re
from collections.abc import Iterable

from learnings_assets.recall.options import Json, read_json

FILE = "memory/.projects.json"
EVERYWHERE = ".everywhere"  # for a project that has no memory of its own
NOWHERE = ".nowhere"  # which never exists, for one that is excluded


def remote_key(url: str) -> str:
    """Return a key for a remote URL that is the same for SSH and HTTPS."""
    bare = re.sub(r"^[a-z+]+://|^[^/]*@|(?<=//)[^/]*@|:\d+(?=/)|\.git/*$", "", url.strip().lower())
    return "/".join(step for step in re.split("[:/]", bare.rpartition("@")[2]) if step)


def project_of(known: Json, cwd: str) -> str | None:
    """Return the project that `cwd` is in, by its remote or its clone, or else its path or folder name."""
    import unicodedata

    folders, remotes, names = (known.get(kind, {}) for kind in ("folders", "remotes", "names"))
    root, url, clone = repository_of(cwd)
    remote = remote_key(url)
    found: str | None = remotes.get(remote) or known.get("clones", {}).get(clone)
    for folder in (unicodedata.normalize("NFC", path) for path in (root, cwd.rstrip("/"))):
        # With a remote that is not its project's, another repository has taken over the path.
        if not found and not (remote and folders.get(folder) in remotes.values()):
            found = folders.get(folder) or names.get(os.path.basename(folder))
    return found


def memory_of(home: str, cwd: str) -> str:
    """Return the memory folder of the project that `cwd` is in. The folder may not exist."""
    known = read_json(f"{home}/{FILE}")
    shelf = known.get("shelves", {}).get(project_of(known, cwd), EVERYWHERE)
    if rules := known.get("excluded"):
        root, url, _ = repository_of(cwd)
        shelf = NOWHERE if is_excluded(rules, names_of(cwd, root, remote_key(url))) else shelf
    return f"{home}/memory/{os.fsdecode(shelf.encode())}"


def names_of(folder: str, root: str, remote: str) -> set[str]:
    """Return what an `exclude` rule can match: a folder, its checkout, all above them, and their project's
    names."""
    steps = [path.rstrip("/").split("/") for path in (folder, root)]
    above = {"/".join(path[:end]) or "/" for path in steps for end in range(1, len(path) + 1)}
    return (above | {steps[1][-1], remote.rpartition("/")[2]}) - {""}


def is_excluded(rules: Iterable[str], names: Iterable[str]) -> bool:
    from fnmatch import fnmatchcase

    folded = [name.casefold() for name in names]
    return any(
        name == rule or fnmatchcase(name, rule) for rule in map(str.casefold, rules) for name in folded
    )


def working_tree(cwd: str) -> tuple[str, str]:
    """Return the top of the working tree that holds `cwd`, and its git folder, which is "" if there is none.

    A dotfiles repository at the home folder does not count for the folders below it.
    """
    folder = os.path.abspath(cwd)
    while not os.path.exists(git := f"{folder}/.git"):
        folder = os.path.dirname(folder)
        if folder in ("/", "//", os.path.expanduser("~")):
            return cwd.rstrip("/"), ""
    if os.path.isfile(git):  # a worktree or a submodule
        git = os.path.normpath(os.path.join(folder, _read(git).removeprefix("gitdir:").strip()))
    return folder, git


def branch_of(cwd: str) -> str:
    """Return the branch that is checked out at `cwd`, or "" if none is."""
    git = working_tree(cwd)[1]
    return _read(f"{git}/HEAD").partition("ref: refs/heads/")[2].strip() if git else ""


def repository_of(cwd: str) -> tuple[str, str, str]:
    """Return the main checkout, the remote's URL and the clone's mark of the repository that holds `cwd`."""
    folder, git = working_tree(cwd)
    if not git:
        return folder, "", ""
    git = re.sub(r"/worktrees/[^/]+$", "", git)
    folder = os.path.dirname(git) if git.endswith("/.git") else folder
    urls = dict(re.findall(r'\[remote "(.*)"\][^\[]*?\burl *= *(.+)', _read(f"{git}/config")))
    return os.path.realpath(folder), urls.get("origin") or next(iter(urls.values()), ""), clone_mark(git)


def clone_mark(git_folder: str) -> str:
    """Return when a clone was made, in nanoseconds, and an inode. git writes this file once, and a move keeps
    both."""
    try:
        made = os.stat(f"{git_folder}/description")
    except OSError:
        return ""
    return f"{made.st_mtime_ns}:{made.st_ino}"


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""
