"""Gathers what the report shows, from the snapshot, so that it never waits for a run."""

from datetime import date
from pathlib import Path

from learnings_assets import frontmatter
from learnings_assets.domain.errors import MalformedError
from learnings_assets.files import write_atomically
from learnings_assets.home.home import Home
from learnings_assets.pipeline import audit
from learnings_assets.report.page import Report, render
from learnings_assets.report.tables import Tables
from learnings_assets.services.effect import effect_of_memory
from learnings_assets.services.lookup import file_text


def write_report(home: Home, file: Path) -> None:
    settings = home.settings
    with home.published() as tables:
        ever = {"first": date.min, "last": date.max}
        rollups = tables.frame("report/select_all_rollups")
        report = Report(
            made_at=home.clock.now().astimezone(settings.zone),
            machine=settings.machine,
            holdout_share=settings.holdout_share,
            counts=tables.rows("status/count_everything")[0],
            silent_machines=audit.silent_machines(tables, settings, home.clock.today),
            machine_count=len(tables.rows("transcripts/select_heartbeats")),
            fault_count=len(tables.rows("warehouse/select_faults")),
            tables=Tables(
                loose_ends=tables.frame("report/select_loose_ends"),
                sessions=tables.frame("report/select_dated_sessions"),
                rollups=rollups.assign(
                    body=[_rollup_body(home.paths.archive, path) for path in rollups["path"]]
                ),
                activity=tables.frame("report/select_daily_activity", **ever),
                patterns=tables.frame("patterns/select_pattern_list"),
                pattern_evidence=tables.frame("report/select_pattern_sessions"),
                tickets=tables.frame("tickets/select_all_tickets"),
                ticket_paths=tables.frame("report/select_ticket_paths"),
                spending=tables.frame("calls/count_spending", today=home.clock.today),
                daily_spending=tables.frame("report/select_daily_spending", **ever),
            ),
            effect=effect_of_memory(home, tables),
        )
    write_atomically(file, render(report))


def _rollup_body(archive: Path, path: str) -> str:
    """Return a rollup's text, or a remark if its file has become unreadable since the snapshot."""
    try:
        text = file_text(archive, {"path": path})
    except (MalformedError, OSError):
        text = None
    return frontmatter.body_of(text) if text else f"{path} cannot be read."
