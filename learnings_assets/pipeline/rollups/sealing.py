"""Finds what keeps a period from being sealed."""

from datetime import date

from learnings_assets.archive.machines import Heartbeat
from learnings_assets.domain.periods import DAY, local_day
from learnings_assets.domain.rollups import SealingRule
from learnings_assets.home.home import Home
from learnings_assets.pipeline.items.triage import untriaged_days
from learnings_assets.pipeline.patterns.find import unscanned_windows
from learnings_assets.pipeline.sessions.pending import pending_session_days, read_through
from learnings_assets.pipeline.sessions.unread import all_transcripts, unread_transcripts
from learnings_assets.warehouse.database import Warehouse


def unfinished_days(home: Home, tables: Warehouse) -> set[date]:
    """Return the days with turns to summarize, items to triage or a window to search."""
    unscanned = {scan.day for scan in unscanned_windows(tables, home.settings)}
    return pending_session_days(home, tables) | untriaged_days(tables) | unscanned


def unread_days(home: Home, tables: Warehouse) -> set[date]:
    """Return the days on which a transcript may have turns that are not in the digests yet."""
    with home.digests.open() as digests:
        transcripts = all_transcripts(home.paths, home.settings, home.report)
        unread = unread_transcripts(home.settings, tables, digests, transcripts)
        spans = {tuple(local_day(at, home.settings.zone) for at in digests.unread_span(t)) for t in unread}
    return {first + DAY * number for first, last in spans for number in range((last - first).days + 1)}


def sealing_rule(home: Home, tables: Warehouse) -> SealingRule:
    settings = home.settings
    heartbeats = tables.select(Heartbeat, "transcripts/select_heartbeats")
    others = tuple(beat.captured_through for beat in heartbeats if beat.machine != settings.machine)
    read = read_through(home.digests, settings.zone)
    return SealingRule(home.clock.today, read, others, settings.silent_machine_days)
