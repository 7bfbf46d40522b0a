"""A period's narrative and counts, and the rule for when they become final."""

from collections.abc import Iterable
from datetime import date, datetime

from msgspec import Struct

from learnings_assets.domain.periods import Period
from learnings_assets.domain.sessions import Claim


class Counts(Struct, frozen=True):
    """Always from the base tables. All but the sessions, which can span days, add up across levels."""

    session_count: int = 0
    item_count: int = 0
    prompt_count: int = 0
    tool_call_count: int = 0
    output_tokens: int = 0


class Narrative(Struct, frozen=True):
    summary: tuple[str, ...] = ()  # paragraphs
    outcomes: tuple[str, ...] = ()
    decisions: tuple[str, ...] = ()


class Rollup(Struct, frozen=True):
    period: Period
    revision: int
    counts: Counts
    projects: tuple[str, ...]
    narrative: Narrative
    open_items: tuple[str, ...] = ()
    patterns: tuple[tuple[str, str], ...] = ()  # an id, and how it stood
    analyst: str = ""
    inputs: str = ""  # a hash of its brief: an open rollup is rebuilt when that changes
    contents: str = ""  # a hash of its sessions: a sealed rollup has late data when that changes
    sealed_at: datetime | None = None


class Overview(Struct, frozen=True):
    project: str
    session_id: str
    overview: str


class Brief(Struct, frozen=True):
    """All that a rollup is made from: a day from its sessions, a longer period from the rollups below."""

    period: Period
    counts: Counts
    contents: str
    projects: dict[str, int]  # sessions by project, busiest first
    active_day_count: int
    open_items: tuple[str, ...]
    patterns: tuple[tuple[str, str], ...]
    sessions: tuple[Overview, ...] = ()
    claims: tuple[Claim, ...] = ()
    parts: tuple[Rollup, ...] = ()


class SealingRule(Struct, frozen=True):
    today: date
    read_through: date  # the last day of which this machine has read every transcript
    others_through: tuple[date, ...]  # the same for each other machine
    wait_days: int

    def allows(self, period: Period, pending_days: Iterable[date]) -> bool:
        if period.end >= self.today or period.end > self.read_through or any(map(period.holds, pending_days)):
            return False
        has_waited = (self.today - period.end).days > self.wait_days
        return has_waited or all(through >= period.end for through in self.others_through)
