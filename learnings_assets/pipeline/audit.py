"""What is wrong or waiting. Each function returns the offending rows, and none means that all is well."""

from datetime import date

from learnings_assets.archive.machines import Heartbeat
from learnings_assets.domain.periods import LEVELS, Level
from learnings_assets.domain.sessions.session import subject_of
from learnings_assets.home.home import Home
from learnings_assets.home.model_client import parked_sessions
from learnings_assets.pipeline.due import due_periods
from learnings_assets.pipeline.rollups import inputs
from learnings_assets.pipeline.sessions.pending import survey
from learnings_assets.settings import Settings
from learnings_assets.warehouse.database import Row, Warehouse


def broken_seals(tables: Warehouse, level: Level) -> list[Row]:
    return tables.rows("rollups/check_seals", level=level)


def tickets_without_evidence(tables: Warehouse) -> list[Row]:
    return tables.rows("tickets/check_lineage")


def pending_sessions(home: Home, tables: Warehouse) -> list[Row]:
    """Return each session and day that is not summarized. A parked one comes with the reason."""
    parked = parked_sessions(home.settings, tables)
    return [
        {
            "session_id": digest.session_id,
            "day": day,
            "parked": parked.get(subject_of(digest.session_id, day)),
        }
        for digest in survey(home, tables)
        for day in digest.pending_days
    ]


def unbuilt_partitions(home: Home, tables: Warehouse) -> list[Row]:
    due = sorted(due_periods(home, tables), key=lambda period: (LEVELS.index(period.level), period.start))
    return [{"level": period.level, "period": period.name} for period in due]


def silent_machines(tables: Warehouse, settings: Settings, today: date) -> list[Row]:
    return [
        {"machine": beat.machine, "captured_through": beat.captured_through}
        for beat in tables.select(Heartbeat, "transcripts/select_heartbeats")
        if beat.machine != settings.machine
        and (today - beat.captured_through).days - 1 > settings.silent_machine_days
    ]


def late_periods(tables: Warehouse) -> list[Row]:
    return [{"level": period.level, "period": period.name} for period in inputs.late_periods(tables)]
