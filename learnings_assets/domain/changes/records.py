"""The parts of the ledger's entries on changes. Times are seconds since the epoch, and days are local."""

from datetime import date
from typing import Literal

from msgspec import Struct

ChangeState = Literal["merged", "open", "closed", "unknown"]
RequestAction = Literal["opened", "closed", "reopened", "merged", "named"]


class Edit(Struct, frozen=True):
    """A session's edits of one file on one day."""

    path: str  # within the repository
    day: date
    first_at: int
    last_at: int
    branch: str = ""
    marks: tuple[int, ...] = ()  # fingerprints of some added lines


class MadeCommit(Struct, frozen=True):
    """A commit as the transcript shows it. It was made between `at` and `until`."""

    subject: str
    day: date
    at: int
    until: int
    hash: str = ""  # as short as git printed it
    branch: str = ""
    is_sure: bool = True  # False if it may have failed, or been made in another repository
    is_amending: bool = False


class PullRequestUse(Struct, frozen=True):
    """A session opened, ended or named a pull request."""

    number: int
    day: date
    at: int
    action: RequestAction = "named"
    branch: str = ""  # its head, if the transcript shows that
    title: str = ""
    repository: str = ""  # owner/name, if it was given
    is_here: bool = True  # the command ran in the session's own checkout


class HostedRequest(Struct, frozen=True):
    """A pull request as GitHub lists it."""

    number: int
    title: str
    branch: str
    opened_at: int
    state: ChangeState
    ended_at: int | None = None
    landed_hash: str = ""


class LinkedCommit(Struct, frozen=True):
    """A session's commit, or one that a person made of its edits, and what it became."""

    subject: str
    day: date
    commit_hash: str = ""
    landed_hash: str = ""
    link: str = ""  # how the two were matched


class Share(Struct, frozen=True):
    """One session's part in a change, with the change's state as it was last seen."""

    change_id: str
    state: ChangeState
    days: tuple[date, ...]
    title: str = ""
    title_rank: int = 0  # the change takes the title with the highest
    branch: str = ""
    pull_request: int | None = None
    issues: tuple[int, ...] = ()
    commits: tuple[LinkedCommit, ...] = ()
    file_count: int = 0
    landed_hash: str = ""  # the commit that brought it to the default branch
    landed_on: date | None = None
    closed_on: date | None = None
    reverted_by: str = ""
    release: str = ""


class LaterCommit(Struct, frozen=True):
    """A commit that landed after a loose end was stated, and may bear on it."""

    hash: str
    subject: str
    day: date
    paths: tuple[str, ...] = ()  # a few, those that the loose end names first
    excerpt: str = ""  # the lines of its message that bear on it
