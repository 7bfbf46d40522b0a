"""Finds patterns among a week's items and all frictions. The analyst groups, and SQL counts."""

from collections.abc import Collection
from datetime import date

from learnings_assets.domain.ledger import Naming, Scan
from learnings_assets.domain.periods import DAY
from learnings_assets.domain.sessions.session import Claim
from learnings_assets.home.home import Home
from learnings_assets.pipeline.patterns.catalogue import Catalogue, Friction
from learnings_assets.pipeline.patterns.files import PatternFiles
from learnings_assets.pipeline.patterns.instruction_files import files_of
from learnings_assets.pipeline.patterns.occurrences import record_occurrences
from learnings_assets.settings import Settings
from learnings_assets.warehouse.database import Warehouse


def unscanned_windows(tables: Warehouse, settings: Settings) -> list[Scan]:
    """Return the days whose window has changed since it was searched for patterns."""
    return tables.select(Scan, "patterns/select_unscanned_windows", window_days=settings.pattern_window_days)


def find_patterns(home: Home, days: Collection[date]) -> None:
    """Find what recurs in the whole history, and in the changed windows that end on these days.

    Every machine records its own occurrences. Only the host makes patterns of them.
    """
    record_occurrences(home)
    if not home.settings.is_host:
        return
    lookback = DAY * (home.settings.pattern_window_days - 1)
    with home.writing():
        with home.database.tables() as tables:
            scans = [scan for scan in unscanned_windows(tables, home.settings) if scan.day in days]
            frictions = (
                tables.select(Friction, "patterns/select_frictions")
                if tables.rows("patterns/select_any_occurrence")
                else []
            )
            if not scans and not frictions:
                return
            first = min(
                [
                    *(scan.day - lookback for scan in scans),
                    *(f.occurrence.day for f in frictions if f.twin_id),
                ],
                default=date.max,
            )
            claims = tables.select(Claim, "items/select_claims", first=first, last=date.max, projects=None)
            catalogue = Catalogue(tables, PatternFiles.of(home), home.paths, home.ledger, home.report)
            namings = tables.select(Naming, "transcripts/select_namings")
        claims = [claim for claim in claims if not claim.is_scripted]
        candidates = catalogue.take_in(frictions, claims)
        done: list[Scan] = []
        held_over: list[Scan] = []
        for scan in home.report.track("Finding patterns", scans or [Scan(home.clock.today, "")]):
            with home.report.attempt(f"find the patterns of {scan.day}", [scan.day]):
                window = [
                    claim for claim in claims if scan.inputs and scan.day - lookback <= claim.day <= scan.day
                ]
                # A model is not asked about a window that the next one holds whole.
                following = next((later.day for later in scans if later.day > scan.day), None)
                if home.model.has_model and following and all(c.day >= following - lookback for c in window):
                    held_over.append(scan)
                    continue
                judged = candidates if not scans or scan is scans[-1] else []  # with the latest week
                projects = {one.project for candidate in judged for one in candidate.occurrences}
                files = {
                    f"{project}: {file.name}": file.text
                    for project in sorted(projects if home.model.has_model else ())
                    for file in files_of(home.settings, [project], namings)
                    if file.text
                }
                catalogue.scan(home.model, scan.day, window, judged, files)
                done += [*held_over, scan] * bool(scan.inputs)
                held_over.clear()
                if home.model.has_model:  # too costly to repeat after a kill
                    catalogue.save(done)
        catalogue.save(done)
