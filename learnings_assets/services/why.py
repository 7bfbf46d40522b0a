"""Finds the sessions behind a path, a line, a commit or a pull request, and the reasons that they gave."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from learnings_assets.domain.errors import LearningsError
from learnings_assets.domain.ledger import Naming
from learnings_assets.files import to_path, to_text
from learnings_assets.git import GitError, ask_git
from learnings_assets.home.home import Home
from learnings_assets.pipeline.changes.checkouts import checkouts_of
from learnings_assets.repositories.log import blamed_commit, commits_touching
from learnings_assets.warehouse.database import Row, Warehouse

_REQUEST = re.compile(r"(?i)(?:#|!|PR ?#?|https?://\S+/pull/)?(\d{1,6})(?:/[a-z]*)?")
_HASH = re.compile(r"[0-9a-f]{7,64}")
_LINE = re.compile(r"(.+?):(\d{1,7})(?:[-:]\d+)?")
_MOST_COMMITS = 200


@dataclass(frozen=True)
class Why:
    target: str
    remark: str  # on how the target was understood
    changes: list[Row]
    sessions: list[Row]  # newest first, a row for each day
    items: list[Row]  # decisions and other reasons, each with its evidence


def why(home: Home, target: str, project: str | None, folder: Path) -> Why:
    """Return what is behind a target, in one project or in any. A relative path may start from `folder`."""
    target = target.strip()
    with home.published() as tables:
        namings = tables.select(Naming, "transcripts/select_namings")
        roots = checkouts_of(home.settings, project, namings) if project else []
        found, remark, path = _work_behind(tables, target, project, roots, folder)
        if not found:
            raise LearningsError(
                f"No session{f' of {project}' if project else ''} is known to be behind {target}. "
                + (
                    remark
                    or "Give a path, path:line, a commit or #PR; `learnings run` takes in new sessions."
                )
            )
        work = {row["session_id"]: row for row in found}
        sessions = tables.rows("lookup/select_sessions", ids=list(work), first=None, last=None)
        items = tables.rows("lookup/select_reasons", ids=list(work))
        changes = tables.rows("lookup/select_changes", ids=list(work))
    change_ids = {name for row in found for name in row["change_ids"]}
    return Why(
        target,
        remark,
        [change for change in reversed(changes) if change["change_id"] in change_ids],
        [session for session in reversed(sessions) if session["day"] in work[session["session_id"]]["days"]],
        _reasons(items, work, path),
    )


def _reasons(items: list[Row], work: dict[str, Row], path: str) -> list[Row]:
    """Return the items that bear on the work. Where a decision names the file, its session's others go."""
    name = PurePosixPath(path).name
    named = [item for item in items if name and name in str((item["text"], item["details"]))]
    precise = {item["session_id"] for item in named if item["kind"] == "decision"}
    return [
        item
        for item in items
        if item in named or _bears_on(item, work[item["session_id"]], item["session_id"] in precise)
    ]


def _bears_on(item: Row, work: Row, has_better: bool) -> bool:
    """Return whether an item tells of a commit of the work, or is of its days with none better."""
    if (subject := item["text"].removeprefix("Committed: ")) != item["text"] and work["subjects"]:
        return any(subject.startswith(own[:60]) for own in work["subjects"])
    return not has_better and item["day"] in work["days"]


def _work_behind(
    tables: Warehouse, target: str, project: str | None, roots: list[Path], folder: Path
) -> tuple[list[Row], str, str]:
    """Return the sessions' work that matches a target, a remark on how it was found, and its path if any."""

    def rows(**given: Any) -> list[Row]:
        nothing: Row = {
            "path": None,
            "hashes": [],
            "pull_request": None,
            "is_loose": False,
            "is_landing": False,
        }
        return tables.rows("lookup/select_work_behind", **nothing | given, project=project)

    def of_commit(name: str) -> list[Row]:
        return rows(hashes=[name]) or rows(hashes=[name], is_landing=True)

    if (request := _REQUEST.fullmatch(target)) and (found := rows(pull_request=int(request[1]))):
        return found, "", ""
    if _HASH.fullmatch(target.lower()) and (found := of_commit(target.lower())):
        return found, "", ""
    if target.startswith("HEAD") and (tree := _located(".", roots, folder)[0]):
        return of_commit("".join(ask_git(tree, "rev-parse", "--verify", target)) or target), "", ""
    line, remark = _LINE.fullmatch(target), ""
    root, path = _located(line[1] if line else target, roots, folder)
    if line:
        try:
            commit = blamed_commit(root, path, int(line[2])) if root else ""
            remark = (
                "The line is not committed." if root else "There is no checkout here to find the line in."
            )
        except GitError as error:
            commit, remark = "", f"git cannot find the line ({error})."
        if commit and (found := of_commit(commit)):
            return found, f"Line {line[2]} was last changed in commit {commit[:8]}.", path
        remark = f"The line is from commit {commit[:8]}, which no known session made." if commit else remark
    hashes = commits_touching(root, path, _MOST_COMMITS) if root else []
    found = rows(path=path, hashes=hashes) or rows(path=path, is_loose=True)
    return found, remark and f"{remark}{' These sessions worked on the file.' * bool(found)}", path


def _located(given: str, roots: list[Path], folder: Path) -> tuple[Path | None, str]:
    """Return the working tree that a path is in, if there is one here, and the path within it."""
    file = (folder / to_path(given).expanduser()).resolve()
    tops = [to_path(top) for top in ask_git(folder, "rev-parse", "--show-toplevel")] if roots else []
    common = ask_git(folder, "rev-parse", "--path-format=absolute", "--git-common-dir")
    is_own = any(to_path(line).is_relative_to(root.resolve()) for line in common for root in roots)
    trees = [*tops * is_own, *(root.resolve() for root in roots)]
    for tree in trees:
        if file.is_relative_to(tree) and (file.exists() or given.startswith("/")):
            return tree, to_text(file.relative_to(tree))
    return next(iter(trees), None), str(PurePosixPath(given))
