"""A theme that recurs, with items as its evidence."""

from datetime import date, datetime
from typing import Literal

from msgspec import Struct

Status = Literal["observation", "pattern", "actioned", "resolved"]
OBSERVED_AT_SESSIONS = 2  # repeats within a single session are not a pattern


class Pattern(Struct, frozen=True):
    pattern_id: str
    status: Status
    description: str
    action: str = ""
    signature: str = ""  # what its analyst recognises further evidence by
    tickets: tuple[str, ...] = ()
    resolved_at: datetime | None = None
    resolved_on: date | None = None
    origin: str = ""  # its first item. Another archive, which may share a tracker, has the same pattern ids


class Group(Struct, frozen=True):
    """Items that an analyst finds alike."""

    item_ids: tuple[str, ...]
    pattern_id: str | None = None  # None for a new theme, which the other fields describe
    description: str = ""
    action: str = ""
    signature: str = ""


class PromotionRule(Struct, frozen=True):
    """The number of sessions, or of projects, at which an observation becomes a pattern."""

    session_count: int
    project_count: int

    def status(self, current: Status, session_count: int, project_count: int) -> Status:
        is_enough = session_count >= self.session_count or project_count >= self.project_count
        return "pattern" if current == "observation" and is_enough else current


def numbered(number: int) -> str:
    """Return the pattern id with this number."""
    return f"ptr-{number:03}"
