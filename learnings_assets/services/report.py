"""Gathers what the report shows, from the snapshot, so that it never waits for a run."""

from datetime import date
from pathlib import Path

from learnings_assets import frontmatter
from learnings_assets.domain.errors import MalformedError
from learnings_assets.files import write_atomically
from learnings_assets.home.home import Home
from learnings_assets.pipeline import audit
from learnings_assets.report.page import Report, render
from learnings_assets.services.effect import effect_of_memory
from learnings_assets.services.lookup import file_text
from learnings_assets.warehouse.database import Row


def write_report(home: Home, file: Path) -> None:
    settings = home.settings
    with home.published() as tables:
        ever = {"first": date.min, "last": date.max}
        report = Report(
            made_at=home.clock().astimezone(settings.zone),
            machine=settings.machine,
            holdout_share=settings.holdout_share,
            counts=tables.rows("status/count_everything")[0],
            loose_ends=tables.rows("report/select_loose_ends"),
            silent_machines=audit.silent_machines(home, tables),
            machine_count=len(tables.rows("transcripts/select_heartbeats")),
            fault_count=len(tables.rows("warehouse/select_faults")),
            sessions=tables.rows("report/select_dated_sessions"),
            rollups=[row | {"body": _body(home, row)} for row in tables.rows("report/select_all_rollups")],
            activity=tables.rows("report/select_daily_activity", **ever),
            patterns=tables.rows("patterns/select_pattern_list"),
            pattern_evidence=tables.rows("report/select_pattern_sessions"),
            tickets=tables.rows("tickets/select_all_tickets"),
            ticket_paths=tables.rows("report/select_ticket_paths"),
            spending=tables.rows("calls/count_spending", today=home.today),
            daily_spending=tables.rows("report/select_daily_spending", **ever),
            effect=effect_of_memory(home, tables),
        )
    write_atomically(file, render(report))


def _body(home: Home, rollup: Row) -> str:
    """The file may have changed since the snapshot."""
    try:
        text = file_text(home, rollup)
    except (MalformedError, OSError):
        text = None
    return frontmatter.body_of(text) if text else f"{rollup['path']} cannot be read."
