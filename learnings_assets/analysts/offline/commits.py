"""Finds the commits that a session really made, and reports them as successes."""

import re
from collections.abc import Iterator
from itertools import takewhile

from msgspec import Struct

from learnings_assets.analysts.offline.prose import sentences, shorten, shorten_at_clause
from learnings_assets.analysts.offline.timeline import Run, Timeline, author_of
from learnings_assets.domain.changes.commit_calls import CommitCall, commit_calls, is_throwaway
from learnings_assets.domain.changes.subjects import is_chore, is_follow_up
from learnings_assets.domain.sessions.events import CUT
from learnings_assets.domain.sessions.session import Evidence, Item
from learnings_assets.domain.text.strings import one_line

_TRAILER = re.compile(r"(?i)[\w-]+-(?:by|id): |\W*Generated with|(?:closes|fixes|refs):? \S+$")
_SIZE = re.compile(r"\b(\d{1,9}) (?:insertion|deletion)")


class Commit(Struct, frozen=True):
    run: Run
    subject: str
    body: str
    evidence: tuple[Evidence, ...]

    @property
    def size(self) -> int:
        """Return the number of lines changed, or 0 if git did not say."""
        return sum(map(int, _SIZE.findall(self.run.result.text)))


def _commit(run: Run, asked: CommitCall) -> Commit:
    # The shell's escapes are not in the subject, so the call holds only the pieces between them.
    subject = asked.subject
    typed = subject if subject in one_line(run.call.text) else max(re.split(r"['\"`\\]", subject), key=len)
    evidence = [Evidence.of(run.call, typed)] if asked.is_typed else []
    evidence += [Evidence.of(run.result, asked.report)] if asked.report else []
    return Commit(run, subject, asked.body, tuple(evidence))


def commits(timeline: Timeline) -> list[Commit]:
    """Return the commits of the day and after it, in order. An amended commit replaces the one before it."""
    made: list[Commit] = []
    for run in timeline.runs:
        line = run.call.text
        is_past = run.position < timeline.marked.start
        if is_past or "commit" not in line or is_throwaway(timeline.relative(line)):
            continue
        for asked in commit_calls(run.call, run.result):
            if asked.is_sure and asked.subject and asked.is_reworded:
                if asked.is_amending and run.position < timeline.end:
                    del made[-1:]
                made.append(_commit(run, asked))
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
    if not is_chore(commit.subject) and not is_follow_up(commit.subject):
        return commit.subject
    unwrapped = re.sub(r"\n +(?![-*] | )", " ", commit.body)
    changes = [s.text.rstrip(".") for s in sentences(unwrapped) if s.is_bullet and s.opens_line]
    if changes:
        return f"{commit.subject} ({shorten_at_clause('; '.join(changes), 220)})"
    return "" if is_chore(commit.subject) else commit.subject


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
