"""The protocol of a ticket tracker, and an index of the tickets that one already has."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Protocol

from msgspec import Struct

from learnings_assets.domain.errors import LearningsError
from learnings_assets.domain.ledger import Filing, TicketStatus
from learnings_assets.domain.text.matching import Matcher

ARCHIVED = "tickets/"  # how the address of a tracker in the archive starts
# Tags with which a person says that a closed ticket should not have been filed.
_REJECTIONS = {"wontfix", "invalid", "duplicate", "noise"}
_HYPHENATED = re.compile(r"(?<![\w/-])\w+(?:-\w+)+")
_NUMBERED = re.compile(r"(?i)(?:^|[(*]|\b(?:see|in|of|for|on|under|finish) )(#\d+)\b")  # not "attempt #2"
_LINKED = re.compile(r"(//\S+/issues/(\d+))")


class TrackerError(LearningsError):
    """A tracker is missing or failing. Its tickets wait, with this as the reason."""


class Existing(Struct, frozen=True):
    """A ticket that is in a tracker."""

    id: str
    title: str
    status: TicketStatus
    tracker: str  # its address
    location: str
    key: str = ""  # our id for it, if we filed it
    labels: tuple[str, ...] = ()


class Tracker(Protocol):
    address: str
    is_public: bool  # then a ticket names no path and no machine

    def tickets(self) -> list[Existing]:
        """Return all tickets, including closed ones."""

    def closed_at(self, ticket: Existing) -> datetime:
        """Return when a ticket was closed or, if that is not recorded, the latest time it can have been."""

    def create(self, key: str, title: str, body: str, tags: Sequence[str], now: datetime) -> Existing:
        """Create a ticket. The first tag is its type."""

    def has_note(self, ticket: Existing, key: str) -> bool: ...

    def add_note(self, ticket: Existing, body: str, now: datetime) -> None: ...

    def reopen(self, ticket: Existing) -> None: ...


def closed_status(tags: Iterable[str]) -> TicketStatus:
    """Return `rejected` if a closed ticket's tags say that it was not wanted, or else `closed`."""
    return "rejected" if _REJECTIONS & {re.sub(r"\W", "", tag.lower()) for tag in tags} else "closed"


class Board:
    """One project's existing tickets, indexed by id, by our key and by title."""

    def __init__(
        self,
        project: str,
        tickets: Iterable[Existing] = (),
        former_names: Iterable[str] = (),
        has_numbers: bool = True,
    ) -> None:
        self.project, self.has_numbers = project, has_numbers
        self._prefixes = {name.casefold() for name in ("", project, *former_names)}
        self._by_id: dict[str, Existing] = {}
        self._by_key: dict[str, Existing] = {}
        self._titles: Matcher[str] = Matcher()
        for ticket in tickets:
            self.add(ticket)

    @property
    def tickets(self) -> list[Existing]:
        return list(self._by_id.values())

    def add(self, ticket: Existing) -> None:
        if ticket.id.casefold() not in self._by_id:
            self._titles.add(ticket.id, ticket.title)
        self._by_id[ticket.id.casefold()] = ticket
        if ticket.key:
            self._by_key[bare_key(ticket.key)] = ticket

    def named(self, name: str) -> Existing | None:
        """Return the ticket with this whole id: `p-91c2` does not find `resume-upload-loop-91c2`."""
        prefix, _, bare = name.casefold().rpartition("/")
        return self._by_id.get(bare) if prefix in self._prefixes else None

    def is_foreign(self, name: str) -> bool:
        """Return whether an id is another tracker's, as `#12` is beside tk's files."""
        return not self.has_numbers and bool(re.fullmatch(r"[\w./-]*#\d+|\d+|\S+/issues/\d+", name))

    def target_of(self, filing: Filing) -> Existing | None:
        """Return the ticket that a filing went to.

        A ticket file keeps its id when it is moved, but an issue's number counts only in its own repository.
        """
        found = self.named(filing.target)
        return found if found and (found.id[0] != "#" or filing.tracker in ("", found.tracker)) else None

    def mentioned(self, text: str) -> Existing | None:
        """Return a ticket that `text` links to or names."""
        names = [*_HYPHENATED.findall(text), *_NUMBERED.findall(text)]
        for link, number in _LINKED.findall(text):
            if (issue := self.named(f"#{number}")) and issue.location.casefold().endswith(link.casefold()):
                return issue
        return next(filter(None, map(self.named, names)), None)

    def ours(self, key: str) -> Existing | None:
        """Return the ticket that we filed under this key, if any."""
        return self._by_key.get(bare_key(key))

    def alike(self, texts: Iterable[str]) -> Existing | None:
        """Return a ticket whose title is nearly the same as one of `texts`, preferring an open one."""
        found = (self._by_id[name.casefold()] for text in texts for name in self._titles.matches(text))
        return min(found, key=lambda ticket: ticket.status != "open", default=None)


def bare_key(ticket_id: str) -> str:
    """Return the hash in a ticket id of ours, which stays the same when a project is renamed."""
    return ticket_id.rpartition("-")[2]
