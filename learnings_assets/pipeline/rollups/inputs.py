"""Gathers what rollups are made from."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from learnings_assets.archive.rollups import read_rollup, rollup_path
from learnings_assets.domain.changes.change import Change, Version, by_weight, tally
from learnings_assets.domain.patterns import Outcome, PromotionRule
from learnings_assets.domain.periods import LEVELS, Period
from learnings_assets.domain.rollups import MAX_CHANGES, Brief, Counts, Overview, Rollup
from learnings_assets.domain.sessions.activity import Activity, mean_activity
from learnings_assets.domain.sessions.session import Claim
from learnings_assets.domain.text.strings import fingerprint, first_sentences, one_line, plural
from learnings_assets.home.home import Home
from learnings_assets.pipeline.sessions.pending import survey
from learnings_assets.warehouse.database import Warehouse


class PeriodState(Struct, frozen=True):
    """What a period holds now, and its latest rollup. The revision is 0 if it has none."""

    period: Period
    counts: Counts = Counts()
    active_day_count: int = 0
    contents: str = ""
    revision: int = 0
    path: str | None = None
    inputs: str | None = None
    is_sealed: bool = False
    projects: tuple[str, ...] = ()


class _Session(Struct):
    day: date
    session: Overview
    activity: Activity | None
    tool_call_count: int


class _LooseEnd(Struct):
    day: date
    resolved_on: date | None
    key: str
    line: str
    doubt: str | None  # a commit that may have done it


class _PatternDay(Struct):
    pattern_id: str
    noticed_on: date
    description: str
    session_count: int
    project_count: int


class _OutcomeDay(Struct):
    pattern_id: str
    day: date
    title: str
    outcome: Outcome


def period_states(tables: Warehouse) -> dict[Period, PeriodState]:
    """Return the state of every period that has sessions or a rollup."""
    states = {state.period: state for state in tables.select(PeriodState, "rollups/select_periods")}
    for built in tables.select(
        PeriodState, "rollups/select_revisions"
    ):  # apart, since these change more often
        held = states.get(built.period, built)
        states[built.period] = replace(
            built,
            counts=held.counts,
            active_day_count=held.active_day_count,
            contents=held.contents,
            projects=held.projects,
        )
    return states


def late_periods(tables: Warehouse) -> list[Period]:
    """Return the sealed periods that have late data, each after its parts."""
    return sorted(
        tables.select(Period, "rollups/select_late_periods"), key=lambda p: (p.end, -p.start.toordinal())
    )


def sealed_early(tables: Warehouse, now: datetime) -> set[Period]:
    """Return the periods whose seal is from the future, and which so get a new revision by themselves."""
    hour = now.astimezone(UTC).replace(minute=0, second=0, microsecond=0, tzinfo=None)
    return set(tables.select(Period, "rollups/select_early_seals", now=hour))


def inputs_of(brief: Brief) -> str:
    """Return a hash of a brief. An open rollup is rebuilt when that changes."""
    parts = [(part.period.name, part.narrative) for part in brief.parts]
    changes = [change.line(brief.period.end) for change in brief.changes[: MAX_CHANGES[brief.period.level]]]
    changes.append(tally(brief.changes, brief.period.end))
    facts = brief.open_items, brief.patterns, changes, brief.versions, brief.pending_count, brief.links
    return fingerprint(brief.contents, parts, *facts)


def told_from(brief: Brief) -> str:
    """Return a hash of what a narrative is made from. What lands or is closed later does not change it."""
    return fingerprint(
        brief.contents, [(part.period.name, part.contents, part.analyst) for part in brief.parts]
    )


def gather_briefs(
    home: Home,
    tables: Warehouse,
    states: dict[Period, PeriodState],
    periods: Sequence[Period],
    is_whole: bool = True,
) -> list[Brief]:
    """Return what each period's rollup is made from, as it stood on the period's last day.

    Unless `is_whole`, a brief has only what `inputs_of` needs.
    """
    if not periods:
        return []
    archive, settings = home.paths.archive, home.settings
    span = {"first": min(period.start for period in periods), "last": max(period.end for period in periods)}
    years = {"first": span["first"].replace(month=1, day=1), "last": date.max}  # one answer for all levels
    changes = tables.derived(
        repr(("changes", years)), lambda: _by_period(tables.select(Change, "rollups/select_changes", **years))
    )
    changes_in = dict(changes)
    versions = tables.select(Version, "changes/select_releases")
    unsummarized = [digest.pending_days for digest in survey(home, tables) if digest.pending_days]
    sessions = tables.select(_Session, "rollups/select_overviews", **years) if is_whole else []
    loose_ends = tables.select(_LooseEnd, "rollups/select_unresolved_items", **years)
    history = (
        tables.select(_PatternDay, "rollups/select_pattern_history", **years)
        if tables.rows("patterns/select_catalogue")
        else []
    )
    outcomes = (
        tables.select(_OutcomeDay, "rollups/select_outcomes", **years)
        if tables.rows("patterns/select_catalogue")
        else []
    )
    replaced = {row["line"]: row["resolved_on"] for row in tables.rows("rollups/select_replaced_decisions")}
    claims: dict[date, list[Claim]] = defaultdict(list)
    if days := [period.start for period in periods if is_whole and period.level == "daily"]:
        for claim in tables.select(
            Claim, "items/select_claims", first=min(days), last=max(days), projects=None
        ):
            claims[claim.day] += [] if claim.is_scripted else [claim]

    briefs = []
    for period in periods:
        first, last, state = period.start, period.end, states[period]
        within = [entry for entry in sessions if first <= entry.day <= last]
        held = [entry.session for entry in within]
        by_project = defaultdict(set)
        for session in held:
            by_project[session.project].add(session.session_id)
        open_items: dict[str, str] = {}
        for end in loose_ends:
            if first <= end.day <= last and not (end.resolved_on and end.resolved_on <= last):
                doubt = f" (may be done in {end.doubt})" if end.doubt else ""
                open_items.setdefault(end.key, first_sentences(end.line, 200) + doubt)
        patterns = {
            day.pattern_id: _standing(settings.promotion_rule, day, period)
            for day in history
            if first <= day.noticed_on <= last
        }
        patterns |= {
            day.pattern_id: f"{one_line(day.title, 200).rstrip('.')}. {day.outcome.text}"
            for day in outcomes
            if period.holds(day.day) and period.level != "daily"
        }
        paths = (states[part].path for part in period.parts() if part in states)
        above = [whole for whole in period.wholes() if whole in states]
        related = [w for w in above if w.level == above[0].level] + [p for p in period.parts() if p in states]
        briefs.append(
            Brief(
                period,
                state.counts,
                state.contents,
                {
                    name: len(by_project[name])
                    for name in sorted(by_project, key=lambda n: (-len(by_project[n]), n))
                },
                state.active_day_count,
                tuple(open_items.values()),
                tuple(patterns.items()),
                tuple(held) if period.level == "daily" else (),
                tuple(claims[first]) if period.level == "daily" else (),
                tuple(_with_marks(read_rollup(archive, path), replaced) for path in paths if path),
                mean_activity([(e.activity, 1 + e.tool_call_count) for e in within if e.activity]),
                tuple(changes_in.get(period, ())),
                tuple(v for v in versions if period.holds(v.day) and v.project in state.projects),
                len({session.session_id for session in held if session.is_scripted}),
                sum(any(map(period.holds, days)) for days in unsummarized),
                tuple((other, states[other].path or rollup_path(other, 1)) for other in related),
            )
        )
    return briefs


def _with_marks(part: Rollup, replaced: Mapping[str, date]) -> Rollup:
    """Return a rollup with a mark on each decision that was replaced after it was written."""
    split = (line.rpartition(" (") for line in part.narrative.decisions)
    marked = (
        f"{text} [replaced on {replaced[text]}] ({tag}" if text in replaced else text + gap + tag
        for text, gap, tag in split
    )
    return replace(part, narrative=replace(part.narrative, decisions=tuple(marked)))


def _by_period(changes: list[Change]) -> list[tuple[Period, list[Change]]]:
    """Return every period in which a change was active, with its changes, the weightiest first."""
    found: dict[Period, list[Change]] = defaultdict(list)
    periods_of = cache(lambda day: [Period.of(level, day) for level in LEVELS])
    for change in by_weight(changes):
        for period in {period for day in change.days for period in periods_of(day)}:
            found[period].append(change)
    for period, active in found.items():  # what only landed then was an earlier period's work
        active.sort(key=lambda change: max(work.days[-1] for work in change.work) < period.start)
    return list(found.items())


def _standing(rule: PromotionRule, day: _PatternDay, period: Period) -> str:
    """Describe a pattern by its counts on that day. Above a day, a mere observation gets no words."""
    status = rule.status("observation", day.session_count, day.project_count)
    if status == "observation" and period.level != "daily":
        return ""
    seen = f"{plural(day.session_count, 'session')} in {plural(day.project_count, 'project')}"
    return f"{one_line(day.description, 200)} ({status}, {seen})"
