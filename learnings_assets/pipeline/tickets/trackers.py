"""Chooses a project's tracker. A path comes from this machine's settings or sessions, and no other's."""

from collections.abc import Sequence
from pathlib import Path

from learnings_assets.domain.ledger import Filing, Naming
from learnings_assets.domain.text.file_names import file_name
from learnings_assets.domain.tickets.ticket import CROSS_PROJECT
from learnings_assets.domain.tickets.tracker import ARCHIVED, Tracker, TrackerError
from learnings_assets.files import to_path
from learnings_assets.repositories.checkouts import live_checkout
from learnings_assets.settings import Settings
from learnings_assets.trackers import github
from learnings_assets.trackers.tk import TkFolder

FOLDER, ARCHIVE = ".tickets", "archive"


def archive_tracker(archive: Path, project: str) -> Tracker:
    """Return the tracker that keeps a project's tickets in the archive."""
    return TkFolder(archive / ARCHIVED / to_path(file_name(project)), archive)


def tracker_for(
    settings: Settings, archive: Path, project: str, namings: Sequence[Naming], filed: Sequence[Filing]
) -> Tracker:
    """Return a project's tracker: the one in the settings, else a checkout's `.tickets`, else the archive.

    `filed` are the project's filings. The checkout that they went to comes first, so that a second clone
    changes nothing.
    """
    chosen = ARCHIVE if project == CROSS_PROJECT else settings.trackers.get(project, "")
    if chosen == ARCHIVE:
        return archive_tracker(archive, project)
    if chosen.startswith(github.PREFIX):
        return github.GitHub(chosen, archive.with_name("memory"))  # which `forget` empties
    if chosen:
        folder = Path(chosen).expanduser()
        return TkFolder(folder if folder.name == FOLDER else folder / FOLDER)
    used = {filing.tracker for filing in filed if filing.tracker and not filing.tracker.startswith(ARCHIVED)}
    own = [
        naming
        for naming in reversed(namings)
        if naming.machine == settings.machine
        and settings.aliases.get(naming.project, naming.project) == project
    ]
    for naming in sorted(own, key=lambda naming: f"{naming.root}/{FOLDER}" not in used):
        if naming.root.startswith("/") and _has_ticket_folder(naming):
            return TkFolder(to_path(naming.root) / FOLDER)
    if used:  # falling back on the archive would hide them, and file duplicates of what is there
        raise TrackerError(
            f"its tickets are in {min(used)}, which is not found; name its tracker in `trackers`"
        )
    return archive_tracker(archive, project)


def _has_ticket_folder(naming: Naming) -> bool:
    """Return whether a checkout has `.tickets`, and no other repository has taken over its path."""
    try:
        if not (to_path(naming.root) / FOLDER).is_dir():
            return False
    except OSError:
        return False
    checkout = live_checkout(naming.root)
    return not naming.remote or (checkout is not None and checkout.remote == naming.remote)
