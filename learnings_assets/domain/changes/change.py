"""A change as a period saw it, and the line that tells of it. Code states its state, never a model."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date

from msgspec import Struct

from learnings_assets.domain.changes.records import ChangeState
from learnings_assets.domain.changes.subjects import is_ancillary, is_chore
from learnings_assets.domain.text.strings import plural

_MERGE_STATUS = re.compile(
    r"(?i)(?:\bnot yet|\byet to)(?: been| be)? (?:merged|land(?:ed)?)\b|\bunmerged\b"
    r"|(?:\bnot|n't)(?: been)? (?:merged|landed)(?= yet|[.,;)]|$| (?:in)?to (?:main|master))"
    r"|\b(?:await\w*|pending|waiting for) (?:\w+ )?(?:merg|review)"
    r"|\b(?:PR|pull request|branch)(?:e?s)?\b(?: #?\d+)? (?:\w+ ){1,3}(?:merged|open)"
    r"(?=[.,;)]|$| (?:in)?to | and)"
)


class Work(Struct, frozen=True):
    """One session's part in a change."""

    session_id: str
    days: tuple[date, ...]
    commit_count: int
    file_count: int
    tool_call_count: float  # its session's, divided among that session's changes
    is_scripted: bool


class Change(Struct, frozen=True):
    change_id: str
    project: str
    title: str
    state: ChangeState
    work: tuple[Work, ...]
    branch: str | None = None
    pull_request: int | None = None
    landed_on: date | None = None
    closed_on: date | None = None

    @property
    def days(self) -> set[date]:
        """The days on which it was worked on, landed or was closed."""
        ended = filter(None, (self.landed_on, self.closed_on))
        return {*ended, *(day for work in self.work for day in work.days)}

    @property
    def weight(self) -> float:
        """How much work it was. Each measure counts by its logarithm, so that no bulk edit leads."""
        own = [work for work in self.work if not work.is_scripted] or self.work
        totals = [(work.commit_count, work.file_count, work.tool_call_count / 10) for work in own]
        size = sum(math.log1p(sum(measure)) for measure in zip(*totals, strict=True))
        return size * (0.5 if is_chore(self.title) else 0.7 if is_ancillary(self.title) else 1)

    @property
    def is_traceless(self) -> bool:
        """Whether it is only edits on a branch, of which the repository shows nothing."""
        has_commits = any(work.commit_count for work in self.work)
        return self.state == "unknown" and not self.pull_request and not has_commits

    def state_on(self, day: date) -> str:
        """Return how it stood at the end of a day: merged, open, closed, reverted or unknown."""
        if self.closed_on and self.closed_on <= day:
            return "reverted" if self.landed_on else "closed"
        if self.landed_on and self.landed_on <= day:
            return "merged"
        return "open" if self.landed_on or self.closed_on else self.state

    def line(self, day: date) -> str:
        """Return its title, with where it is and how it stood at the end of a day."""
        state = self.state_on(day)
        said = {"closed": "closed unmerged", "reverted": "merged, then reverted", "unknown": "state unknown"}
        facts = [self._place(), said.get(state, state)]
        if state == "open" and (ended_on := self.landed_on or self.closed_on):
            facts[-1] = f"open then; {'merged' if self.landed_on else 'closed'} on {ended_on}"
        scripted = sum(work.is_scripted and work.days[0] <= day for work in self.work)
        facts += [plural(scripted, "scripted session")] if scripted else []
        title = self.title.removesuffix(f" (#{self.pull_request})")
        return f"{title} ({', '.join(filter(None, facts))})"

    def _place(self) -> str:
        if self.pull_request:
            return f"#{self.pull_request}"
        count = sum(work.commit_count for work in self.work)
        branch = self.branch if self.branch and not self.title.endswith(self.branch) else ""
        return " on ".join(filter(None, [plural(count, "commit") if count else "", branch]))


class Version(Struct, frozen=True):
    project: str
    tag: str
    day: date


def by_weight(changes: Iterable[Change]) -> list[Change]:
    """Return the weightiest first, and those whose state is unknown after all others."""
    return sorted(changes, key=lambda change: (change.state == "unknown", -change.weight, change.change_id))


def release_lines(versions: Sequence[Version]) -> list[tuple[str, str]]:
    """Return one line for each project that released something, with that project."""
    lines = []
    for project in dict.fromkeys(version.project for version in versions):
        *earlier, last = [version for version in versions if version.project == project]
        tags = [version.tag for version in earlier]
        before = f"{', '.join(tags)}" if len(tags) < 4 else f"{plural(len(tags), 'other')} from {tags[0]} on"
        lines.append((project, f"Released {last.tag} on {last.day}" + (f", after {before}" if tags else "")))
    return lines


def tally(changes: Sequence[Change], day: date) -> str:
    """Return a sentence that counts changes by their state at the end of a day."""
    states = Counter(change.state_on(day) for change in changes)
    counts = [
        f"{states[state]} {state}" for state in ("merged", "open", "closed", "reverted") if states[state]
    ]
    counts += [f"{states['unknown']} of unknown state"] * bool(states["unknown"])
    return f"{plural(len(changes), 'change')}: {', '.join(counts)}."


def without_merge_status(text: str) -> str:
    """Return a model's text without the clauses that say whether something is merged."""
    kept = []
    for sentence in re.split(r"(?<=\.) (?=[A-Z`*])", text):
        first, *rest = re.split(r"(?=; |, (?:but|and|though|which|now|not) | but | \()", sentence)
        clauses = [clause for clause in rest if not _MERGE_STATUS.search(clause)]
        if len(clauses) == len(rest) and not _MERGE_STATUS.search(first):
            kept.append(sentence)
        elif not _MERGE_STATUS.search(first):
            kept.append("".join([first, *clauses]).rstrip(".,") + "." * sentence.endswith("."))
        elif lead := re.match(r"\*\*[^*]+\*\*:?", first):
            kept.append(lead[0])
    return " ".join(kept)
