"""Finds the commits that a session really made, and reports them as successes."""

import re
import shlex
from collections.abc import Iterator
from itertools import pairwise, takewhile

from msgspec import Struct

from learnings_assets.analysts.offline.prose import sentences, shorten, shorten_at_clause
from learnings_assets.analysts.offline.timeline import Run, Timeline, author_of
from learnings_assets.domain.sessions.events import CUT
from learnings_assets.domain.sessions.session import Evidence, Item
from learnings_assets.domain.sessions.shell import commands, heredoc
from learnings_assets.domain.text.strings import one_line

_COMMIT = re.compile(r"(?:\w+=\S* )*(?:(?!echo|man|grep)\w+ )?git (?:-[Cc] \S+ )*commit(?: |$)")
_MADE = re.compile(r"(?m)^\[[^\]\n]{1,200} [0-9a-f]{7,40}\] (.+)$")
_NOT_MADE = re.compile(r"(?i)nothing (?:added )?to commit|no changes added|\b(?:fatal|error|failed)\b")
_THROWAWAY = re.compile(r"mktemp|--dry-run|(?:cd|-C) \"?/(?:private/)?tmp\b")
_TRAILER = re.compile(r"(?i)[\w-]+-(?:by|id): |\W*Generated with|(?:closes|fixes|refs):? \S+$")
_SIZE = re.compile(r"\b(\d{1,9}) (?:insertion|deletion)")
# A subject made of these words alone says nothing about what changed.
_CHORE = re.compile(
    r"(?i)merge .*|add (?:nolint|noqa|eslint-disable).*|fixup!.*|(?:\w+: )?(?:fix )?(?:\w*fmt|typo) .*"
    r"|(?:\w+(?:\(\S*\))?!?: )?(?:\W|\d|\b(?:wip|tmp|temp|tests?|update|fix(?:es)?|run|apply|address|lint\w*"
    r"|\w*fmt|format\w*|typos?|errors?|issues?|warnings?|pr|code|review|feedback|comments?|and|additional"
    r"|remaining|more|minor|low|medium|high|severity|from|changes|cleanup)\b)*+"
)


class Commit(Struct, frozen=True):
    run: Run
    subject: str
    body: str
    evidence: tuple[Evidence, ...]

    @property
    def is_chore(self) -> bool:
        """Return whether the subject, such as "fix lint", says nothing about what changed."""
        return bool(_CHORE.fullmatch(self.subject))

    @property
    def is_follow_up(self) -> bool:
        return bool(re.search(r"(?i)\baddress .*\b(?:review|feedback|comments)\b", self.subject))

    @property
    def is_ancillary(self) -> bool:
        """Return whether it only supports other work: review feedback, docs, tests, style, CI or a chore."""
        return self.is_follow_up or bool(re.match(r"(?:docs|test|chore|style|ci)[(:]", self.subject))

    @property
    def size(self) -> int:
        """Return the number of lines changed, or 0 if git did not say."""
        return sum(map(int, _SIZE.findall(self.run.result.text)))


def _unquoted(word: str) -> str:
    if word.startswith("$'"):
        return word[2:-1].replace("\\n", "\n").replace("\\'", "'")
    try:
        return " ".join(shlex.split(word)).replace("\\`", "`")
    except ValueError:  # a digest cut the command short
        return word.strip("\"'")


def _message(words: list[str], line: str) -> str:
    given = [word for flag, word in pairwise(words) if re.fullmatch(r"-[a-z]*m|--message", flag)]
    if any("<<" in word for word in words):
        return heredoc(line[line.find("commit") :]).strip()
    return "\n\n".join(map(_unquoted, given)).strip()


def _commits_of(run: Run) -> Iterator[Commit]:
    line, output = run.call.text, run.result.text
    ran = commands(line)
    asked = [words for words in ran if _COMMIT.match(" ".join(words))]
    reports = list(_MADE.finditer(output))
    for words in asked:
        subject, _, body = _message(words, line).partition("\n")
        subject = one_line(subject)
        report = next((r for r in reports if subject[:20] in r[1] or len(asked) == 1), None)
        # Hooks print errors of their own, so the output only decides where the exit status is not git's.
        is_doubtful = (words is not ran[-1] or "|" in line) and _NOT_MADE.search(output)
        if not report and (
            run.result.is_error or is_doubtful or "background" in output[:40] or "$" in subject
        ):
            continue
        is_typed = bool(subject) and not (report and subject[:20] not in report[1])
        # The shell's escapes are not in the subject, so the call holds only the pieces between them.
        typed = subject if subject in one_line(line) else max(re.split(r"['\"`\\]", subject), key=len)
        evidence = [Evidence.of(run.call, typed)] if is_typed else []
        evidence += [Evidence.of(run.result, report[0])] if report else []
        if evidence and "--no-edit" not in words:
            yield Commit(
                run, subject if is_typed or not report else one_line(report[1]), body, tuple(evidence)
            )


def commits(timeline: Timeline) -> list[Commit]:
    """Return the commits of the day and after it, in order. An amended commit replaces the one before it."""
    made: list[Commit] = []
    for run in timeline.runs:
        line = run.call.text
        is_past = run.position < timeline.marked.start
        if is_past or "commit" not in line or _THROWAWAY.search(timeline.relative(line)):
            continue
        for commit in _commits_of(run):
            if "--amend" in line.partition("\n")[0] and run.position < timeline.end:
                del made[-1:]
            made.append(commit)
    return made


def _rationale(body: str) -> str:
    """Return the prose that opens a commit's body. Lists are left out: they say what changed, not why."""
    paragraph = body.partition(CUT)[0].strip().partition("\n\n")[0]
    lines = takewhile(lambda line: not re.match(r"\s*(?:[-*]|\d+\.) ", line), paragraph.splitlines())
    said = sentences(" ".join(line for line in lines if not _TRAILER.match(line)))
    return shorten(" ".join(s.text for s in said[:3] if not s.text.endswith(":")), 400)


def _description(commit: Commit) -> str:
    """Return a commit's subject, adding the body's list of changes if the subject says little.

    "Address review feedback" is such a subject. A chore with no list gives "".
    """
    if not commit.is_chore and not commit.is_follow_up:
        return commit.subject
    unwrapped = re.sub(r"\n +(?![-*] | )", " ", commit.body)
    changes = [s.text.rstrip(".") for s in sentences(unwrapped) if s.is_bullet and s.opens_line]
    if changes:
        return f"{commit.subject} ({shorten_at_clause('; '.join(changes), 220)})"
    return "" if commit.is_chore else commit.subject


def commit_successes(timeline: Timeline, made: list[Commit]) -> Iterator[Item]:
    """Yield a success for each new commit that says what it changed."""
    for commit in made:
        position = commit.run.position
        if (timeline.is_new(position) or position in timeline.marked) and (what := _description(commit)):
            why = _rationale(commit.body)
            yield Item(
                "success",
                f"Committed: {shorten(what, 340)}",
                commit.evidence,
                author_of(commit.run.call),
                confidence=0.9,
                details=(("Rationale", why),) if why else (),
            )
