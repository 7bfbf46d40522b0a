"""Makes requests of GitHub's REST API through the user's `gh`, following moves and obeying rate limits."""

import os
import re
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from email.parser import BytesHeaderParser
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import TypeVar

import msgspec

from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import one_line
from learnings_assets.domain.tickets.tracker import TrackerError

T = TypeVar("T")
TIMEOUT_SECONDS = 120
PATIENCE_SECONDS = 180  # for all the waits of one client
_TRIES = 5
_USUAL_WAIT_SECONDS = 60  # what GitHub asks for when a limit names no time
_LOGGED_OUT = 4
_QUIET = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1", "GH_PAGER": ""}
_PRINTED = re.compile(rb"HTTP/\S+ (\d{3})[^\n]*\n(.*?\n)\r?\n(.*)", re.DOTALL)


class RefusedError(TrackerError):
    """GitHub answered with an error that is no rate limit."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Message
    body: bytes
    complaint: str

    @property
    def time(self) -> float:
        """When it was given, by GitHub's clock, since ours may be wrong."""
        with suppress(ValueError):
            return parsedate_to_datetime(self.headers["date"]).timestamp()
        return time.time()

    @property
    def next_page(self) -> str:
        link = re.search(r'<([^<>]+)>; *rel="next"', self.headers.get("link", ""))
        return _path_of(link[1]) if link else ""

    @property
    def wait_seconds(self) -> float | None:
        """How long a rate limit holds, or None if this is no rate limit."""
        if self.status not in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS):
            return None
        after = self.headers.get("retry-after", "")
        with suppress(ValueError):
            if after:
                return int(after) if after.isdigit() else parsedate_to_datetime(after).timestamp() - self.time
            if self.headers["x-ratelimit-remaining"] == "0":
                return int(self.headers.get("x-ratelimit-reset", "")) - self.time + 1
        is_limit = after or self.status == HTTPStatus.TOO_MANY_REQUESTS or b"rate limit" in self.body
        return _USUAL_WAIT_SECONDS if is_limit else None


def _path_of(url: str) -> str:
    """Return an address without its host, so that the login is never sent to another one."""
    found = re.search(r"/(repos(?:itories)?/.*)", url)
    if not found:
        raise TrackerError("GitHub pointed to something that is no repository")
    return found[1]


class Gh:
    """A client for the host of the tracker at `address`. With no `host`, it is the one that gh chooses."""

    def __init__(self, address: str, host: str) -> None:
        self.address, self.host = address, host
        self._patience: float = PATIENCE_SECONDS
        self._is_limited = False

    def request(self, path: str, method: str = "GET", **fields: object) -> Answer:
        """Return a successful answer. Only what GitHub says that it has not done is sent again."""
        for tries_left in reversed(range(_TRIES)):
            if self._is_limited:
                break
            answer = self._run(path, method, fields)
            if answer.status < HTTPStatus.MULTIPLE_CHOICES:
                return answer
            if answer.status < HTTPStatus.BAD_REQUEST and answer.headers["location"] and tries_left:
                path = _path_of(answer.headers["location"])  # gh follows a move only for a GET
            elif (wait := answer.wait_seconds) is None:
                raise RefusedError(f"{self.address} failed: {answer.complaint}", answer.status)
            elif wait > self._patience or not tries_left:
                self._is_limited = True
            else:
                self._patience -= max(wait, 1)
                time.sleep(max(wait, 1))
        raise TrackerError(f"{self.address} is over GitHub's rate limit; a later run goes on")

    def decode(self, answer: Answer, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(answer.body, type=shape)
        except ValueError:
            raise TrackerError(f"{self.address} gave an answer that cannot be read") from None

    def read(self, shape: type[T], path: str, method: str = "GET", **fields: object) -> T:
        return self.decode(self.request(path, method, **fields), shape)

    def _run(self, path: str, method: str, fields: dict[str, object]) -> Answer:
        options = [f"--hostname={self.host}"] * bool(self.host) + ["--input", "-"] * bool(fields)
        ambient = {name: value for name, value in os.environ.items() if not name.endswith("_FORCE")}
        try:
            done = subprocess.run(
                ["gh", "api", "--include", "--method", method, *options, path],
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
        said = one_line(redact(done.stderr.decode(errors="replace")), 200).removeprefix("gh: ")
        if not (printed := _PRINTED.match(done.stdout)):
            raise TrackerError(f"{self.address} failed: {said or 'gh gave no answer'}")
        return Answer(int(printed[1]), BytesHeaderParser().parsebytes(printed[2]), printed[3], said)
