"""GitHub Issues, through the user's `gh` and its login. Listing is used, since search lags behind."""

import re
from collections.abc import Sequence
from datetime import datetime
from http import HTTPStatus
from pathlib import Path

from msgspec import Struct

from learnings_assets.domain.changes.records import HostedRequest
from learnings_assets.domain.text.markdown import outside_code
from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.domain.tickets.tracker import Existing, TrackerError, closed_status
from learnings_assets.domain.tickets.wording import signature
from learnings_assets.trackers.gh import Gh, RefusedError
from learnings_assets.trackers.github_issues import Issue, Issues

PREFIX = "github:"


class _Comment(Struct):
    body: str | None = None


class _Head(Struct):
    ref: str = ""


class _Pull(Struct):
    number: int
    title: str
    head: _Head
    created_at: datetime
    closed_at: datetime | None = None
    merged_at: datetime | None = None
    merge_commit_sha: str | None = None


def _without_mentions(text: str) -> str:
    """Break up `@name` outside code, so that a decorator or a scoped package notifies nobody."""
    return "\n".join(
        part if number % 3 else outside_code(part, r"(?<!\w)@(?=\w)", "@\u200b")
        for number, part in enumerate(re.split(r"(?s)\n((`{3,})(?:markdown|diff)\n.*?\n\2)(?:\n|\Z)", text))
        if number % 3 != 2  # the fence's own backticks
    )


class GitHub:
    """The tracker at an address such as `github:owner/name`. Its list of issues is kept in `cache`."""

    is_public = True

    def __init__(self, address: str, cache: Path | None = None) -> None:
        self.address = address
        *host, owner, name = address.removeprefix(PREFIX).split("/")
        self._gh, self._repository = Gh(address, "".join(host)), f"repos/{owner}/{name}"
        self._path = f"{self._repository}/issues"
        self._issues = Issues(self._gh, self._path, cache and cache / f".github-{fingerprint(address)}.json")
        self._closed_at: dict[str, datetime] = {}

    def pull_requests(self) -> list[HostedRequest]:
        """Return the hundred pull requests that were last updated."""
        return [
            HostedRequest(
                pull.number,
                pull.title,
                pull.head.ref,
                int(pull.created_at.timestamp()),
                "merged" if pull.merged_at else "closed" if pull.closed_at else "open",
                int(ended.timestamp()) if (ended := pull.merged_at or pull.closed_at) else None,
                (pull.merged_at and pull.merge_commit_sha) or "",
            )
            for pull in self._gh.read(
                list[_Pull], f"{self._repository}/pulls?state=all&sort=updated&direction=desc&per_page=100"
            )
        ]

    def _existing(self, issue: Issue) -> Existing:
        name, reason = f"#{issue.number}", {"not_planned": "wontfix"}.get(issue.reason, issue.reason)
        if issue.closed_at:
            self._closed_at[name] = issue.closed_at
        status = closed_status([reason, *issue.labels]) if issue.closed_at else "open"
        return Existing(name, issue.title, status, self.address, issue.url, issue.key, issue.labels)

    def tickets(self) -> list[Existing]:
        return list(map(self._existing, self._issues.read()))

    def closed_at(self, ticket: Existing) -> datetime:
        return self._closed_at[ticket.id]

    def create(self, key: str, title: str, body: str, tags: Sequence[str], now: datetime) -> Existing:
        text = f"<!-- learnings: {key} -->\n{_without_mentions(body)}"
        try:
            made = self._issues.create(title=title, body=text, labels=tags)
        except RefusedError as error:
            if error.status != HTTPStatus.FORBIDDEN:  # as without push access, for a label that is new
                raise
            made = self._issues.create(title=title, body=text)
        return self._existing(made)

    def has_note(self, ticket: Existing, key: str) -> bool:
        if not self._issues.watch(int(ticket.id[1:])):
            raise TrackerError(f"{ticket.id} has left {self.address}; the next run goes on without it")
        page = f"{self._path}/{ticket.id[1:]}/comments?per_page=100"
        while page:
            answer = self._gh.request(page)
            if any(signature(key) in (note.body or "") for note in self._gh.decode(answer, list[_Comment])):
                return True
            page = answer.next_page
        return False

    def add_note(self, ticket: Existing, body: str, now: datetime) -> None:
        self._gh.read(
            _Comment, f"{self._path}/{ticket.id[1:]}/comments", "POST", body=_without_mentions(body)
        )

    def reopen(self, ticket: Existing) -> None:
        self._gh.request(f"{self._path}/{ticket.id[1:]}", "PATCH", state="open")
