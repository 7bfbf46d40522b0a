"""Runs the git program so that it never waits for a person."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from learnings_assets.domain.errors import LearningsError
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import one_line

TIMEOUT_SECONDS = 120
# Set inside a git hook, these would point every command at the caller's repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


class GitError(LearningsError):
    pass


class RemoteError(GitError):
    """A push has failed."""


def git(folder: Path, *arguments: str, stdin: str = "", worst_status: int = 0) -> list[str]:
    """Run git in `folder` and return the non-empty lines that it prints. Raise `GitError` if it fails."""
    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    environment |= {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "LC_ALL": "C"}
    environment |= {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GIT_EDITOR": "true"}
    command: list[str | bytes | Path] = ["git", "-C", folder, *(argument.encode() for argument in arguments)]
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
    return [line for line in printed.decode(errors="replace").split("\n") if line]


def ask_git(folder: Path, *arguments: str) -> list[str]:
    """Run git like `git`, but return no lines if it fails."""
    try:
        return git(folder, *arguments)
    except GitError:
        return []
