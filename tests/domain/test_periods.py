from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from learnings_assets.domain.errors import UsageError
from learnings_assets.domain.periods import DAY, LEVELS, Period, local_day, stretches

DAYS = st.dates(date(2001, 1, 1), date(2098, 12, 31))
PERIODS = st.builds(Period.of, st.sampled_from(LEVELS), DAYS)


def names(periods):
    return [period.name for period in periods]


def days_of(period):
    return [period.start + DAY * n for n in range((period.end - period.start).days + 1)]


def test_evening_work_stays_on_its_day():
    at = datetime(2026, 1, 25, 4, 8, tzinfo=UTC).timestamp()
    assert local_day(at, ZoneInfo("America/Los_Angeles")) == date(2026, 1, 24)


@given(st.sampled_from(LEVELS), DAYS)
def test_a_day_is_in_exactly_one_period_of_a_level(level, day):
    period = Period.of(level, day)
    assert period.holds(day)
    assert {Period.of(level, other) for other in days_of(period)} == {period}
    assert period != Period.of(level, period.start - DAY)
    assert period != Period.of(level, period.end + DAY) == period.next


@given(PERIODS)
def test_a_name_parses_back(period):
    assert Period.parse(period.name) == period


@given(PERIODS.filter(lambda period: period.level != "daily"))
def test_parts_hold_each_day_once(period):
    days = [day for part in period.parts() for day in days_of(part)]
    assert days == days_of(period)
    assert all(period in part.wholes() for part in period.parts())


def test_week_53_straddles_two_years():
    week = Period.parse("2026-W53")
    assert (week.start, week.end, week.next.name) == (date(2026, 12, 28), date(2027, 1, 3), "2027-W01")
    assert Period.of("weekly", date(2027, 1, 1)).name == "2026-W53"
    assert names(week.wholes()) == ["2026-12", "2027-01", "2026", "2027"]
    assert names(Period.parse("2027-01").parts())[:4] == [
        "2027-01-01",
        "2027-01-02",
        "2027-01-03",
        "2027-W01",
    ]


@pytest.mark.parametrize(
    "name", ["", "March", "2025-W53", "2026-W00", "2026-13", "2026-00", "2026-02-29", "1999"]
)
def test_what_is_no_period_is_a_usage_error(name):
    with pytest.raises(UsageError, match="not a period"):
        Period.parse(name)


def test_short_gaps_are_filled_and_long_ones_are_not():
    days = [Period("daily", date(2026, 3, day)) for day in (8, 1, 4, 1)]
    assert [[period.start.day for period in run] for run in stretches(days, 2)] == [[1, 2, 3, 4], [8]]


def test_the_week_of_the_first_plausible_day_can_be_read_back():
    week = Period.of("weekly", date(2000, 1, 1))
    assert Period.parse(week.name) == week
