"""Tells which partitions are not complete after their step has run, and what they wait for."""

from collections import Counter
from datetime import date

from learnings_assets.domain.periods import Period
from learnings_assets.domain.text.strings import plural
from learnings_assets.home.home import Home
from learnings_assets.pipeline.graph import ORDER, ROLLUPS, Request
from learnings_assets.pipeline.items.triage import untriaged_days
from learnings_assets.pipeline.patterns.find import unscanned_windows
from learnings_assets.pipeline.rollups.inputs import period_states
from learnings_assets.pipeline.sessions.pending import pending_sessions
from learnings_assets.warehouse.database import Warehouse


def waiting_periods(home: Home, tables: Warehouse, request: Request) -> dict[Period, str]:
    """Return why each incomplete partition waits. A day waits for its own work and for all before that."""
    days = _waiting_days(home, tables, request.asset)
    if request.asset not in ROLLUPS:
        return {period: days[period.start] for period in request.periods if period.start in days}
    states, waiting = period_states(tables), {}
    for period in request.periods:
        state = states.get(period)
        why = next((why for day, why in sorted(days.items()) if period.holds(day)), None)
        if not state or not state.revision:
            why = why or ("Its rollup is not built yet." if state else None)
        elif state.is_sealed:
            why = None
        if why:
            waiting[period] = why
    return waiting


def _waiting_days(home: Home, tables: Warehouse, asset: str) -> dict[date, str]:
    done = ORDER[: ORDER.index(asset) + 1]
    days: dict[date, str] = {}
    if "patterns" in done:
        windows = unscanned_windows(tables, home.settings)
        days |= {scan.day: "Its items are not searched for patterns yet." for scan in windows}
    if "items" in done:
        days |= dict.fromkeys(untriaged_days(tables), "Some of its items are not triaged yet.")
    counts = Counter(day for _, day in pending_sessions(home, tables))
    return days | {
        day: f"It has {plural(count, 'session')} still to summarize." for day, count in counts.items()
    }
