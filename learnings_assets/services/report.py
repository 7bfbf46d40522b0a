"""Gathers what the report shows, from the snapshot, so that it never waits for a run."""

import hashlib
from collections.abc import Set
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import pandas as pd

from learnings_assets import frontmatter
from learnings_assets.domain.changes.change import Change, by_weight
from learnings_assets.domain.errors import MalformedError
from learnings_assets.domain.periods import Period
from learnings_assets.files import to_path, write_atomically
from learnings_assets.home.home import Home
from learnings_assets.pipeline import audit
from learnings_assets.pipeline.memory.injections import injections
from learnings_assets.report.page import Report, render
from learnings_assets.report.tables import Tables
from learnings_assets.report.work import Work
from learnings_assets.services.effect import effect_of_memory
from learnings_assets.services.lookup import file_text
from learnings_assets.services.without_excluded import without_excluded
from learnings_assets.warehouse.database import Row, Warehouse


def write_report(home: Home, file: Path) -> None:
    settings, archive, today = home.settings, home.paths.archive, home.clock.today
    with without_excluded(home) as (tables, excluded_days), ThreadPoolExecutor(1) as beside:
        # Their files are read and redacted while DuckDB answers the other queries.
        rollups = beside.submit(_with_text, tables.frame("report/select_all_rollups"), archive, excluded_days)
        ever = {"first": date.min, "last": date.max}
        seals = tables.rows("report/select_seals")
        sealed_files = {seal["file"] for seal in seals}
        report = Report(
            made_at=home.clock.now().astimezone(settings.zone),
            machine=settings.machine,
            holdout_share=settings.holdout_share,
            silent_machines=audit.silent_machines(tables, settings, today),
            machine_count=len(tables.rows("transcripts/select_heartbeats")),
            fault_count=sum(f["path"] not in sealed_files for f in tables.rows("warehouse/select_faults")),
            broken_seals=[seal | {"fault": fault} for seal in seals if (fault := _fault_of(archive, seal))],
            work=_work(tables, today),
            tables=Tables(
                loose_ends=tables.frame("report/select_loose_ends"),
                activity=tables.frame("report/select_daily_activity", **ever),
                patterns=tables.frame("patterns/select_pattern_list"),
                pattern_evidence=tables.frame("report/select_pattern_sessions"),
                tickets=tables.frame("tickets/select_all_tickets"),
                ticket_paths=tables.frame("report/select_ticket_paths"),
                spending=tables.frame("calls/count_spending", today=today),
                daily_spending=tables.frame("report/select_daily_spending", **ever),
                rollups=rollups.result(),
            ),
            # Measuring reads every digest, and finds nothing until a session has had memory.
            effect=effect_of_memory(home, tables) if any(injections(home.paths.folder)) else None,
        )
    write_atomically(file, render(report))


def _work(tables: Warehouse, today: date) -> Work:
    sessions = tables.rows("report/select_sessions")
    days = (session["day"] for session in sessions if session["day"] and session["day"] <= today)
    week = Period.of("weekly", max(days, default=today))
    weighed = by_weight(tables.select(Change, "rollups/select_changes", first=week.start, last=week.end))
    return Work(
        sessions=sessions,
        items=tables.rows("report/select_items") + tables.rows("report/select_cases"),
        changes={change["id"]: change for change in tables.rows("report/select_changes")},
        week=week,
        week_change_ids=[change.change_id for change in weighed if any(map(week.holds, change.days))],
    )


def _fault_of(archive: Path, seal: Row) -> str:
    """Return what has happened to a sealed file. The snapshot knows nothing of an edit since the last run."""
    try:
        content = (archive / to_path(seal["file"])).read_bytes()
    except OSError:
        return "deleted"
    return "" if hashlib.sha256(content).hexdigest() in seal["hashes"] else "edited"


def _with_text(rollups: pd.DataFrame, archive: Path, excluded_days: Set[date]) -> pd.DataFrame:
    """Return the rollups with their text, but for those that tell of an excluded session."""
    withheld = {
        held.name for day in excluded_days for held in (Period("daily", day), *Period("daily", day).wholes())
    }
    rollups["is_withheld"] = rollups["period"].isin(withheld)
    rollups["is_late"] &= ~rollups["is_withheld"]
    paths = zip(rollups["path"], rollups["is_withheld"], strict=True)
    return rollups.assign(body=["" if is_withheld else _body(archive, path) for path, is_withheld in paths])


def _body(archive: Path, path: str) -> str:
    """Return a rollup's text, or a remark if its file has become unreadable since the snapshot."""
    try:
        text = file_text(archive, {"path": path})
    except (MalformedError, OSError):
        text = None
    return frontmatter.body_of(text) if text else f"{path} cannot be read."
