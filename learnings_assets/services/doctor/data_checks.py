"""Checks what is stored: the home folder, the database, the archive's files and the transcripts."""

import os
import tempfile
from pathlib import Path

from filelock import FileLock, Timeout

from learnings_assets.archive.repository import Repository
from learnings_assets.domain.text.strings import one_line, plural
from learnings_assets.home.clock import Clock
from learnings_assets.home.digests import DigestFolder
from learnings_assets.home.mending import damaged_files
from learnings_assets.home.paths import Paths
from learnings_assets.home.run_report import RunReport, describe
from learnings_assets.pipeline.sessions.unread import all_transcripts, unread_transcripts
from learnings_assets.services.doctor.checking import NOTICE_DAYS, Results, age_days, open_snapshot
from learnings_assets.settings import Settings
from learnings_assets.system.agents import settings_file
from learnings_assets.system.json_settings import JsonSettings
from learnings_assets.warehouse.database import DamagedDatabaseError, OutdatedDatabaseError, Warehouse

_PURGE_DAYS = 30  # Claude Code's default


def check_home(paths: Paths, repository: Repository) -> Results:
    """Check that the home exists and can be written, and that no git operation is left unfinished."""
    if not paths.folder.exists():
        yield "warning", f"{paths.folder} is not set up yet.", "Run `learnings run`."
        return
    damaged = repository.damaged_files() if repository.exists else []
    if repository.exists and not damaged and not repository.is_ours_to_mend:
        repository.require_settled()
        damaged = [paths.archive / path for path, _ in damaged_files(repository)]
    if damaged:
        found = f"{plural(len(damaged), 'damaged file')}, such as {damaged[0]}."
        yield "broken", found, "Run `learnings catch-up`, which mends that."
    try:
        for folder in filter(Path.is_dir, (paths.folder, paths.archive, paths.digests)):
            if not folder.stat().st_mode & 0o200:
                raise PermissionError(f"{folder} is read-only")
            with tempfile.TemporaryFile(dir=folder) as file:
                file.write(b"\n")
    except OSError as error:
        yield (
            "broken",
            f"It cannot be written: {describe(error)}.",
            "Make it writable, with room on its disk.",
        )
    else:
        yield "ok", str(paths.folder), ""


def check_database(paths: Paths) -> Results:
    if not paths.database.exists():
        yield "ok", "The next run builds it.", ""
        return
    try:
        with (
            FileLock(paths.lock, timeout=0),
            Warehouse(paths.database, is_read_only=True) as tables,
        ):
            yield "ok", f"{plural(tables.rows('status/count_everything')[0]['sessions'], 'session')}.", ""
    except Timeout:
        yield "ok", "A run is writing it.", ""
    except OutdatedDatabaseError:
        yield "ok", "The next run rebuilds it for this version.", ""
    except DamagedDatabaseError as error:
        yield "broken", f"{error}.", "Run `learnings rebuild`."


def check_files(paths: Paths) -> Results:
    """Warn of archive files that have faults or are in quarantine."""
    with open_snapshot(paths) as tables:
        faults = tables.rows("warehouse/select_faults")
    for fault in faults:
        yield "warning", f"{fault['path']}: {fault['message']}.", "Correct the file in the archive."
    kept = [file for file in (paths.folder / "quarantine").rglob("*") if file.is_file()]
    if kept:
        found = f"{plural(len(kept), 'malformed file')} in {paths.folder / 'quarantine'}, since replaced."
        yield "warning", found, "Copy back what you need, and delete the folder."
    if not faults and not kept:
        yield "ok", "None is malformed or quarantined.", ""


def check_transcripts(
    paths: Paths, settings: Settings, clock: Clock, report: RunReport, folder: DigestFolder
) -> Results:
    """Warn of unknown record types, and of unread transcripts that Claude Code may soon delete."""
    unknown: set[str] = set()
    oldest = 0.0
    if os.access(paths.digests, os.W_OK):
        with open_snapshot(paths) as tables, folder.open() as digests:
            unknown = {name for faults in digests.faults().values() for name in faults.unknown_types}
            transcripts = all_transcripts(paths, settings, report)
            unread = unread_transcripts(settings, tables, digests, transcripts)
        oldest = max((age_days(clock, transcript.modified_ns / 1e9) for transcript in unread), default=0)
    if unknown:
        found = f"Records of unknown types were passed over: {one_line(', '.join(sorted(unknown)), 200)}."
        yield "warning", found, "Upgrade learnings, if your agent is newer."
    days = JsonSettings(settings_file()).values.get("cleanupPeriodDays", _PURGE_DAYS)
    days = days if isinstance(days, int) else _PURGE_DAYS
    purge = f"Claude Code deletes them after {plural(days, 'day')}"
    if days < NOTICE_DAYS:
        yield "warning" if days else "broken", f"{purge}.", f"Raise cleanupPeriodDays in {settings_file()}."
    elif oldest > days - NOTICE_DAYS:
        yield "warning", f"{purge}, and one is unread after {oldest:.0f}.", "Run `learnings catch-up` now."
    else:
        yield "ok", f"{purge}; what has been read is kept.", ""
