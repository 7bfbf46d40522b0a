"""A period's narrative and counts, and the rule for when they become final."""

from collections.abc import Iterable
from datetime import date, datetime

from msgspec import Struct

from learnings_assets.domain.changes.change import Change, Version, release_lines, tally
from learnings_assets.domain.periods import Period
from learnings_assets.domain.sessions.activity import Activity
from learnings_assets.domain.sessions.session import Claim
from learnings_assets.domain.text.strings import plural

NOTABLE_ACTIVITY = 0.2
MAX_LINES = 15  # of a narrative's outcomes, and of its decisions
MAX_CHANGES = {"daily": 100, "weekly": 100, "monthly": 60, "annual": 40}
SPANS = {"daily": "day", "weekly": "week", "monthly": "month", "annual": "year"}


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
    change_lines: tuple[str, ...] = ()  # code's, which come before the narrative's outcomes
    told_from: str = (
        ""  # a hash of what the narrative was made from: a model is asked again when that changes
    )
    partial: str = ""  # why it may not be the whole story
    links: tuple[tuple[Period, str], ...] = ()  # the rollups above and below it, with their paths

    @property
    def story(self) -> tuple[str, ...]:
        """Return the summary's paragraphs without the opening one, which holds only counts."""
        return self.narrative.summary[1 if self.inputs else 0 :]


class Overview(Struct, frozen=True):
    project: str
    session_id: str
    overview: str
    outcome: str | None = None
    is_scripted: bool = False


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
    changes: tuple[Change, ...] = ()  # weightiest first
    versions: tuple[Version, ...] = ()
    scripted_count: int = 0  # of its sessions
    pending_count: int = 0  # sessions that are not summarized
    links: tuple[tuple[Period, str], ...] = ()

    @property
    def told_changes(self) -> list[Change]:
        """Return the changes that get a line. Above a day, mere edits on a branch are only counted."""
        told = [c for c in self.changes if self.period.level == "daily" or not c.is_traceless]
        return told[: MAX_CHANGES[self.period.level]]

    @property
    def change_lines(self) -> tuple[str, ...]:
        """Return a line for each project's releases and for each change, as it stood at the period's end."""
        shown = self.told_changes
        lines = [*release_lines(self.versions), *((c.project, c.line(self.period.end)) for c in shown)]
        is_one = len({*self.projects, *(project for project, _ in lines)}) == 1
        more = len(self.changes) - len(shown)
        return (
            *(text if is_one else f"{project}: {text}" for project, text in lines),
            *[f"And {plural(more, 'smaller change')}."] * bool(more),
        )

    @property
    def in_changes(self) -> set[str]:
        """Return the ids of the sessions that a change's line tells of."""
        return {work.session_id for change in self.changes for work in change.work}

    def partial(self, is_final: bool) -> str:
        """Return why the rollup may not be the whole story, or ""."""
        reasons = (
            [] if is_final else [f"the {SPANS[self.period.level]} is not sealed yet, so more may be added"]
        )
        verb = "is" if self.pending_count == 1 else "are"
        reasons += [f"{plural(self.pending_count, 'session')} {verb} not summarized"] * bool(
            self.pending_count
        )
        return "; ".join(reasons)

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
        scripted = f" ({self.scripted_count:,} scripted)" if self.scripted_count else ""
        changes = f" {tally(self.changes, self.period.end)}" if self.changes else ""
        return (
            f"{plural(counts.session_count, 'session')}{scripted}{days} in {where}{work}.{mix}{changes}{left}"
        )


def decision_line(claim: Claim) -> str:
    later = f" [replaced on {claim.resolved_on}]" if claim.resolved_on else ""
    return f"{claim.project}: {claim.item.text}{later} ({'human' if claim.item.author == 'user' else 'auto'})"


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
