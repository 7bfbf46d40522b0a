"""Compares a loose end with the commits that landed after it, by their words and files."""

import math
import re
from collections import defaultdict
from collections.abc import Collection
from datetime import date
from typing import NamedTuple

from msgspec import Struct

from learnings_assets.domain.changes.attribution import Look
from learnings_assets.domain.changes.history import Commit
from learnings_assets.domain.changes.landing import DAY_SECONDS
from learnings_assets.domain.changes.records import LaterCommit
from learnings_assets.domain.ledger import Settlement
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import one_line

WATCHED_DAYS = 90  # after a loose end, for which commits are compared with it
_SHOWN, _PATHS = 6, 6
_WORD = re.compile(r"#\d+|v?\d+(?:\.\d+)*|[A-Z]?[a-z]{2,}\d*|[A-Z]{2,}\d*|[^\W\da-zA-Z_]{2,}")
_FILE = re.compile(r"[\w./-]*\w\.[a-zA-Z]{1,5}\b")
_OWN_ISSUE = re.compile(r"\((?:issue )?#?(\d{1,7})\)")
_KIND = re.compile(r"^(\w+)(?:\([^)]*\))?!?: ")
_PLAIN = frozenset(
    "an and are as at be been but by can could did do does for from had has have if in into is it its no "
    "not of on or our should so still than that the their then there these this those to too up was we "
    "were when which will with would yet you all any also add added adds make need needs fix fixes fixed "
    "feat chore update implement create write use support missing new now only left later file files repo "
    "repository project src lib md py ts js rs go txt follow ups todo refactor".split()
)
_REMOVES = re.compile(r"(?i)^(?:remov|drop|delet|disabl|revert)")
_PARTIAL = re.compile(
    r"(?i)\b(?:wip|todo|part(?:ial\w*)?|start|begin|prepare|stub|skip|plan|note|revert|not|until|failing)\b"
)
_ASIDES = {"docs": r"(?i)\bdoc|readme|changelog|guide|\.md\b", "test": r"(?i)test|cover"}


class LooseEnd(Struct, frozen=True):
    """An open item, with what is needed to look for its end."""

    item_id: str
    session_id: str
    project: str
    day: date
    began_at: int  # when its session first worked that day
    at: int  # and when last
    kind: str
    text: str
    details: tuple[tuple[str, str], ...]
    is_in_hand: bool  # inferred from the session's own to-do list or failing commands


def terms(text: str) -> set[str]:
    """Return the starts of a text's telling words, with names in code taken apart."""
    found = (word.casefold() for word in _WORD.findall(text))
    return {
        re.sub(r"(?:ing|ed|e?s|e)$", "", w)[:5] if w.isalpha() else w.lstrip("v")
        for w in found
        if w not in _PLAIN
    }


class _Match(NamedTuple):
    share: float  # of the loose end's words, weighted by their rarity, that the commit has
    commit: Commit
    files: list[str]  # that the loose end names and the commit touches


class LaterCommits:
    """An index of the words of a history's commits."""

    def __init__(self, look: Look) -> None:
        self._look, self._tags = look, dict(look.history.releases)
        self._commits = [
            c for c in look.history.landed if c.paths or c in self._tags or _is_merged_request(c)
        ]
        self._having: dict[str, list[Commit]] = defaultdict(list)
        for commit in self._commits:
            for term in terms(" ".join([self._subject(commit), _prose(commit), *commit.paths[:50]])):
                self._having[term].append(commit)

    def compare(
        self, end: LooseEnd, own: Collection[str]
    ) -> tuple[tuple[LaterCommit, ...], Settlement | None]:
        """Return the later commits that are most like a loose end, and what they plainly show, if anything.

        `own` are the hashes that its session's work landed as. They were mostly written before it was said.
        """
        wanted = terms(end.text)
        weights = {
            term: math.log(2 + len(self._commits) / (1 + len(self._having.get(term, ())))) for term in wanted
        }
        scores: dict[Commit, float] = defaultdict(float)
        for term, weight in weights.items():
            for commit in self._having.get(term, ()):
                scores[commit] += weight / sum(weights.values())
        names = {
            name.removeprefix("./")
            for name in _FILE.findall(" ".join([end.text, *dict(end.details).values()]))
        }
        # A fault that is reported after a fix is not ended by it. Work may be done meanwhile, by anybody.
        first = end.began_at if end.kind == "incomplete" else end.at - 60
        last = end.at + WATCHED_DAYS * DAY_SECONDS
        matches = [
            _Match(
                scores[commit],
                commit,
                [p for p in commit.paths if any(f"/{p}".endswith(f"/{n}") for n in names)],
            )
            for commit in self._commits
            if (end.at - 60 <= commit.authored_at if commit.hash in own else first <= commit.landed_at)
            and commit.landed_at <= last
        ]
        best = sorted(matches, key=lambda match: -(match.share + 0.3 * bool(match.files)))[:_SHOWN]
        shown = [*best, *[match for match in matches if match.commit in self._tags and match not in best][:1]]
        later = tuple(self._later(m, wanted) for m in sorted(shown, key=lambda match: match.commit.landed_at))
        return later, self._finding(end, best, own)

    def _finding(self, end: LooseEnd, best: list[_Match], own: Collection[str]) -> Settlement | None:
        standing = [match for match in best if not match.commit.is_reverted]
        done = [m for m in standing if (end.is_in_hand or m.commit.hash not in own) and self._is_done(end, m)]
        likely = [m for m in standing if m.commit.hash not in own and self._is_likely(end, m)]
        for match in (*sorted(done, key=lambda match: match.commit.landed_at), *likely):
            later = self._later(match, set())
            return Settlement(
                end.item_id, "done" if done else "doubtful", later.day, later.hash, later.subject
            )
        return None

    def _is_done(self, end: LooseEnd, match: _Match) -> bool:
        """Return whether a commit says, in its subject or by closing its ticket, that it does just that."""
        commit, subject = match.commit, self._subject(match.commit)
        named = _OWN_ISSUE.findall(f"{end.text} ({dict(end.details).get('Ticket', '')})")
        if not commit.issues.isdisjoint(map(int, named)):
            return True
        kind, bare = "".join(_KIND.findall(subject)), _KIND.sub("", subject)
        is_aside = kind in _ASIDES and not re.search(_ASIDES[kind], end.text)
        is_contrary = end.kind == "incomplete" and bool(_REMOVES.match(bare)) != bool(
            _REMOVES.match(end.text)
        )
        if is_aside or is_contrary or (_PARTIAL.search(subject) and not _PARTIAL.search(end.text)):
            return False
        wanted, said = terms(end.text) - terms(" ".join(match.files)), terms(bare)
        if wanted and wanted <= terms(subject):
            # One word is enough only for a thing such as a licence, which the commit adds as a file.
            return len(wanted) > 1 or (len(said) <= 2 and wanted <= terms(" ".join(commit.paths[:50])))
        is_all_it_says = len(said & wanted) >= 3 and said <= terms(end.text)
        return is_all_it_says and (match.share >= 0.8 or bool(match.files))

    def _is_likely(self, end: LooseEnd, match: _Match) -> bool:
        wanted, said = terms(end.text), terms(_KIND.sub("", self._subject(match.commit)))
        shared = len(wanted & said)
        if any(f"#{number}" in wanted for number in match.commit.issues):
            return True
        if match.files:
            return shared >= 1 and match.share >= 0.25
        return shared >= min(2, len(wanted)) > 0 and (match.share >= 0.5 or 2 * shared > len(said))

    def _subject(self, commit: Commit) -> str:
        return (
            commit.request.title if commit.request and _is_merged_request(commit) else commit.bare_subject
        ) + (f" (release {self._tags[commit]})" if commit in self._tags else "")

    def _later(self, match: _Match, wanted: set[str]) -> LaterCommit:
        commit = match.commit
        lines = sorted(_prose(commit).split("\n"), key=lambda line: -len(wanted & terms(line)))[:2]
        number = f" (#{commit.request.number})" if commit.request and commit.request.commit is commit else ""
        return LaterCommit(
            commit.hash,
            one_line(redact(self._subject(commit) + number), 200),
            self._look.day(commit.landed_at),
            tuple(map(redact, dict.fromkeys([*match.files, *commit.paths])))[:_PATHS],
            one_line(redact(" ".join(line for line in lines if len(wanted & terms(line)) > 1)), 300),
        )


def _is_merged_request(commit: Commit) -> bool:
    return len(commit.parents) > 1 and commit.request is not None and commit.request.commit is commit


def _prose(commit: Commit) -> str:
    """Return the start of a commit's body without its trailers, which name people and tools."""
    return re.sub(r"(?m)^\w+(?:-\w+)+: .*\n?", "", commit.body[:3000])
