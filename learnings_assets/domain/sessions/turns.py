"""Divides a session's events into local days, and folds them into that day's session."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, tzinfo
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from learnings_assets.domain.periods import local_day
from learnings_assets.domain.sessions.activity import Activity
from learnings_assets.domain.sessions.copies import original_name
from learnings_assets.domain.sessions.events import TIMER, Event
from learnings_assets.domain.sessions.reverts import without_rereadings, without_reverted
from learnings_assets.domain.sessions.session import Experience, Item, Session, Watermark
from learnings_assets.domain.sessions.typed import without_wrappers
from learnings_assets.domain.text.strings import one_line

BREAK_SECONDS = 30 * 60  # a longer pause is not part of a session's duration


class Turns(Struct, frozen=True):
    """What an analyst is given to summarize. Events are in order, without rewound turns."""

    new: Sequence[Event]  # of this day, and not summarized before: items must rest on one of these
    earlier_today: Sequence[Event] = ()  # of this day, and summarized before
    earlier_days: Sequence[Event] = ()
    earlier_items: Sequence[Item] = ()  # all that was taken from the session so far
    earlier_overview: str = ""  # of this day. The new overview replaces it
    folder: str = ""  # where the session ran
    # Of this day and new, but accounted for by a marked summary. They end `earlier_days` too, and only
    # what a marked summary has no place for may be taken from them.
    marked: Sequence[Event] = ()
    later_days: Sequence[Event] = ()  # already known: what they finish was not left open at midnight
    earlier_experience: Experience | None = None  # of this day. The new one replaces it
    activity: Activity = Activity()  # of this day
    subject: str = ""  # the session and day
    marked_overview: str = ""  # of this day. The new overview follows it
    day: date | None = None
    told: Sequence[str] = ()  # the notes from earlier sessions that it was given
    topics: Sequence[str] = ()  # those already in use in its project
    is_ongoing: bool = False  # more turns are expected, so the work in hand is no loose end
    is_settling: bool = False  # it was ongoing, and has ended: its earlier turns may give loose ends too
    is_scripted: bool = False  # a program wrote its prompt
    project: str = ""
    instructions: str = ""  # the start of the project's instruction files

    @property
    def has_dialogue(self) -> bool:
        return has_dialogue(self.new)


def has_dialogue(events: Sequence[Event]) -> bool:
    return any(event.kind in ("prompt", "reply", "call") for event in events)


def is_mid_turn(events: Sequence[Event], after: float, before: float) -> bool:
    """Return whether the agent was last at work between these moments, and has not replied since."""
    kinds = ("prompt", "reply", "call", "result", "interrupt")
    last = next((event for event in reversed(events) if event.kind in kinds), None)
    return last is not None and after < last.at < before and last.kind in ("prompt", "call", "result")


def in_order(events: Sequence[Event]) -> list[Event]:
    """Merge transcripts by time, keeping each one's own order where its timestamps go backwards."""
    latest: dict[str, int] = {}

    def moment(event: Event) -> int:
        if event.kind in ("title", "revert"):  # stored apart from the turns that it describes
            return event.at
        latest[event.transcript] = max(event.at, latest.get(event.transcript, 0))
        return latest[event.transcript]

    return sorted(without_rereadings(events), key=moment)


def standing(events: Sequence[Event]) -> list[Event]:
    """Return the events without the turns that the user took back.

    That happens by a rewind, a revert, or a second prompt after the same record, which replaces the first.
    """
    kept: list[Event] = []
    turns: list[int] = []  # where each standing prompt is in `kept`
    followers: dict[tuple[str, str], Event] = {}
    for event in without_reverted(events):
        taken_back = 0
        if event.kind == "rewind" and not event.subagent:
            taken_back = min(event.count, len(turns))
        is_prompt = event.kind == "prompt" and not event.subagent
        if is_prompt and event.ref:
            replaced = followers.get(place := (original_name(event.transcript), event.ref))
            if replaced:
                taken_back = next((n for n, at in enumerate(reversed(turns), 1) if kept[at] is replaced), 0)
            followers[place] = event
        if taken_back:
            del kept[turns[-taken_back] :], turns[-taken_back:]
        if is_prompt or (event.kind == "command" and event.tool == TIMER):
            turns.append(len(kept))
        kept.append(event)
    return kept


def _is_work(event: Event) -> bool:
    return event.kind == "call" or (event.kind == "reply" and not event.subagent)


def _is_activity(event: Event) -> bool:
    return _is_work(event) or (event.kind == "prompt" and not event.subagent)


def _is_worth_summarizing(event: Event) -> bool:
    """Return whether an event is a reason to reopen a summary.

    Titles and warm-ups, which can trail a session by days, are not.
    """
    if event.subagent:
        return event.kind in ("call", "result")
    return event.kind not in ("start", "title", "command", "interrupt")


def uncovered_days(
    events: Sequence[Event], covered: Mapping[date, Watermark], zone: tzinfo
) -> dict[date, list[Event]]:
    """Return the events that no session file accounts for yet, by the day whose file should.

    Where the agent never did anything, as in a warm-up or after a failed login, there is no session. A day
    with no activity gets no file either: what it holds counts towards the active day before it.
    """
    if not covered and not any(map(_is_work, events)):
        return {}
    new = [
        (local_day(event.at, zone), event)
        for event in events
        if not any(mark.covers(event) for mark in covered.values())
    ]
    own = (day for day, mark in covered.items() if mark.lines is not None)
    active = sorted({*own, *(day for day, event in new if _is_activity(event))})
    days = defaultdict(list)
    for day, event in new if active else ():
        days[active[max(0, bisect_right(active, day) - 1)]].append(event)
    return {day: days[day] for day in sorted(days) if any(map(_is_worth_summarizing, days[day]))}


def counted(session: Session, new: Sequence[Event]) -> Session:
    """Return `session` with its facts and watermark extended by `new`. Rewound turns count: they happened."""
    if not new:
        return session
    main = [event for event in new if not event.subagent]
    prompts = [event for event in main if event.kind == "prompt"]
    opening = prompts or [event for event in main if event.kind == "command"][-1:]
    branches = [event.place.branch for event in main if event.place and event.place.branch]

    moments = sorted(event.at for event in new if _is_activity(event))
    known = [int(moment.timestamp()) for moment in (session.started_at, session.ended_at) if moment]
    steps = known[-1:] + moments
    pauses = (later - earlier for earlier, later in pairwise(steps))
    seconds = sum(pause for pause in pauses if 0 < pause <= BREAK_SECONDS)

    mark = session.watermark or Watermark(new[0].at, new[0].at)
    lines = dict(mark.lines or {})
    for event in new:
        lines[event.transcript] = max(event.line, lines.get(event.transcript, 0))
    times = [mark.since, mark.until, *(event.at for event in new)]

    return replace(
        session,
        branch=branches[-1] if branches else session.branch,
        first_prompt=session.first_prompt
        or (one_line(without_wrappers(opening[0].text), 200) if opening else None),
        started_at=datetime.fromtimestamp(min(known + moments), UTC) if moments else session.started_at,
        ended_at=datetime.fromtimestamp(max(known + moments), UTC) if moments else session.ended_at,
        duration_minutes=(session.duration_minutes or 0) + round(seconds / 60),
        message_count=(session.message_count or 0) + sum(e.kind in ("prompt", "reply") for e in main),
        prompt_count=(session.prompt_count or 0) + len(prompts),
        tool_call_count=(session.tool_call_count or 0) + sum(e.kind == "call" for e in new),
        output_tokens=(session.output_tokens or 0) + sum(e.count for e in new if e.kind == "usage"),
        watermark=Watermark(min(times), max(times), lines),
    )
