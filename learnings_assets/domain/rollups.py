"""A period's narrative and counts, and the rule for when they become final."""

from collections.abc import Iterable
from datetime import date, datetime

from msgspec import Struct

from learnings_assets.domain.periods import Period
from learnings_assets.domain.sessions.activity import Activity
from learnings_assets.domain.sessions.session import Claim
from learnings_assets.domain.text.strings import plural

NOTABLE_ACTIVITY = 0.2
MAX_LINES = 15  # of a narrative's outcomes, and of its decisions


class Counts(Struct, frozen=True):
    """A period's totals, always counted from the base tables.

    All add up across levels except sessions, which can span days.
    """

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
    activity: Activity | None = None

    @property
    def story(self) -> tuple[str, ...]:
        """Return the summary's paragraphs without the opening one, which holds only counts."""
        return self.narrative.summary[1 if self.inputs else 0 :]


class Overview(Struct, frozen=True):
    project: str
    session_id: str
    overview: str
    outcome: str | None = None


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
    activity: Activity | None = None

    @property
    def opening(self) -> str:
        """Return a rollup's first paragraph. Code writes it, since no analyst is trusted with a count."""
        counts = self.counts
        if not self.projects:
            return "No sessions."
        days = f" on {plural(self.active_day_count, 'day')}" if self.period.level != "daily" else ""
        *others, last = [
            f"{name} ({n})" if len(self.projects) > 1 else name for name, n in self.projects.items()
        ]
        where = f"{', '.join(others)} and {last}" if others else last
        prompts, calls = plural(counts.prompt_count, "prompt"), plural(counts.tool_call_count, "tool call")
        work = f", with {prompts} and {calls}" if counts.prompt_count else ""  # other tools give no counts
        leading = self.activity.leading(NOTABLE_ACTIVITY)[:3] if self.activity else []
        mix = (
            f" Top activity: {', '.join(f'{name} ({share:.1f})' for name, share in leading)}."
            if leading
            else ""
        )
        left = f" {plural(len(self.open_items), 'loose end')} left open." if self.open_items else ""
        return f"{plural(counts.session_count, 'session')}{days} in {where}{work}.{mix}{left}"


def decision_line(claim: Claim) -> str:
    return f"{claim.project}: {claim.item.text} ({'human' if claim.item.author == 'user' else 'auto'})"


class SealingRule(Struct, frozen=True):
    """Decides when a period's rollup may become final."""

    today: date
    read_through: date  # the last day of which this machine has read every transcript
    others_through: tuple[date, ...]  # the same for each other machine
    wait_days: int

    def allows(self, period: Period, pending_days: Iterable[date]) -> bool:
        """Return whether the period is over, read and has nothing pending.

        Other machines must have read past its end too, but are waited for only `wait_days`.
        """
        if period.end >= self.today or period.end > self.read_through or any(map(period.holds, pending_days)):
            return False
        has_waited = (self.today - period.end).days > self.wait_days
        return has_waited or all(through >= period.end for through in self.others_through)
