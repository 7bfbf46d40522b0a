from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.sessions.session import Session, Summary
from learnings_assets.domain.sessions.turns import counted, in_order, standing, uncovered_days

MIDNIGHT = int(datetime(2026, 3, 3, tzinfo=UTC).timestamp())
MONDAY, TUESDAY = date(2026, 3, 2), date(2026, 3, 3)
LOS_ANGELES = ZoneInfo("America/Los_Angeles")


def transcript(*entries, name="main", start=MIDNIGHT):
    """Events from (kind, seconds after `start`) and, optionally, other fields."""
    subagent = "" if name == "main" else name
    return [
        Event(kind, f"{name}:{line}", start + seconds, name, line, subagent=subagent, **dict(*fields))
        for line, (kind, seconds, *fields) in enumerate(entries, 1)
    ]


def capture(sessions, events, zone=UTC, only=None):
    """`sessions`, by day, extended as one run would."""
    covered = {day: session.watermark for day, session in sessions.items()}
    return sessions | {
        day: counted(sessions.get(day, Session("app", "s1", day, Summary())), new)
        for day, new in uncovered_days(in_order(events), covered, zone).items()
        if only in (None, day)
    }


def calls(sessions):
    return {day: session.tool_call_count for day, session in sessions.items()}


def test_threads_merge_by_time_and_each_keeps_its_order():
    main = transcript(("prompt", 10), ("reply", 5), ("reply", 30))
    thread = transcript(("call", 20), name="sub")
    assert [event.id for event in in_order(main + thread)] == ["main:1", "main:2", "sub:1", "main:3"]


def test_a_title_with_a_late_time_moves_no_turn():
    main = transcript(("title", 999), ("prompt", 10))
    assert [e.kind for e in in_order(main + transcript(("call", 20), name="sub"))] == [
        "prompt",
        "call",
        "title",
    ]


@pytest.mark.parametrize(
    ("refs", "expected"),
    [
        ("abc", [1, 2, 3]),
        ("abb", [1, 3]),
        ("abbb", [1, 4]),
        ("abcb", [1, 4]),
        ("abca", [4]),
        (["", ""], [1, 2]),
    ],
)
def test_a_second_prompt_after_one_record_replaces_the_first(refs, expected):
    events = transcript(*[("prompt", 0, {"ref": ref}) for ref in refs])
    assert [event.line for event in standing(events)] == expected


@pytest.mark.parametrize(("count", "expected"), [(0, 2), (1, 1), (9, 0)])
def test_a_rewind_takes_back_whole_turns(count, expected):
    events = transcript(
        ("prompt", 0), ("reply", 1), ("prompt", 2), ("reply", 3), ("rewind", 4, {"count": count})
    )
    assert [event.kind for event in standing(events)] == ["prompt", "reply"] * expected + ["rewind"]


def test_a_session_is_counted():
    main = transcript(
        ("prompt", 0, {"text": "Fix\nit"}),
        ("call", 120),
        ("usage", 120, {"count": 40}),
        ("prompt", 9000),
        ("reply", 9060),
    )
    thread = transcript(("prompt", 30), ("call", 60), ("reply", 90), ("usage", 90, {"count": 2}), name="sub")
    session = capture({}, main + thread)[TUESDAY]
    assert (session.first_prompt, session.prompt_count, session.message_count) == ("Fix it", 2, 3)
    assert (session.tool_call_count, session.output_tokens, session.duration_minutes) == (2, 42, 3)
    assert session.ended_at - session.started_at == timedelta(seconds=9060)


def test_a_session_across_midnight_is_two_days_even_with_times_out_of_order():
    events = transcript(("prompt", -60), ("call", 5), ("call", -2), ("call", 9))
    assert calls(capture({}, events)) == {MONDAY: 1, TUESDAY: 2}
    assert calls(capture(capture({}, events, only=TUESDAY), events)) == {MONDAY: 1, TUESDAY: 2}


def test_a_day_without_activity_joins_the_day_before():
    events = transcript(("prompt", -60), ("reply", -50), ("recap", 300))
    assert uncovered_days(events, {}, UTC) == {MONDAY: events}


def test_a_trailing_title_or_exit_does_not_reopen_a_session():
    events = transcript(("prompt", 0), ("reply", 1), ("title", 90_000), ("command", 90_001))
    sessions = capture({}, events[:2])
    assert capture(sessions, events) == sessions


def test_changing_the_time_zone_counts_nothing_again():
    events = transcript(("prompt", -60), ("call", -50), ("call", 50))
    sessions = capture({}, events)
    assert capture(sessions, events, LOS_ANGELES) == sessions


@pytest.mark.parametrize(("day", "hours"), [(date(2026, 3, 8), 23), (date(2026, 11, 1), 25)])
def test_both_clock_changes_count_each_hour_once(day, hours):
    start = int(datetime(day.year, day.month, day.day, tzinfo=LOS_ANGELES).timestamp())
    events = transcript(*[("call", 3600 * hour) for hour in range(-1, hours + 1)], start=start)
    assert calls(capture({}, events, LOS_ANGELES)) == {
        day - timedelta(1): 1,
        day: hours,
        day + timedelta(1): 1,
    }


ENTRIES = st.lists(
    st.tuples(
        st.sampled_from(["prompt", "call", "call", "reply", "result", "title", "recap"]),
        st.sampled_from([-90_000, -2, -1, 0, 1, 50_000, 200_000]),
    ),
    max_size=10,
)


@given(
    ENTRIES,
    ENTRIES,
    st.lists(st.tuples(st.integers(0, 10), st.integers(0, 10), st.sampled_from([None, TUESDAY]))),
)
def test_each_call_counts_once_on_its_day_however_the_session_was_captured(main, thread, runs):
    main, thread = transcript(*main), transcript(*thread, name="sub")
    sessions, main_count, thread_count = {}, 0, 0
    for more_main, more_thread, only in runs:
        main_count, thread_count = max(main_count, more_main), max(thread_count, more_thread)
        sessions = capture(sessions, main[:main_count] + thread[:thread_count], only=only)
    sessions = capture(sessions, main + thread)

    days = [datetime.fromtimestamp(e.at, UTC).date() for e in main + thread if e.kind == "call"]
    assert {day: count for day, count in calls(sessions).items() if count} == {d: days.count(d) for d in days}
    assert capture(sessions, main + thread) == sessions
