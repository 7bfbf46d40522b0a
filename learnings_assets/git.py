"""Runs the git program so that it never waits for a person."""

import os
import subprocess
from pathlib import Path

from learnings_assets.domain.errors import LearningsError
from learnings_assets.domain.redaction import redact
from learnings_assets.domain.text import one_line

TIMEOUT_SECONDS = 120
# Set inside a git hook, these would point every command at the caller's repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


class GitError(LearningsError):
    pass


def git(folder: Path, *arguments: str, stdin: str = "") -> list[str]:
    """The lines that git prints."""
    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    environment |= {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "LC_ALL": "C"}
    try:
        done = subprocess.run(
            ["git", "-C", folder, *(argument.encode() for argument in arguments)],
            input=stdin.encode(),
            capture_output=True,
            env=environment,
            timeout=TIMEOUT_SECONDS,
            start_new_session=True,  # with no terminal, ssh cannot ask for a passphrase
        )
    except FileNotFoundError:
        raise LearningsError("The git program was not found. Install git and run again.") from None
    except subprocess.TimeoutExpired:
        raise GitError(f"git did not finish within {TIMEOUT_SECONDS} seconds") from None
    if done.returncode:
        raise GitError(one_line(redact((done.stderr or done.stdout).decode(errors="replace")), 300))
    return [line for line in done.stdout.decode(errors="replace").split("\n") if line]


def ask_git(folder: Path, *arguments: str) -> list[str]:
    """As `git`, but a failure is an empty answer."""
    try:
        return git(folder, *arguments)
    except GitError:
        return []
