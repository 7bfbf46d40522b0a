"""Runs git in the archive, in the same way whatever the user's git settings are."""

import os
from pathlib import Path

from learnings_assets.git import GitError, git_output, git_version, lines_of

_FSYNC_VERSION = (2, 36)
# Only these see the user's settings, for credentials, proxies and addresses.
_REMOTE_COMMANDS = ("clone", "fetch", "ls-remote", "push")
# Neither those nor the archive's own may make an unattended git wait, fail or leave files out.
_UNATTENDED = (
    "commit.gpgsign=false",
    "push.gpgSign=false",
    "push.followTags=false",
    "push.pushOption=",
    "push.recurseSubmodules=no",
    "fetch.writeCommitGraph=false",
    "status.showUntrackedFiles=normal",
    "core.hooksPath=/dev/null",
    "core.excludesFile=/dev/null",
    "core.attributesFile=/dev/null",
    "core.autocrlf=false",
    "core.logAllRefUpdates=true",  # a damaged branch is restored from its log
    "rerere.enabled=false",
    "merge.renames=false",
    "merge.default=binary",  # we merge, so that a kill leaves no conflict markers
    "core.fsmonitor=false",
    "core.fsync=committed,reference",
    "core.fsyncMethod=batch",  # one wait for the disk, however many objects there are
    "gc.autoDetach=false",
    "maintenance.autoDetach=false",
    "user.name=learnings",
    "user.email=learnings@localhost",
)


class ArchiveGit:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __call__(self, *arguments: str, stdin: str = "") -> list[str]:
        """Runs a command, and returns the non-empty lines that it prints."""
        return lines_of(self.output(*arguments, stdin=stdin))

    def output(self, *arguments: str, stdin: str = "") -> bytes:
        # Named outright, so that git never falls back on a repository that the home lies in.
        place = () if arguments[0] in ("init", "clone") else ("--git-dir=.git", "--work-tree=.")
        settings = [part for setting in _UNATTENDED for part in ("-c", setting)]
        is_isolated = arguments[0] not in _REMOTE_COMMANDS
        printed = git_output(self.folder, *place, *settings, *arguments, stdin=stdin, is_isolated=is_isolated)
        if arguments[0] in ("commit", "rebase") and git_version() < _FSYNC_VERSION:
            os.sync()
        return printed

    def ask(self, *arguments: str) -> str | None:
        """The first line that a command prints, or None if it fails."""
        try:
            return next(iter(self(*arguments)), None)
        except GitError:
            return None

    def succeeds(self, *arguments: str) -> bool:
        try:
            self.output(*arguments)
        except GitError:
            return False
        return True

    def blobs(self, names: list[str]) -> list[bytes | None]:
        """The content of each object, or None if it is missing."""
        printed = self.output("cat-file", "--batch", stdin="\n".join([*names, ""])) if names else b""
        found: list[bytes | None] = []
        start = 0
        for _ in names:
            header = printed[start : (start := printed.index(b"\n", start) + 1)]
            if header.endswith(b" missing\n"):
                found.append(None)
            else:
                found.append(printed[start : (start := start + int(header.split()[2]) + 1) - 1])
        return found
