"""Gathers what was done, what is in progress and what is open, since a day."""

from dataclasses import dataclass
from datetime import date

from learnings_assets.analysts.offline.narrate import headline
from learnings_assets.domain.changes.attribution import FOLLOWED_DAYS
from learnings_assets.domain.changes.change import Change, Version, by_weight, release_lines
from learnings_assets.domain.changes.history import USUAL_DEFAULTS
from learnings_assets.domain.periods import DAY
from learnings_assets.home.home import Home
from learnings_assets.warehouse.database import Row, Warehouse


@dataclass(frozen=True)
class Standup:
    """Each entry has its `project` and `text`, and the id of its change, session or item."""

    since: date
    done: list[Row]
    in_progress: list[Row]
    open: list[Row]


def last_working_day(today: date, active: list[date]) -> date:
    """Return the weekday before today, or an earlier one if that had no sessions, as after a holiday."""
    weekday = today - DAY * {0: 3, 6: 2}.get(today.weekday(), 1)
    return min(weekday, max((day for day in active if day < today), default=weekday))


def standup(home: Home, since: date | None, project: str | None) -> Standup:
    today = home.clock.today
    with home.published() as tables:
        since = since or last_working_day(today, tables.column("lookup/select_active_days", project=project))
        return work_since(tables, since, today, project)


def work_since(tables: Warehouse, since: date, today: date, project: str | None) -> Standup:
    changes = by_weight(
        tables.select(Change, "rollups/select_changes", first=since - DAY * FOLLOWED_DAYS, last=today)
    )
    versions = [v for v in tables.select(Version, "changes/select_releases") if v.day >= since]
    sessions = tables.rows("lookup/select_sessions", ids=[], first=since, last=today)
    uncommitted = set(tables.column("lookup/select_editing_sessions", first=since))
    loose_ends = tables.rows("lookup/select_loose_ends", first=since)
    done: list[Row] = [{"project": name, "text": text} for name, text in release_lines(versions)]
    in_progress = []
    for change in changes:
        entry = {"project": change.project, "text": change.line(today), "change_id": change.change_id}
        entry |= {"state": change.state}
        may_be_open = change.state == "unknown" and change.branch not in (None, *USUAL_DEFAULTS)
        if change.state == "open" or (may_be_open and max(change.days) >= since):
            in_progress.append(entry)
        elif max(change.days) >= since:
            done.append(entry)
    told = {work.session_id for change in changes for work in change.work}
    for session in {s["session_id"]: s for s in sessions if s["session_id"] not in told}.values():
        if not session["is_scripted"] and session["overview"] and session["tool_call_count"] != 0:
            entry = {
                "project": session["project"],
                "text": headline(session["overview"]),
                "session_id": session["session_id"],
            }
            is_unfinished = session["is_ongoing"] or session["outcome"] == "partial"
            (in_progress if is_unfinished or session["session_id"] in uncommitted else done).append(entry)
    lists = (
        [e for e in entries if project in (None, e["project"])] for entries in (done, in_progress, loose_ends)
    )
    return Standup(since, *lists)
