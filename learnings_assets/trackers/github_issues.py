"""A copy of a repository's list of issues, kept current by reading only what changed.

The copy can be lost at any time. GitHub reports no change for an issue that is deleted or transferred, so
those that concern us are looked at in turn, and the whole list is read again now and then.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path

import msgspec
from msgspec import Struct

from learnings_assets.domain.text.redaction import redact
from learnings_assets.files import write_atomically
from learnings_assets.trackers.gh import Gh, RefusedError

LOOKS_A_RUN = 20
_WHOLE_AFTER_SECONDS = 30 * 24 * 3600
_OVERLAP_SECONDS = 60  # a change may take a moment to reach the list
_KEY = re.compile(r"<!-- learnings: (\S+) -->")


class Issue(Struct, omit_defaults=True):
    """What is kept of an issue."""

    number: int
    title: str
    url: str
    key: str = ""
    labels: tuple[str, ...] = ()
    reason: str = ""
    closed_at: datetime | None = None
    seen_at: float = 0


class _Label(Struct):
    name: str = ""


class Listed(Struct):
    """An issue or a pull request, as GitHub gives it."""

    number: int
    title: str
    state: str
    html_url: str
    body: str | None = None
    state_reason: str | None = None
    closed_at: datetime | None = None
    labels: list[_Label] = []
    pull_request: object = None

    def kept(self, seen_at: float = 0) -> Issue:
        key = _KEY.search(self.body or "")
        return Issue(
            self.number,
            redact(self.title),
            self.html_url,
            key[1] if key else "",
            tuple(redact(label.name) for label in self.labels),
            self.state_reason or "",
            self.closed_at if self.state == "closed" else None,
            seen_at,
        )


class _Copy(Struct):
    """Times are GitHub's, in seconds."""

    issues: dict[int, Issue] = {}
    noted: set[int] = set()  # other people's issues that we have had a note for
    read_at: float = 0  # every change before this is in `issues`
    whole_at: float = 0  # when the last reading of the whole list began
    next_page: str = ""  # where that goes on, if it was interrupted


def _repository_of(url: str) -> str:
    return url.rsplit("/", 2)[0]


class Issues:
    """The issues at `path` in the API, with their copy in `file`."""

    def __init__(self, gh: Gh, path: str, file: Path | None) -> None:
        self._gh, self._path, self._file = gh, path, file
        self._copy = _Copy()
        self._fresh: set[int] = set()  # the numbers that GitHub has just shown

    def read(self) -> list[Issue]:
        """Bring the copy up to date, and return its issues, oldest first."""
        if self._file:
            with suppress(OSError, ValueError):
                self._copy = msgspec.json.decode(self._file.read_bytes(), type=_Copy)
        copy = self._copy
        self._fresh.clear()
        try:
            if copy.next_page:
                self._read_whole()
            if copy.read_at:
                self._read_changes()
            is_renamed = len({_repository_of(issue.url) for issue in copy.issues.values()}) > 1
            if is_renamed or not copy.read_at or abs(copy.read_at - copy.whole_at) > _WHOLE_AFTER_SECONDS:
                self._read_whole()
            ours = (issue for issue in copy.issues.values() if self._is_watched(issue))
            for issue in sorted(ours, key=lambda issue: issue.seen_at)[:LOOKS_A_RUN]:
                self._look_at(issue.number)
        finally:
            self._save()
        return [issue for _, issue in sorted(copy.issues.items())]

    def watch(self, number: int) -> bool:
        """Return whether an issue is still there, and keep an eye on it from now on."""
        if number not in self._copy.issues:  # it was created in this run, or has been found to be gone
            return number in self._fresh
        self._look_at(number)
        self._copy.noted.add(number)
        self._save()
        return number in self._copy.issues

    def create(self, **fields: object) -> Issue:
        made = self._gh.read(Listed, self._path, "POST", **fields)
        self._fresh.add(made.number)
        return made.kept()

    def _is_watched(self, issue: Issue) -> bool:
        return bool(issue.key) or issue.number in self._copy.noted

    def _save(self) -> None:
        if self._file:
            write_atomically(self._file, msgspec.json.encode(self._copy))

    def _read_page(self, page: str) -> tuple[str, float]:
        """Take a page's issues into the copy. Return the next page, and the time."""
        answer = self._gh.request(page)
        now = answer.time
        for listed in self._gh.decode(answer, list[Listed]):
            if not listed.pull_request:
                self._copy.issues[listed.number] = listed.kept(max(now, self._copy.whole_at))
                self._fresh.add(listed.number)
        return answer.next_page, now

    @property
    def _listing(self) -> str:
        """In the order of creation, which a change during the reading does not disturb."""
        return f"{self._path}?state=all&direction=asc&per_page=100"

    def _read_changes(self) -> None:
        since = datetime.fromtimestamp(self._copy.read_at - _OVERLAP_SECONDS, UTC)
        page, began_at = self._read_page(f"{self._listing}&since={since:%Y-%m-%dT%H:%M:%SZ}")
        while page:
            page, _ = self._read_page(page)
        self._copy.read_at = began_at

    def _read_whole(self) -> None:
        copy = self._copy
        if not copy.next_page:
            copy.next_page, copy.whole_at = self._read_page(self._listing)
        try:
            while copy.next_page:
                copy.next_page, _ = self._read_page(copy.next_page)
        except RefusedError as error:
            if error.status < HTTPStatus.INTERNAL_SERVER_ERROR:  # the place is no longer valid
                copy.next_page, copy.read_at = "", 0
            raise
        copy.read_at = copy.whole_at
        for issue in [issue for issue in copy.issues.values() if issue.seen_at < copy.whole_at]:
            if self._is_watched(issue):  # a deletion during the reading can shift an issue between two pages
                self._look_at(issue.number)
            else:
                del copy.issues[issue.number]

    def _look_at(self, number: int) -> None:
        """Read one issue again, unless it has just been read. Drop it if it has left the repository."""
        if number in self._fresh:
            return
        try:
            answer = self._gh.request(f"{self._path}/{number}")
        except RefusedError as error:
            if error.status not in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
                raise
        else:
            issue = self._gh.decode(answer, Listed).kept(answer.time)
            if issue.url == self._copy.issues[number].url or self._is_here(issue):
                self._copy.issues[number] = issue
                self._fresh.add(number)
                return
        del self._copy.issues[number]

    def _is_here(self, issue: Issue) -> bool:
        """Return whether an issue has a new address because the repository has, and not by a transfer."""
        listed = self._gh.read(list[Listed], f"{self._path}?state=all&per_page=1")
        return any(_repository_of(other.html_url) == _repository_of(issue.url) for other in listed)
