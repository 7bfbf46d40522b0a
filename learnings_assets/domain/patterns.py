"""A theme that recurs, with items as its evidence."""

from datetime import date, datetime
from typing import Literal

from msgspec import Struct

from learnings_assets.domain.ledger import Friction, Occurrence
from learnings_assets.domain.text.strings import plural

Status = Literal["observation", "pattern", "actioned", "resolved"]
OBSERVED_AT_SESSIONS = 2  # repeats within a single session are not a pattern


WORTH_FILING = 4  # of 5. One less goes to review, and a theme below that is no pattern


class Outcome(Struct, frozen=True):
    """How often a friction came up before an instruction file dealt with it, and since."""

    file: str
    said: str
    adopted_on: date
    cases_before: int  # sessions that had it, of so many
    sessions_before: int
    cases_after: int
    sessions_after: int
    has_stopped: bool

    @property
    def text(self) -> str:
        before = f"{self.cases_before} of {plural(self.sessions_before, 'session')} before, and " * bool(
            self.cases_before
        )
        verdict = " It has stopped." if self.has_stopped else " It still recurs." if self.cases_after else ""
        after = f"{self.cases_after} of {plural(self.sessions_after, 'session')} since"
        return f"{self.file} has said so since {self.adopted_on}. It came up in {before}{after}.{verdict}"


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
    title: str = ""
    worth: int | None = None
    friction: str = ""  # its kind, if code found it in the digests
    lines: tuple[str, ...] = ()  # proposed for an instruction file
    turn_count: int = 0
    outcome: Outcome | None = None


class Candidate(Struct, frozen=True):
    """The occurrences of one friction that is no pattern yet, oldest first."""

    occurrences: tuple[Occurrence, ...]
    fix: str = ""  # what an item about the same says has worked, and where

    @property
    def key(self) -> str:
        return self.occurrences[0].key

    @property
    def kind(self) -> Friction:
        return self.occurrences[0].kind

    @property
    def session_count(self) -> int:
        return len({one.session_id for one in self.occurrences})


class Group(Struct, frozen=True):
    """Items and candidates that an analyst finds alike."""

    item_ids: tuple[str, ...]
    pattern_id: str | None = None  # None for a new theme, which the other fields describe
    description: str = ""
    action: str = ""
    signature: str = ""
    title: str = ""
    worth: int = 3
    lines: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()  # of its candidates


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
