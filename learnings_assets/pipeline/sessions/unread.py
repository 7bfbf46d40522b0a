"""Finds this machine's transcripts, and those among them with turns that are not in the digests yet."""

from collections.abc import Sequence
from pathlib import Path

from learnings_assets.home.paths import Paths
from learnings_assets.home.receipt import installed_claude_folders
from learnings_assets.home.run_report import RunReport, describe
from learnings_assets.pipeline.sessions.exclusion import Exclusion
from learnings_assets.settings import Settings
from learnings_assets.transcripts.digests.store import Digests
from learnings_assets.transcripts.discovery import find_transcripts, transcript_folders, with_copies_marked
from learnings_assets.transcripts.source import Transcript
from learnings_assets.warehouse.database import Warehouse


def all_transcripts(
    paths: Paths, settings: Settings, report: RunReport, handed: Sequence[Path] = ()
) -> list[Transcript]:
    """Return the transcripts in this machine's folders, and those that a hook has `handed` over.

    The latter may be of a client with another config folder.
    """

    def warn(error: OSError) -> None:
        report.warnings.append(f"A transcript or folder cannot be read: {describe(error)}")

    handed = handed if settings.read_agent_folders else ()
    folders = transcript_folders(settings, installed_claude_folders(paths))
    found = find_transcripts(folders, warn, handed)
    # A folder of transcripts may hold the home, whose digests and ledger are JSONL too.
    ours = (f"{paths.digests}/", f"{paths.archive}/")
    return with_copies_marked([t for t in found if not t.file.startswith(ours)], folders)


def unread_transcripts(
    settings: Settings, tables: Warehouse, digests: Digests, found: list[Transcript], will_read: bool = False
) -> list[Transcript]:
    """Return those of `found` that have changed since they were read, and are not excluded."""
    return Exclusion(settings, tables).allowed(digests.unread(found, will_read))
