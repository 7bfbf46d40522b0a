"""Works out from tombstones what must be erased, and which ledger entries lose their text."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from msgspec.structs import replace

from learnings_assets.domain.ledger import (
    AnyEntry,
    Attribution,
    Call,
    Filing,
    Followup,
    Footprint,
    Occurrence,
    Reassessment,
    Review,
    Settlement,
    Tombstone,
    Verdict,
)
from learnings_assets.domain.periods import Period

TITLE = "(forgotten)"
REMARK = "Its text was removed, since it drew on a session that was forgotten."
_LISTS = ("item_ids", "days", "pattern_ids", "ticket_ids")


def merged(session_id: str, tombstones: Iterable[Tombstone]) -> Tombstone:
    """Combine all of a session's tombstones into one."""
    own = [tombstone for tombstone in tombstones if tombstone.session_id == session_id]
    lists: dict[str, Any] = {
        name: tuple(sorted({value for tombstone in own for value in getattr(tombstone, name)}))
        for name in _LISTS
    }
    return Tombstone(session_id, **lists)


def unsettled(tombstones: Sequence[Tombstone]) -> list[Tombstone]:
    """Return a tombstone of what is left to erase, for each session that the host has not finished."""
    left = []
    for session_id in sorted({tombstone.session_id for tombstone in tombstones}):
        settled = [t for t in tombstones if t.is_settled and t.session_id == session_id]
        whole, done = merged(session_id, tombstones), merged(session_id, settled)
        lists = {name: tuple(sorted({*getattr(whole, name)} - {*getattr(done, name)})) for name in _LISTS}
        if not settled or any(lists.values()):
            left.append(replace(whole, **lists))
    return left


def periods_of(tombstones: Iterable[Tombstone]) -> set[Period]:
    """Return the tombstones' days, and every longer period that holds one."""
    days = {Period("daily", day) for tombstone in tombstones for day in tombstone.days}
    return days | {whole for day in days for whole in day.wholes()}


def any_of(ids: Iterable[str]) -> re.Pattern[str]:
    """Return a pattern that finds any of `ids` as a whole word."""
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(ids))) or '(?!)'})(?![\w-])")


@dataclass(frozen=True)
class Scope:
    """Everything that is to be erased.

    Text in the `due` parts cannot be told from clean text, so they are erased only until the tombstone is
    settled.
    """

    session_ids: set[str]
    item_ids: set[str]
    ticket_ids: set[str]
    is_due: bool
    due_periods: set[Period]
    due_pattern_ids: set[str]
    due_ticket_ids: set[str]

    @classmethod
    def of(cls, tombstones: Sequence[Tombstone]) -> Self:
        due = unsettled(tombstones)
        return cls(
            {tombstone.session_id for tombstone in tombstones},
            {name for tombstone in tombstones for name in tombstone.item_ids},
            {name for tombstone in tombstones for name in tombstone.ticket_ids},
            bool(due),
            periods_of(due),
            {name for tombstone in due for name in tombstone.pattern_ids},
            {name for tombstone in due for name in tombstone.ticket_ids},
        )

    def titled(self, filings: Sequence[Filing], reviews: Iterable[Review]) -> set[str]:
        """Return the ids of tickets whose title may come from a forgotten session.

        That includes notes, which borrow the title of their ticket or of an earlier note.
        """
        own = {review.ticket_id for review in reviews if review.title} & self.ticket_ids
        own |= {
            f.ticket_id
            for f in filings
            if f.source_id in self.item_ids or f.source_id in self.due_pattern_ids
        }
        targets = {f.target for f in filings if f.ticket_id in own and f.target and self.is_due}
        return own | {f.ticket_id for f in filings if f.target in targets and f.type in ("note", "reopen")}

    def without_text(self, entry: AnyEntry, linked: Collection[str], titled: Collection[str]) -> AnyEntry:
        """Return a ledger entry without the text that came from a forgotten session.

        The entry and its ids stay, or a ticket would be filed twice and spending be lost.
        """
        match entry:
            case Verdict() if entry.session_id in self.session_ids or entry.item_id in linked:
                return replace(entry, reason=TITLE, title="")
            case Filing():
                # What waits in review has its verdict's reason.
                is_judged = entry.source_id in self.item_ids or (self.is_due and entry.source_id in linked)
                reason = TITLE if is_judged and entry.state == "review" else entry.reason
                return replace(
                    entry, title=TITLE if entry.ticket_id in titled else entry.title, reason=reason
                )
            case Review() if entry.ticket_id in self.ticket_ids or self.item_ids & {*entry.item_ids}:
                return replace(entry, title="", text="")
            case Footprint() if entry.session_id in self.session_ids:
                return Footprint(entry.session_id, entry.project, entry.digest_size, at=entry.at)
            case Attribution() if entry.session_id in self.session_ids:
                return replace(entry, shares=())
            case Occurrence() if entry.session_id in self.session_ids:
                return replace(entry, key="", text="", quote="", remedy="", signature="")
            case Followup() if entry.item_id in self.item_ids:
                return replace(entry, commits=())
            case Settlement() if entry.item_id in self.item_ids:
                return replace(entry, subject="")
            case Reassessment() if entry.item_id in self.item_ids:
                return replace(entry, reason="")
            case Call() if entry.error and entry.subject.rpartition(" ")[0] in self.session_ids:
                return replace(entry, error=TITLE)
        return entry
