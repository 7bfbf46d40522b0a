"""Finds what a session's commits and edits became on the default branch."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from learnings_assets.domain.changes.history import Commit, History
from learnings_assets.domain.changes.records import Edit, MadeCommit
from learnings_assets.domain.ledger import Footprint

DAY_SECONDS = 24 * 3600
SLACK_SECONDS = 5  # between the transcript's clock and git's
_SQUASH_DAYS, _CONTENT_DAYS = 60, 14
_MOST_DIFFS = 6  # that are read for one edit


class Landing(NamedTuple):
    commit: Commit
    link: str  # hash, subject, time, squash or lines


def landing_of(made: MadeCommit, footprint: Footprint, history: History) -> Landing | None:
    """Return the commit that a session's own became, where the two say so themselves."""
    if commit := history.find(made.hash):
        return Landing(commit, "hash")
    if commit := history.by_listed_hash.get(made.hash[:7]):
        return Landing(commit, "squash")
    alike = history.by_subject.get(made.subject, []) if made.subject else []
    first, last = made.at - SLACK_SECONDS, made.until + SLACK_SECONDS
    for commit in alike:
        # A rebase keeps the author's date, and so does amending.
        is_amended = made.is_amending and commit.authored_at < first <= commit.committed_at
        if first <= commit.authored_at <= last or is_amended:
            return Landing(commit, "subject")
    paths = {edit.path for edit in footprint.edits}
    for commit in alike:
        is_in_time = first <= commit.committed_at and commit.authored_at <= last + _SQUASH_DAYS * DAY_SECONDS
        # "Fix the tests" is anybody's subject, so the files must agree too.
        is_telling = not paths.isdisjoint(commit.paths) or (not paths and len(made.subject) >= 20)
        if is_in_time and is_telling and (commit.is_squash or (made.is_sure and commit.authored_at >= first)):
            return Landing(commit, "squash" if commit.is_squash else "subject")
    start = bisect_left(history.by_time, first, key=lambda commit: commit.authored_at)
    during = [commit for commit in history.by_time[start : start + 2] if commit.authored_at <= last]
    if len(during) == 1 and not during[0].is_by_host and not paths.isdisjoint(during[0].paths):
        return Landing(during[0], "time")
    return None


def unaccounted(edits: Iterable[Edit], landed: Iterable[Commit]) -> list[Edit]:
    """Return the edits after which none of these commits touched their file."""
    touched: dict[str, int] = {}
    for commit in landed:
        touched |= {path: max(commit.committed_at, touched.get(path, 0)) for path in commit.paths}
    return [edit for edit in edits if touched.get(edit.path, 0) < edit.last_at - SLACK_SECONDS]


def commits_holding(edit: Edit, history: History, least: int) -> Iterator[Commit]:
    """Yield the commits after an edit that are the first to add at `least` so many of its lines to its file.

    Unless a commit was authored by the next day, a few lines may be chance, so it takes half, and two.
    """
    left = set(edit.marks) if history.is_whole else set()
    for commit in islice(_later_commits(edit, history), _MOST_DIFFS):
        if not left:
            return
        is_near = edit.first_at - SLACK_SECONDS <= commit.authored_at <= edit.last_at + DAY_SECONDS
        held = left & history.added_marks(commit, edit.path)
        if len(held) >= (least if is_near else max(2, len(edit.marks) / 2)):
            left -= held
            yield commit


def _later_commits(edit: Edit, history: History) -> Iterator[Commit]:
    for commit in history.by_path.get(edit.path, ()):
        is_later = commit.committed_at >= edit.first_at - SLACK_SECONDS
        if is_later and commit.authored_at <= edit.last_at + _CONTENT_DAYS * DAY_SECONDS:
            yield commit
