"""Chooses a project's tracker. A path comes from this machine's settings or sessions, and no other's."""

from collections.abc import Sequence
from pathlib import Path

from learnings_assets.domain.ledger import Filing, Naming
from learnings_assets.domain.text.file_names import file_name
from learnings_assets.domain.tickets.ticket import CROSS_PROJECT
from learnings_assets.domain.tickets.tracker import ARCHIVED, Tracker, TrackerError
from learnings_assets.files import to_path
from learnings_assets.home.home import Home
from learnings_assets.repositories.checkouts import live_checkout
from learnings_assets.trackers import github
from learnings_assets.trackers.tk import TkFolder

FOLDER, ARCHIVE = ".tickets", "archive"


def archive_tracker(home: Home, project: str) -> Tracker:
    return TkFolder(home.paths.archive / ARCHIVED / to_path(file_name(project)), home.paths.archive)


def tracker_for(home: Home, project: str, namings: Sequence[Naming], filed: Sequence[Filing]) -> Tracker:
    """`filed` are the project's own. Where they went comes first, so that a second clone changes nothing."""
    settings = home.settings
    chosen = ARCHIVE if project == CROSS_PROJECT else settings.trackers.get(project, "")
    if chosen == ARCHIVE:
        return archive_tracker(home, project)
    if chosen.startswith(github.PREFIX):
        return github.GitHub(chosen)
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
        if naming.root.startswith("/") and _is_tracked(naming):
            return TkFolder(to_path(naming.root) / FOLDER)
    if used:  # falling back on the archive would hide them, and file twins of what is there
        raise TrackerError(
            f"its tickets are in {min(used)}, which is not found; name its tracker in `trackers`"
        )
    return archive_tracker(home, project)


def _is_tracked(naming: Naming) -> bool:
    """Another repository may have taken over the path since."""
    try:
        if not (to_path(naming.root) / FOLDER).is_dir():
            return False
    except OSError:
        return False
    checkout = live_checkout(naming.root)
    return not naming.remote or (checkout is not None and checkout.remote == naming.remote)
