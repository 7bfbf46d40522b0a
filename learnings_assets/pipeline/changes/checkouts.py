"""Chooses the checkout to look at for a project, and reads it and, where configured, GitHub."""

from collections.abc import Sequence
from datetime import date, datetime, time
from pathlib import Path

from learnings_assets.domain.changes.attribution import Look
from learnings_assets.domain.changes.history import History
from learnings_assets.domain.ledger import Naming
from learnings_assets.domain.periods import DAY
from learnings_assets.domain.projects import is_same_remote
from learnings_assets.domain.tickets.tracker import TrackerError
from learnings_assets.files import to_path, to_text
from learnings_assets.git import GitError
from learnings_assets.home.home import Home
from learnings_assets.repositories.checkouts import live_checkout
from learnings_assets.repositories.log import read_history
from learnings_assets.settings import Settings
from learnings_assets.trackers import github


def checkouts_of(settings: Settings, project: str, namings: Sequence[Naming]) -> list[Path]:
    """Return a project's checkouts here: the one in the settings, or else those that sessions ran in.

    A path comes from this machine's settings or sessions, and no other's.
    """
    if chosen := settings.checkouts.get(project):
        return [path] if live_checkout(to_text(path := Path(chosen).expanduser())) else []
    own = [
        n
        for n in _namings_of(settings, project, namings)
        if n.machine == settings.machine and n.is_repository
    ]
    places = dict.fromkeys((n.root, n.remote, n.clone) for n in own)
    found = ((live_checkout(root), remote, clone) for root, remote, clone in places)
    # Another repository may have taken over the path.
    roots = (
        live.root
        for live, remote, clone in found
        if live
        and live.is_repository
        and not live.refusal
        and (not remote or is_same_remote(remote, live.remote) or (clone and clone == live.clone))
    )
    return [to_path(root) for root in dict.fromkeys(roots)]


def look_at(
    home: Home, project: str, roots: Sequence[Path], namings: Sequence[Naming], since: date, is_online: bool
) -> Look:
    """Read what has landed from the day before `since` on, in the checkout that is most up to date."""
    settings, histories, hosted = home.settings, [History()], []
    for root in roots:
        try:
            histories.append(
                read_history(root, int(datetime.combine(since - DAY, time(), settings.zone).timestamp()))
            )
        except GitError as error:
            home.report.warnings.append(f"The checkout {root} could not be read: {error}.")
    if is_online and (tracker := settings.trackers.get(project, "")).startswith(github.PREFIX):
        try:
            hosted = github.GitHub(tracker).pull_requests()
        except TrackerError as error:
            home.report.warnings.append(f"The pull requests of {project} could not be read: {error}.")
    history = max(histories, key=lambda h: (h.is_whole, h.fetched_at, len(h.commits)))
    history.branches = {name: tip for other in [*histories, history] for name, tip in other.branches.items()}
    remotes = {
        n.remote.casefold() for n in _namings_of(settings, project, namings) if not n.remote.startswith("/")
    }
    return Look(project, history, remotes - {""}, hosted, home.clock.now().timestamp(), settings.zone)


def _namings_of(settings: Settings, project: str, namings: Sequence[Naming]) -> list[Naming]:
    return [naming for naming in namings if settings.aliases.get(naming.project, naming.project) == project]
