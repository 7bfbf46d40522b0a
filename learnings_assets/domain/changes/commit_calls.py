"""Finds the commits that a shell command made, from its words and its output."""

import re
import shlex
from collections.abc import Iterator
from itertools import pairwise

from msgspec import Struct

from learnings_assets.domain.sessions.events import COMMIT_REPORT, Event
from learnings_assets.domain.sessions.shell import commands, heredoc
from learnings_assets.domain.text.strings import one_line

_COMMIT = re.compile(
    r"(?:\w+=\S* )*(?:(?!echo|man|grep)\w+ )*(?:\S*/)?git (?:-[Cc] \S+ |--\S+ )*commit(?: |$)"
)
_NEXT_COMMIT = re.compile(r"git (?:-[Cc] \S+ |--\S+ )*commit\b")
_REPLAYS = re.compile(r"git (?:revert|cherry-pick)\b")
_WRAPPED = re.compile(r"(?s)\S*sh -l?c (['\"].*)")
_NOT_MADE = re.compile(r"(?i)nothing (?:added )?to commit|no changes added|\b(?:fatal|error|failed)\b")
_THROWAWAY = re.compile(r"mktemp|--dry-run|(?:cd|-C) \"?/(?:private/)?tmp\b")


class CommitCall(Struct, frozen=True):
    """One `git commit` of a command line."""

    subject: str
    body: str
    is_typed: bool  # the subject is in the command, and not only in git's report
    report: str  # the line in which git confirms it, if that was kept
    branch: str
    hash: str
    is_sure: bool  # it succeeded, as far as the transcript shows
    is_amending: bool
    is_reworded: bool  # False for `--no-edit`


def is_throwaway(line: str) -> bool:
    """Return whether a command line commits only for a trial."""
    return bool(_THROWAWAY.search(line))


def unquoted(word: str) -> str:
    if word.startswith("$'"):
        return word[2:-1].replace("\\n", "\n").replace("\\'", "'")
    try:
        return " ".join(shlex.split(word)).replace("\\`", "`")
    except ValueError:  # a digest cut the command short
        return word.strip("\"'")


def _message(words: list[str], line: str) -> str:
    given = [word for flag, word in pairwise(words) if re.fullmatch(r"-[a-z]*m|--message", flag)]
    if any("<<" in word for word in words):
        return heredoc(line).strip()
    return "\n\n".join(map(unquoted, given)).strip()


def commit_calls(call: Event, result: Event | None) -> Iterator[CommitCall]:
    """Yield each commit that a shell call asked for, also if it may have failed."""
    line, output = call.text, result.text if result else ""
    line = unquoted(wrapped[1]) if (wrapped := _WRAPPED.fullmatch(line)) else line
    ran = commands(line) if "commit" in line else []
    asked = [words for words in ran if _COMMIT.match(" ".join(words))]
    reports, start = list(COMMIT_REPORT.finditer(output)), 0
    asked = asked or [["--no-edit"] for _ in reports if _REPLAYS.search(line)]
    for words in asked:
        start = next((found.end() for found in _NEXT_COMMIT.finditer(line, start)), start)
        subject, _, body = _message(words, line[start:]).partition("\n")
        subject = one_line(subject)
        report = next((r for r in reports if subject[:20] in r[3] or len(asked) == 1), None)
        reports = [other for other in reports if other is not report]
        # Hooks print errors of their own, so the output only decides where the exit status is not git's.
        is_doubtful = ([words] != ran[-1:] or "|" in line) and _NOT_MADE.search(output)
        has_failed = (
            not result or result.is_error or is_doubtful or "background" in output[:40] or "$" in subject
        )
        is_typed = bool(subject) and not (report and subject[:20] not in report[3])
        yield CommitCall(
            subject if is_typed or not report else one_line(report[3]),
            body,
            is_typed,
            report[0] if report else "",
            report[1].removesuffix(" (root-commit)").replace("detached HEAD", "") if report else "",
            report[2] if report else "",
            bool(report) or not has_failed,
            "--amend" in words,
            "--no-edit" not in words,
        )
