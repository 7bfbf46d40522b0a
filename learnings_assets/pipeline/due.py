"""Compares what each period holds with what was built from it, and returns the periods that are due."""

from contextlib import suppress
from datetime import date

from learnings_assets.domain.errors import LearningsError
from learnings_assets.domain.periods import DAY, PLAUSIBLE_YEARS, Period, days_among, local_day
from learnings_assets.home.home import Home
from learnings_assets.pipeline.items.triage import unjudged_followups, unprocessed_sessions
from learnings_assets.pipeline.rollups.inputs import gather_briefs, inputs_of, period_states, sealed_early
from learnings_assets.pipeline.rollups.sealing import sealing_rule, unfinished_days
from learnings_assets.pipeline.sessions.pending import (
    pending_session_days,
    session_files,
    survey,
)
from learnings_assets.pipeline.sessions.unread import all_transcripts
from learnings_assets.warehouse.database import Warehouse


def pending_periods(home: Home, tables: Warehouse) -> set[Period]:
    return {Period("daily", day) for day in pending_session_days(home, tables) if day <= home.clock.today}


def due_periods(home: Home, tables: Warehouse) -> set[Period]:
    """Return the periods whose inputs differ from what was built, as after a missed night."""
    if not home.settings.is_host:
        return pending_periods(home, tables)
    states = period_states(tables)
    unfinished, rule = unfinished_days(home, tables), sealing_rule(home, tables)
    days = unfinished | {session.day for session in unprocessed_sessions(tables)}
    due = {Period("daily", day) for day in days}
    due |= {Period("daily", home.clock.today)} if unjudged_followups(home, tables) else set()
    # Items that are yet to be found will also be in the pattern windows of the days that follow.
    reach = range(1, home.settings.pattern_window_days)
    following = {Period("daily", day + DAY * n) for day in pending_session_days(home, tables) for n in reach}
    due |= {period for period in following if period in states and states[period].counts.item_count}
    due |= {period for period, state in states.items() if not state.revision}
    due |= sealed_early(tables, home.clock.now())
    open_periods = [period for period, state in states.items() if state.revision and not state.is_sealed]
    for brief in gather_briefs(home, tables, states, open_periods, is_whole=False):
        if inputs_of(brief) != states[brief.period].inputs or rule.allows(brief.period, unfinished):
            due.add(brief.period)
    # What is narrated from a part that is due is due itself, unless it is sealed or would be empty.
    for whole in {whole for period in due if period.start <= home.clock.today for whole in period.wholes()}:
        if not states[whole].is_sealed if whole in states else any(map(whole.holds, days)):
            due.add(whole)
    return {period for period in due if period.start <= home.clock.today}


def active_periods(home: Home, tables: Warehouse) -> set[Period]:
    """Return every period, up to today's, that has sessions or will once they are summarized."""
    days = [Period("daily", day) for day in pending_session_days(home, tables)]
    periods = {*period_states(tables), *days, *(whole for day in days for whole in day.wholes())}
    return {period for period in periods if period.start <= home.clock.today}


def periods_between(home: Home, tables: Warehouse, first: date, last: date, is_forced: bool) -> set[Period]:
    """Return what a backfill of these days builds. Forced, it takes only days that can be analysed again."""
    days = days_among(active_periods(home, tables))
    if is_forced:
        files = session_files(tables)
        days = {
            day
            for digest in survey(home, tables)
            for day in [
                *digest.pending_days,
                *(f.day for f in files.get(digest.session_id, ()) if f.watermark),
            ]
        }
    chosen = {Period("daily", day) for day in days if first <= day <= min(last, home.clock.today)}
    return chosen | {whole for day in chosen for whole in day.wholes()}


def unsummarized_periods(home: Home, tables: Warehouse) -> set[Period]:
    """Return the periods whose every session still waits for the analyst, and which so have no rows."""
    days = [Period("daily", day) for day in pending_session_days(home, tables)]
    return (
        {*days, *(whole for day in days for whole in day.wholes())} - period_states(tables).keys()
        if days
        else set()
    )


def first_day(home: Home) -> date:
    """Return where the history starts, as far as can be told without the lock or reading transcripts.

    Reading them must not move it forward: a run loads the definitions anew, and would lack a partition
    that the UI offered.
    """
    days, moments = [home.clock.today], list[int]()
    for file in (home.paths.archive / "sessions").glob("*/*.md"):
        with suppress(ValueError):
            days.append(date.fromisoformat(file.name[:10]))
    unread = all_transcripts(home.paths, home.settings, home.report)
    if home.paths.snapshot.exists():
        with suppress(LearningsError), Warehouse(home.paths.snapshot, is_read_only=True) as tables:
            days += filter(None, tables.column("sessions/select_first_day"))
    if (home.paths.folder / "digests").exists():
        with home.digests.open() as digests:
            days += [day for digest in digests.all() for day in digest.pending_days]
            unread = digests.unread(unread, will_read=False)
            moments += filter(None, [digests.began_at])
    moments += [transcript.began_at() for transcript in unread]
    days += [local_day(at, home.settings.zone) for at in moments]
    return min(day for day in days if day.year in PLAUSIBLE_YEARS)
