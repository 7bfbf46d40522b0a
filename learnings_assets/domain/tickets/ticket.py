"""A ticket, note or reopening, with the items behind it, and the rule for how many are filed."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from typing import Literal

from msgspec import Struct

from learnings_assets.domain.ledger import Settlement, TicketState, TicketType, VerdictAction
from learnings_assets.domain.memory import PROVEN_SESSIONS
from learnings_assets.domain.patterns import Pattern
from learnings_assets.domain.proposals import Proposal
from learnings_assets.domain.sessions.session import Claim, Item
from learnings_assets.domain.text.markdown import outside_code
from learnings_assets.domain.text.strings import fingerprint, one_line

TITLE_LENGTH = 100
CROSS_PROJECT = "cross-project"  # for what draws on several projects. It is always in the archive
Hold = tuple[TicketState, str]
Purpose = Literal["new", "remark", "repeat", "closing"]
RECURRING = "Recurring: "  # how the title of a pattern's ticket starts
STALE = "it went stale"  # the `tickets` view has these words too
_ENDINGS = {
    "done": "it was done in commit {commit}",
    "step": "it is a step of a change, whose state says how far that is",
    "scripted": "it comes from a scripted session",
}
_LEAD = re.compile(r"\*\*(.{25,}?)\*\*")
_MARKER = re.compile(r"^(?:[-#]+ )+")
_CLAUSE = re.compile(r"((?:[^`]|`[^`]*`){40,}?)(?:[.;:] | [—–-]+ |, (?:so|because|but|which|since) )")


class Source(Struct, frozen=True):
    """An item, with all that filing needs to know of it and of its session."""

    claim: Claim
    key: str  # the item that first said the same
    verdict: VerdictAction
    reason: str = ""
    title: str = ""  # the analyst's
    is_remembered: bool = False
    is_handled_elsewhere: bool = False  # its summary arrived already processed
    resolved_by: str | None = None
    overview: str = ""
    tickets: tuple[str, ...] = ()  # that its session lists
    agent: str | None = None
    machine: str | None = None
    branch: str | None = None
    ended_at: datetime | None = None
    settlement: Settlement | None = None

    @property
    def ending(self) -> str:
        """Why there is nothing left to file, or "" if there may be."""
        if self.resolved_by:
            return f"it was {'resolved' if self.item.is_loose_end else 'replaced'} by {self.resolved_by}"
        found = self.settlement
        return _ENDINGS.get(found.finding, "").format(commit=found.commit[:8]) if found else ""

    @property
    def ending_commit(self) -> Settlement | None:
        """The settlement, if it names a commit that has ended it."""
        found = self.settlement
        return found if found and found.commit and found.finding in _ENDINGS else None

    @property
    def doubt(self) -> str:
        """Why it may be done already, or ""."""
        found = self.settlement
        is_doubtful = found and found.finding == "doubtful"
        if not found or not is_doubtful:
            return ""
        if not found.commit:
            return f"a session on {found.day} may have done it"
        return f"commit {found.commit[:8]} may have done it (“{found.subject}”)"

    @property
    def item(self) -> Item:
        return self.claim.item

    @property
    def item_id(self) -> str:
        return self.claim.item.item_id


class Ticket(Struct, frozen=True):
    """A ticket, note or reopening to be filed, unless `hold` says why not."""

    key: str  # the same on every night and machine
    project: str
    type: TicketType
    title: str
    sources: tuple[Source, ...]  # the first caused it, and the others add evidence
    purpose: Purpose = "new"
    target: str = ""  # the existing ticket, for a note or a reopening
    pattern: Pattern | None = None
    hold: Hold | None = None
    is_accepted: bool = False
    statement: str = ""  # a person's wording
    proposal: Proposal | None = None

    @property
    def ticket_id(self) -> str:
        initials = "".join(word[0] for word in re.findall(r"[a-z]+", self.project.lower()))[:3]
        prefix = initials if len(initials) > 1 else re.sub("[^a-z]", "", self.project.lower())[:3]
        return f"{prefix or 't'}-{fingerprint(self.key, length=8)}"

    @property
    def source_id(self) -> str:
        return self.pattern.pattern_id if self.pattern else self.sources[0].item_id

    @property
    def last_seen(self) -> date:
        return max(source.claim.day for source in self.sources)

    @property
    def tags(self) -> list[str]:
        kind = "pattern" if self.pattern else self.sources[0].item.kind
        more = {"pattern": ["pattern"], "discovery": ["claude-md"], "workflow": ["global"]}.get(kind, [])
        more += ["claude-md"] * bool(self.proposal) + ["skill"] * is_skill(self.sources)
        return [self.type, "learnings", "generated", *more]


def is_approach(sources: Sequence[Source]) -> bool:
    """Return whether all the items are successes."""
    return all(source.item.kind == "success" for source in sources)


def is_skill(sources: Sequence[Source]) -> bool:
    """Return whether an approach has worked in enough sessions to be proposed as a skill."""
    worked = {source.claim.session_id for source in sources if source.item.kind == "success"}
    return len(worked) >= PROVEN_SESSIONS


def headline(text: str) -> str:
    """Make a title from a text: its bold opening, or all of it if it fits, or else its first clause."""
    plain = _MARKER.sub("", outside_code(one_line(text), r"\*\*", "").strip())
    lead = _LEAD.match(text) or (len(plain) > TITLE_LENGTH and _CLAUSE.match(plain))
    return one_line(_MARKER.sub("", lead[1]) if lead else plain, TITLE_LENGTH).rstrip(".:") or "Untitled"


def title_of(source: Source) -> str:
    prefix = {"discovery": "CLAUDE.md: ", "success": "Skill: "}.get(source.item.kind, "")
    return prefix + headline(source.title or source.item.text).removeprefix(prefix)


def statement_of(item: Item) -> str:
    """Return the text of an item that a person can reword in review."""
    is_proposal = item.kind in ("discovery", "workflow")
    return dict(item.details).get("Proposed text", item.text) if is_proposal else item.text


class FilingRule(Struct, frozen=True):
    """The limits on age and on tickets a day, which keep a backfill from flooding a tracker."""

    today: date
    window_days: int
    per_project_per_day: int
    review_days: int

    def stale(self, last_seen: date) -> Hold | None:
        is_stale = (self.today - last_seen).days > self.review_days
        return (
            ("dismissed", f"{STALE}: no session has spoken of it for {self.review_days} days")
            if is_stale
            else None
        )

    def too_old(self, last_seen: date) -> Hold | None:
        is_old = (self.today - last_seen).days > self.window_days
        return ("waiting", f"older than {self.window_days} days") if is_old else None

    def too_many(self, filed_today: int) -> Hold | None:
        reason = f"the project has had its {self.per_project_per_day} tickets for the day"
        return ("waiting", reason) if filed_today >= self.per_project_per_day else None
