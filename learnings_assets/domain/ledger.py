"""The ledger's entries: whatever was judged, decided or done, and could not be worked out again."""

from datetime import date, datetime
from typing import Literal

from msgspec import Struct

from learnings_assets.domain.periods import Level

TicketType = Literal["bug", "task", "note", "reopen"]
TicketState = Literal["filed", "review", "waiting", "dismissed"]


class Entry(Struct, frozen=True, kw_only=True, tag_field="entry", tag=str.lower):
    at: datetime | None = None  # set when it is appended


class Verdict(Entry, frozen=True):
    item_id: str
    session_id: str
    action: Literal["file", "review", "skip"]
    is_remembered: bool
    reason: str
    analyst: str = ""  # empty when a rule decided


class Link(Entry, frozen=True):
    item_id: str
    relation: Literal["repeats", "resolves", "supersedes"]
    target_id: str


class Sighting(Entry, frozen=True):
    """An item is evidence of a pattern."""

    pattern_id: str
    item_id: str
    noticed_on: date  # the last day of the window in which it was found


class Scan(Entry, frozen=True):
    """The window that ends on `day` was searched for patterns, when it held these items."""

    day: date
    inputs: str


class Filing(Entry, frozen=True):
    """A ticket's new state. `waiting` is also the intent to file, and `filed` the receipt."""

    ticket_id: str
    project: str
    type: TicketType
    title: str
    source_id: str
    state: TicketState
    reason: str = ""
    location: str = ""
    filed_on: date | None = None


class Seal(Entry, frozen=True):
    level: Level
    period_start: date
    revision: int
    file: str
    sha256: str


class Naming(Entry, frozen=True):
    """Sessions that ran in `folder` on `machine` belong to `project`."""

    project: str
    machine: str
    folder: str
    root: str  # the main checkout, or the folder if that is unknown
    remote: str = ""
    is_repository: bool = False


AnyEntry = Verdict | Link | Sighting | Scan | Filing | Seal | Naming
