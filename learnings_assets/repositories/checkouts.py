"""Finds the repository that a session ran in, also after its folder is gone. It only ever reads."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from learnings_assets.domain.projects import Checkout, normal_path, normal_remote
from learnings_assets.domain.sessions.events import Place
from learnings_assets.files import to_path, to_text
from learnings_assets.git import GitError, ask_git, git
from learnings_assets.recall.projects import clone_mark, repository_of, working_tree
from learnings_assets.repositories.log import READ_ONLY

_WORKTREES = re.compile(r"(?:/\.claude/|/\.|[._-])worktrees/[^/]+")
_COMMON_BRANCHES = ("", "HEAD", "main", "master", "develop", "trunk")


def live_checkout(folder: str) -> Checkout | None:
    """Return the repository that holds `folder` now, if any."""
    if not folder.startswith("/"):
        return None
    path = to_path(folder)
    try:
        found = git(path, "rev-parse", "--path-format=absolute", "--git-common-dir", "--show-toplevel")
    except GitError as error:
        return _refused(folder, str(error))
    if len(found) != 2:
        return _refused(folder, "git is too old to say where it is")
    common, top = (to_path(line) for line in found)
    # Dotfiles kept in a repository at the home folder would otherwise claim every loose folder.
    if top == Path.home().resolve() != path.resolve():
        return None
    is_submodule = "/.git/modules/" in found[0]
    root = top if is_submodule else common.parent if common.name.startswith(".") else common
    remotes = dict(
        line.partition(" ")[::2] for line in ask_git(path, "config", "--get-regexp", r"^remote\..*\.url$")
    )
    url = remotes.get("remote.origin.url") or next(iter(remotes.values()), "")
    if url.startswith("."):
        url = to_text((root / to_path(url)).resolve())
    return Checkout(normal_path(to_text(root)), normal_remote(url), True, clone_mark(str(common)))


def _refused(folder: str, why: str) -> Checkout | None:
    """Return a repository that git will not read, as for `safe.directory`, from its files."""
    path = to_path(folder)
    if "Operation not permitted" in why or "Permission denied" in why:  # nor can we
        return Checkout(normal_path(folder), refusal=why)
    if (
        not _exists(folder)
        or not (git_folder := working_tree(str(path))[1])
        or not Path(git_folder, "HEAD").exists()
    ):
        return None
    root, url, clone = repository_of(str(path))
    return Checkout(normal_path(to_text(root)), normal_remote(url), True, clone, why)


def telling_commit(root: str) -> str:
    """Return a commit by which a repository is known again, or "". An empty one is the same in many."""
    path = to_path(root)
    found = ask_git(path, "rev-parse", "origin/HEAD") or ask_git(path, "rev-parse", "--verify", "-q", "HEAD")
    return found[0] if found and ask_git(path, "ls-tree", "--name-only", found[0]) else ""


def has_commit(root: str, commit: str) -> bool:
    return commit.isalnum() and bool(ask_git(to_path(root), *READ_ONLY, "cat-file", "-t", commit))


def top_folder(folder: str) -> str:
    """Return the top of the working tree that holds `folder` now, as seen from it, or ""."""
    found = ask_git(to_path(folder), "rev-parse", "--show-cdup") if _exists(folder) else []
    return posixpath.normpath(f"{folder}/{found[0]}") if found and found[0].startswith("..") else ""


def working_trees(root: str) -> list[str]:
    """Return the worktrees that a repository has now, the deepest first."""
    listed = ask_git(to_path(root), "worktree", "list", "--porcelain") if _exists(root) else []
    trees = (normal_path(line.removeprefix("worktree ")) for line in listed if line.startswith("worktree "))
    return sorted(trees, key=len, reverse=True)


def likely_checkout(place: Place, known: Iterable[Checkout]) -> Checkout:
    """Return the checkout that a folder most likely belonged to, when it is in no repository now."""
    folder = normal_path(place.folder)
    if place.remote:
        return Checkout(folder, normal_remote(place.remote), is_repository=True)
    if folder.startswith("/") and _exists(folder):
        return Checkout(folder)
    repositories = sorted(
        {c for c in known if c.is_repository}, key=lambda c: (-len(c.root), c.root, c.remote)
    )
    if container := _WORKTREES.search(folder):
        main = folder[: container.start()]
        remembered = next((checkout for checkout in repositories if checkout.root == main), None)
        return live_checkout(main) or remembered or Checkout(main)
    for checkout in repositories:
        if PurePosixPath(folder).is_relative_to(checkout.root) or _was_worktree(
            folder, place.branch, checkout
        ):
            return checkout
    parents = (str(parent) for parent in PurePosixPath(folder).parents) if folder.startswith("/") else ()
    nearest = next(filter(_exists, parents), "")
    beside = (
        checkout for checkout in _neighbours(nearest, folder) if _was_worktree(folder, place.branch, checkout)
    )
    return live_checkout(nearest) or next(beside, None) or Checkout(folder)


def _neighbours(parent: str, folder: str) -> Iterator[Checkout]:
    """Yield the repositories in `parent` that have worktrees, or whose name starts the lost folder's."""
    lost = PurePosixPath(folder).name
    with suppress(OSError):
        for git_folder in sorted(to_path(parent).glob("*/.git")) if parent else ():
            is_likely = (
                lost.startswith(to_text(git_folder.parent.name)) or (git_folder / "worktrees").exists()
            )
            if is_likely and (checkout := live_checkout(to_text(git_folder.parent))):
                yield checkout


def _exists(folder: str) -> bool:
    try:
        return to_path(folder).is_dir()
    except OSError:
        return False


def _was_worktree(folder: str, branch: str, checkout: Checkout) -> bool:
    """Return whether `folder` was a worktree of `checkout`.

    Either git still lists it, or it lay beside the checkout and was on one of its branches.
    """
    root = to_path(checkout.root)
    try:
        listed = [link.read_text("utf-8") for link in root.glob(".git/worktrees/*/gitdir")]
    except (OSError, ValueError):
        listed = []
    if any(
        PurePosixPath(folder).is_relative_to(normal_path(link.strip().removesuffix("/.git")))
        for link in listed
    ):
        return True
    place, main = PurePosixPath(folder), PurePosixPath(checkout.root)
    is_beside = main.parent in place.parents[:2] or main.name in place.parts[-3:]
    if branch in _COMMON_BRANCHES or not is_beside:
        return False
    if ask_git(root, "for-each-ref", "--count=1", f"refs/heads/{branch}", f"refs/remotes/*/{branch}"):
        return True
    return any(
        line.startswith(f"merge {branch}:") for line in ask_git(root, "reflog", "-2000", "--format=%gs")
    )
