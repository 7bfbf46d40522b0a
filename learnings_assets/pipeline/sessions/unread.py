"""Finds this machine's transcripts, and those among them with turns that are not in the digests yet."""

from collections.abc import Sequence
from pathlib import Path

from learnings_assets.home.home import Home
from learnings_assets.home.run_report import describe
from learnings_assets.pipeline.sessions.exclusion import Exclusion
from learnings_assets.transcripts.digests.store import Digests
from learnings_assets.transcripts.discovery import find_transcripts, transcript_folders
from learnings_assets.transcripts.source import Transcript
from learnings_assets.warehouse.database import Warehouse


def all_transcripts(home: Home, handed: Sequence[Path] = ()) -> list[Transcript]:
    """A transcript that a hook has handed over may be of a client with another config folder."""

    def report(error: OSError) -> None:
        home.report.warnings.append(f"A transcript or folder cannot be read: {describe(error)}")

    handed = handed if home.settings.read_agent_folders else ()
    found = find_transcripts(transcript_folders(home.settings), report, handed)
    # A folder of transcripts may hold the home, whose digests and ledger are JSONL too.
    ours = (f"{home.paths.folder}/digests/", f"{home.paths.archive}/")
    return [transcript for transcript in found if not transcript.file.startswith(ours)]


def unread_transcripts(
    home: Home,
    tables: Warehouse,
    digests: Digests,
    found: list[Transcript] | None = None,
    will_read: bool = False,
) -> list[Transcript]:
    return Exclusion(home.settings, tables).allowed(
        digests.unread(all_transcripts(home) if found is None else found, will_read)
    )
