"""Runs the git program so that it never waits for a person."""

import os
import re
import signal
import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path

from learnings_assets.domain.errors import LearningsError, StopError
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import one_line

TIMEOUT_SECONDS = 120
OLDEST_VERSION = (2, 31)  # for `rev-parse --path-format`
# Set inside a git hook, these would point every command at the caller's repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
_PLAIN_OUTPUT = ("-c", "log.showSignature=false", "-c", "color.ui=false")


class GitError(LearningsError):
    pass


class RemoteError(GitError):
    """A push has failed."""


def git_version() -> tuple[int, ...]:
    """Return git's major and minor version. Raise `StopError` if it is too old."""
    version = _version_on(os.environ.get("PATH"))
    if version < OLDEST_VERSION:
        found, needed = (".".join(map(str, numbers)) for numbers in (version, OLDEST_VERSION))
        raise StopError(f"git {needed} or later is needed, and this is {found}. Upgrade git and run again.")
    return version


@cache
def _version_on(search_path: str | None) -> tuple[int, ...]:
    found = re.search(rb"(\d+)\.(\d+)", _run(["git", "--version"], dict(os.environ), "", 0))
    return tuple(map(int, found.groups())) if found else OLDEST_VERSION


def git(folder: Path, *arguments: str, stdin: str = "", worst_status: int = 0) -> list[str]:
    """Run git in `folder` and return the non-empty lines that it prints. Raise `GitError` if it fails."""
    return lines_of(git_output(folder, *arguments, stdin=stdin, worst_status=worst_status))


def lines_of(printed: bytes) -> list[str]:
    return [line for line in printed.decode(errors="replace").split("\n") if line]


def git_output(
    folder: Path, *arguments: str, stdin: str = "", worst_status: int = 0, is_isolated: bool = False
) -> bytes:
    """Run git and return what it prints. If `is_isolated`, it sees none of the user's settings."""
    git_version()
    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    if is_isolated:
        environment = {
            name: value
            for name, value in environment.items()
            if not name.startswith("GIT_") or name == "GIT_EXEC_PATH"
        }
        environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
        environment |= {"GIT_DEFAULT_HASH": "sha1", "GIT_DEFAULT_REF_FORMAT": "files"}
    environment |= {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "LC_ALL": "C"}
    environment |= {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GIT_EDITOR": "true"}
    encoded = (argument.encode() for argument in (*_PLAIN_OUTPUT, *arguments))
    return _run(["git", "-C", folder, *encoded], environment, stdin, worst_status)


def _run(
    command: list[str | bytes | Path], environment: dict[str, str], stdin: str, worst_status: int
) -> bytes:
    pipe = subprocess.PIPE
    try:  # in a session with no terminal, where ssh cannot ask for a passphrase
        child = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, start_new_session=True
        )
    except FileNotFoundError:
        raise LearningsError("The git program was not found. Install git and run again.") from None
    with child:
        try:
            printed, complaint = child.communicate(stdin.encode(), TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)  # with its ssh or credential helper
            raise GitError(f"git did not finish within {TIMEOUT_SECONDS} seconds") from None
        except KeyboardInterrupt:  # the terminal's signal does not reach another session
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGTERM)
            child.wait()
            raise
    if not 0 <= child.returncode <= worst_status:
        ended_by = signal.strsignal(-child.returncode) if child.returncode < 0 else None
        raise GitError(ended_by or one_line(redact((complaint or printed).decode(errors="replace")), 300))
    return printed


def ask_git(folder: Path, *arguments: str) -> list[str]:
    """Run git like `git`, but return no lines if it fails."""
    try:
        return git(folder, *arguments)
    except GitError:
        return []
