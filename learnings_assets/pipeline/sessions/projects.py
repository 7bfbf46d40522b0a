"""Records which project each session's folder is in, while the folder is likeliest to exist."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from learnings_assets.domain.ledger import Naming
from learnings_assets.domain.projects import Checkout, Projects, is_same_remote, normal_path, normal_remote
from learnings_assets.domain.sessions.events import Place
from learnings_assets.home.home import Home
from learnings_assets.pipeline.sessions.exclusion import Exclusion
from learnings_assets.pipeline.sessions.unread import all_transcripts
from learnings_assets.repositories.checkouts import has_commit, likely_checkout, live_checkout, telling_commit
from learnings_assets.transcripts.digests.files import name_of, read_events
from learnings_assets.transcripts.digests.store import Digest


def name_projects(home: Home, grown: Sequence[Digest]) -> None:
    with home.database.tables() as tables:
        projects = Projects(tables.select(Naming, "transcripts/select_namings"), home.settings.machine)
        exclusion = Exclusion(home.settings, tables)
    named = {naming.folder: naming for naming in projects.here}
    with home.digests.open() as digests:
        unnamed = [d for d in digests.all() if d.place and normal_path(d.place.folder) not in named]
        if home.settings.exclude:
            exclusion.allowed(digests.unread(all_transcripts(home.paths, home.settings, home.report), False))
    sessions: dict[str, list[tuple[Place, Digest]]] = defaultdict(list)
    for digest in [*unnamed, *grown]:
        if digest.place and not exclusion.covers(digest.place):
            sessions[normal_path(digest.place.folder)].append((digest.place, digest))
    places = {
        folder: next((place for place, _ in reversed(held) if place.remote), held[0][0])
        for folder, held in sessions.items()
    }
    live = {
        f: live_checkout(place.folder) for f, place in home.report.track("Finding projects", places.items())
    }
    for checkout in {*exclusion.refused, *(found for found in live.values() if found and found.refusal)}:
        home.report.warnings.append(
            f"git will not read {checkout.root} ({checkout.refusal.rstrip('.')}). `exclude` holds "
            f"there all the "
            "same, but its commits are not followed."
        )
    namings = []
    # Folders that say what they are go first: the others are recognised by them.
    for folder in sorted(places, key=lambda folder: not (live[folder] or places[folder].remote)):
        earlier, found = named.get(folder), live[folder]
        found = found if found and found.is_repository else None
        checkout = found or (
            Checkout.of(earlier)
            if earlier
            else likely_checkout(places[folder], map(Checkout.of, projects.here))
        )
        former = list(_former_repositories(home, sessions[folder], checkout, projects))
        namings += [projects.name(folder, other) for other in former]
        if found and (former or not earlier or Checkout.of(earlier) != Checkout.of(found)):
            namings.append(
                projects.name(folder, found, telling_commit(found.root), partial(has_commit, found.root))
            )
        elif not found and (former or not earlier):
            namings.append(projects.name(folder, checkout))
    home.ledger.record(namings)


def _former_repositories(
    home: Home, sessions: Sequence[tuple[Place, Digest]], now: Checkout, projects: Projects
) -> Iterator[Checkout]:
    """Yield the other repositories that a folder has held, as sessions from before its present clone name
    them."""
    seen = [now.remote, *(n.remote for n in projects.here if n.folder == normal_path(sessions[0][0].folder))]
    for place, digest in sessions:
        remote = normal_remote(place.remote)
        if remote and not any(is_same_remote(remote, other) for other in seen):
            began_at = next(
                event.at for event, _ in read_events(home.paths.digests / name_of(digest.session_id))
            )
            if not now.clone or began_at * 10**9 < int(now.clone.partition(":")[0]):
                seen.append(remote)
                yield Checkout("", remote, is_repository=True)
