"""The analyst's steps in the order of the assets, for work that needs no record in Dagster."""

from collections.abc import Collection

from learnings_assets.domain.periods import LEVELS, Period, days_among
from learnings_assets.home.home import Home
from learnings_assets.pipeline.items.triage import triage_days
from learnings_assets.pipeline.patterns.find import find_patterns
from learnings_assets.pipeline.rollups.build import build_rollups
from learnings_assets.pipeline.sessions.summarize import summarize_days


def analyse_days(home: Home, periods: Collection[Period], is_forced: bool = False) -> None:
    days = days_among(periods)
    with home.writing():
        summarize_days(home, days, is_forced)
        triage_days(home, days)
        find_patterns(home, days)


def roll_up(home: Home, periods: Collection[Period], is_forced: bool = False) -> None:
    with home.writing():
        for level in LEVELS:
            build_rollups(home, [period for period in periods if period.level == level], is_forced)
