"""GitHub Issues, through the user's `gh` and its login. Listing is used, since search lags behind."""

import os
import re
import subprocess
from collections.abc import Sequence
from datetime import datetime
from typing import TypeVar

import msgspec
from msgspec import Struct

from learnings_assets.domain.changes.records import HostedRequest
from learnings_assets.domain.text.markdown import outside_code
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import one_line
from learnings_assets.domain.tickets.tracker import Existing, TrackerError, closed_status
from learnings_assets.domain.tickets.wording import signature

T = TypeVar("T")
PREFIX = "github:"
TIMEOUT_SECONDS = 300
_LOGGED_OUT = 4
_KEY = re.compile(r"<!-- learnings: (\S+) -->")
_QUIET = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1", "GH_PAGER": ""}


class _Label(Struct):
    name: str = ""


class _Issue(Struct):
    number: int
    title: str
    state: str
    html_url: str
    body: str | None = None
    state_reason: str | None = None
    closed_at: datetime | None = None
    labels: list[_Label] = []
    pull_request: object = None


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
        part if number % 2 else outside_code(part, r"(?<!\w)@(?=\w)", "@\u200b")
        for number, part in enumerate(re.split(r"(?m)\n(`{3,}markdown\n.*\n`{3,})\n", text))
    )


class GitHub:
    """The tracker at an address such as `github:owner/name`."""

    is_public = True

    def __init__(self, address: str) -> None:
        self.address = address
        *self._host, owner, name = address.removeprefix(PREFIX).split("/")
        self._repository = f"repos/{owner}/{name}/"
        self._closed_at: dict[str, datetime] = {}

    def _api(self, shape: type[T], path: str, method: str = "GET", **fields: object) -> list[T]:
        """Call `gh api` on a path under the repository, and decode each object that it prints."""
        options = ["--input", "-", "--jq", "."] if fields else ["--jq", ".[]"]
        options += ["--paginate"] * (not fields and "&page=" not in path)
        host = [f"--hostname={host}" for host in self._host]
        ambient = {name: value for name, value in os.environ.items() if not name.endswith("_FORCE")}
        try:
            done = subprocess.run(
                ["gh", "api", *host, "--method", method, *options, self._repository + path],
                input=msgspec.json.encode(fields),
                capture_output=True,
                env=ambient | _QUIET | {"GH_FORCE_TTY": ""},
                timeout=TIMEOUT_SECONDS,
            )
        except OSError:
            raise TrackerError("the gh program was not found; install it, or put it on PATH") from None
        except subprocess.TimeoutExpired:
            raise TrackerError(f"gh did not finish within {TIMEOUT_SECONDS} seconds") from None
        if done.returncode == _LOGGED_OUT:
            raise TrackerError("gh is not logged in; run `gh auth login`")
        if done.returncode:
            said = one_line(redact(done.stderr.decode(errors="replace")), 200).removeprefix("gh: ")
            raise TrackerError(f"{self.address} failed: {said}")
        try:
            return msgspec.json.Decoder(shape).decode_lines(done.stdout)
        except msgspec.DecodeError:
            raise TrackerError(f"{self.address} gave an answer that cannot be read") from None

    def _existing(self, issue: _Issue) -> Existing:
        key, name = _KEY.search(issue.body or ""), f"#{issue.number}"
        reason = {"not_planned": "wontfix"}.get(issue.state_reason or "", issue.state_reason or "")
        if issue.closed_at:
            self._closed_at[name] = issue.closed_at
        tags = [reason, *(label.name for label in issue.labels)]
        status = closed_status(tags) if issue.state == "closed" and issue.closed_at else "open"
        return Existing(
            name,
            redact(issue.title),
            status,
            self.address,
            issue.html_url,
            key[1] if key else "",
            tuple(tags[1:]),
        )

    def tickets(self) -> list[Existing]:
        issues = self._api(_Issue, "issues?state=all&direction=asc&per_page=100")
        return [self._existing(issue) for issue in issues if not issue.pull_request]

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
            for pull in self._api(_Pull, "pulls?state=all&sort=updated&direction=desc&per_page=100&page=1")
        ]

    def closed_at(self, ticket: Existing) -> datetime:
        return self._closed_at[ticket.id]

    def create(self, key: str, title: str, body: str, tags: Sequence[str], now: datetime) -> Existing:
        text = f"<!-- learnings: {key} -->\n{_without_mentions(body)}"
        try:
            made = self._api(_Issue, "issues", "POST", title=title, body=text, labels=tags)
        except TrackerError as error:
            if "HTTP 403" not in str(error):  # as without push access, for a label that does not exist yet
                raise
            made = self._api(_Issue, "issues", "POST", title=title, body=text)
        if not made:
            raise TrackerError(f"{self.address} gave no answer")
        return self._existing(made[0])

    def has_note(self, ticket: Existing, key: str) -> bool:
        comments = self._api(_Comment, f"issues/{ticket.id[1:]}/comments?per_page=100")
        return any(signature(key) in (comment.body or "") for comment in comments)

    def add_note(self, ticket: Existing, body: str, now: datetime) -> None:
        self._api(_Comment, f"issues/{ticket.id[1:]}/comments", "POST", body=_without_mentions(body))

    def reopen(self, ticket: Existing) -> None:
        self._api(_Issue, f"issues/{ticket.id[1:]}", "PATCH", state="open")
