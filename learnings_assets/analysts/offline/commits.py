"""Successes: the commits that git really made."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from msgspec import Struct

from learnings_assets.analysts.offline.prose import CUT, sentences, shorten
from learnings_assets.analysts.offline.shell import commands, heredoc
from learnings_assets.analysts.offline.timeline import Run, Timeline, author_of
from learnings_assets.domain.sessions import Evidence, Item
from learnings_assets.domain.text import one_line

_COMMIT = re.compile(r"(?:\w+=\S* )*git (?:-[Cc] \S+ )*commit(?: |$)")
_MADE = re.compile(r"(?m)^\[[^\]\n]{1,200} [0-9a-f]{7,40}\] (.+)$")
_NOT_MADE = re.compile(
    r"(?i)nothing (?:added )?to commit|no changes added|\b(?:fatal|error|failed)\b|background"
)
_THROWAWAY = re.compile(r"mktemp|--dry-run|(?:cd|-C) \"?/(?:private/)?tmp\b")
_TRAILER = re.compile(r"(?i)[\w-]+-(?:by|id): |\W*Generated with|(?:closes|fixes|refs):? \S+$")
_CHORE = re.compile(
    r"(?i)(?:\w+: )?(?:wip|tmp|temp|test|update|merge .*|fixup!.*"
    r"|(?:(?:fix|run|apply|address) )?(?:lint\w*|\w*fmt|format\w*|typos?)(?: (?:errors?|issues?|warnings?|fix\w*))?)"
)


class Commit(Struct, frozen=True):
    run: Run
    subject: str
    body: str
    evidence: tuple[Evidence, ...]


def _message(words: list[str], line: str) -> str:
    given = [word for flag, word in pairwise(words) if re.fullmatch(r"-[a-z]*m|--message", flag)]
    if any("<<" in word for word in words):
        return heredoc(line[line.find("commit") :]).strip()
    return "\n\n".join(word[1:-1] if word[0] in "\"'" else word for word in given).strip()


def _commits_of(run: Run) -> Iterator[Commit]:
    line, output = run.call.text, run.result.text
    asked = [words for words in commands(line) if _COMMIT.match(" ".join(words))]
    reports = list(_MADE.finditer(output))
    for words in asked:
        subject, _, body = _message(words, line).partition("\n")
        subject = one_line(subject)
        report = next((r for r in reports if subject[:20] in r[1] or len(asked) == 1), None)
        if not report and (run.result.is_error or _NOT_MADE.search(output) or "$" in subject):
            continue
        is_typed = bool(subject) and not (report and subject[:20] not in report[1])
        evidence = [Evidence.of(run.call, subject)] if is_typed else []
        evidence += [Evidence.of(run.result, report[0])] if report else []
        if evidence and "--no-edit" not in words:
            yield Commit(
                run, subject if is_typed or not report else one_line(report[1]), body, tuple(evidence)
            )


def commits(timeline: Timeline) -> list[Commit]:
    """Those of the day, in order. An amended commit replaces the one before it."""
    made: list[Commit] = []
    for run in timeline.runs:
        line = run.call.text
        if (
            run.position < timeline.today
            or "commit" not in line
            or _THROWAWAY.search(timeline.relative(line))
        ):
            continue
        for commit in _commits_of(run):
            if "--amend" in line.partition("\n")[0]:
                del made[-1:]
            made.append(commit)
    return [commit for commit in made if not _CHORE.fullmatch(commit.subject)]


def _why(body: str) -> str:
    """The first paragraph that is prose. A list says what changed, not why."""
    for paragraph in body.partition(CUT)[0].strip().split("\n\n")[:1]:
        lines = takewhile(lambda line: not re.match(r"\s*[-*] ", line), paragraph.splitlines())
        said = sentences(" ".join(line for line in lines if not _TRAILER.match(line)))
        return shorten(" ".join(s.text for s in said[:3] if not s.text.endswith(":")), 400)
    return ""


def successes(timeline: Timeline, made: list[Commit]) -> Iterator[Item]:
    for commit in made:
        if commit.run.position >= timeline.new:
            why = _why(commit.body)
            yield Item(
                "success",
                f"Committed: {shorten(commit.subject, 200)}",
                commit.evidence,
                author_of(commit.run.call),
                confidence=0.9,
                details=(("Rationale", why),) if why else (),
            )
