"""What is built, pending, late or broken, read from the snapshot so that it never waits for a run."""

import math
from concurrent.futures import ThreadPoolExecutor
from datetime import date

from learnings_assets.analysts.claude.budget import SUMMARIES_SHARE
from learnings_assets.domain.periods import DAY
from learnings_assets.domain.text.redaction import redact
from learnings_assets.home.home import Home
from learnings_assets.home.run_report import last_setbacks
from learnings_assets.pipeline import audit
from learnings_assets.pipeline.sessions.forced_progress import ForcedProgress
from learnings_assets.pipeline.sessions.unread import all_transcripts, unread_transcripts
from learnings_assets.warehouse.database import Row, Warehouse

_NEVER_DAYS = 3650


def status(home: Home) -> Row:
    """Return all that `learnings status` shows, in the shape of its JSON."""
    settings = home.settings
    with (
        home.published() as tables,
        home.digests.open() as digests,
        home.published() as other,
        ThreadPoolExecutor(1) as pool,
    ):
        totals = pool.submit(_totals, other, home.clock.today)  # DuckDB releases the GIL, so both cores work
        found = all_transcripts(home.paths, home.settings, home.report)
        pending = audit.pending_sessions(home, tables)
        return {
            "home": str(home.paths.folder),
            "machine": settings.machine,
            "host": settings.host,
            "analyst": settings.analyst,
            "timezone": settings.timezone,
            "remote": redact(home.repository.remote or "") or None,
            "daily_budget_usd": settings.daily_budget_usd,
            "left_undone": last_setbacks(home.paths),
            "unfinished_forced_days": ForcedProgress(home.paths, settings).span,
            "transcript_count": len(found),
            "unread_transcript_count": len(unread_transcripts(settings, tables, digests, found)),
            "pending_sessions": pending,
            "backlog": _backlog(home, tables, pending),
            "unbuilt_partitions": audit.unbuilt_partitions(home, tables),
            "late_periods": audit.late_periods(tables),
            "silent_machines": audit.silent_machines(tables, home.settings, home.clock.today),
            "transcript_faults": [
                {
                    "transcript": name,
                    "damaged_line_count": faults.damaged_count,
                    "first_damaged_line": faults.first_damaged_line or None,
                    "unknown_record_types": faults.unknown_types,
                }
                for name, faults in digests.faults().items()
            ],
            **totals.result(),
        }


def _backlog(home: Home, tables: Warehouse, pending: list[Row]) -> Row | None:
    """Return when the budget will have covered the pending sessions. `done_on` is None if it never will."""
    settings, today = home.settings, home.clock.today
    days = [row["day"] for row in pending if not row["parked"]]
    pace = tables.rows("calls/select_pace", machine=settings.machine, today=today)[0] if days else {}
    if settings.analyst == "offline" or not pace.get("summary_usd"):
        return None
    a_day = SUMMARIES_SHARE * settings.daily_budget_usd / pace["summary_usd"]
    new_a_day = (pace["recent_count"] + sum((today - day).days < 14 for day in days)) / 14
    nights = math.ceil(len(days) / (a_day - new_a_day)) if a_day > new_a_day else math.inf
    return {
        "session_count": len(days),
        "cost_usd": round(len(days) * pace["summary_usd"] / SUMMARIES_SHARE, 2),
        "done_on": today + DAY * nights if nights < _NEVER_DAYS else None,
    }


def _totals(tables: Warehouse, today: date) -> Row:
    spending = tables.rows("calls/count_spending", today=today)
    return {
        "counts": tables.rows("status/count_everything")[0],
        "held_tickets": tables.rows("status/count_held_tickets"),
        "new_tickets": tables.rows("status/count_kept_tickets")[0],
        "unactioned_patterns": [
            row for row in tables.rows("patterns/select_pattern_list") if row["needs_a_person"]
        ],
        "spent_today_usd": round(sum(row["today_usd"] for row in spending), 6),
        "spending": spending,
        "rejections": tables.rows("status/count_rejections"),
        "tickets_without_evidence": audit.tickets_without_evidence(tables),
        "faults": tables.rows("warehouse/select_faults"),
    }
