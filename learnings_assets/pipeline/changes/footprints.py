"""Records what sessions did to their repositories, from the digests. No model is asked."""

from collections.abc import Sequence
from datetime import tzinfo
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from learnings_assets.domain.changes.footprint import FootprintReader
from learnings_assets.domain.ledger import Footprint, Naming
from learnings_assets.domain.projects import normal_path
from learnings_assets.domain.sessions.session import UNKNOWN
from learnings_assets.domain.sessions.turns import in_order
from learnings_assets.repositories.checkouts import top_folder, working_trees
from learnings_assets.transcripts.digests.store import Digest, read_windows

if TYPE_CHECKING:  # the processes that read the digests need no DuckDB
    from learnings_assets.home.home import Home


def record_footprints(home: "Home", digests: Sequence[Digest]) -> None:
    """Record the footprint of each of these digests that has grown since its last."""
    with home.database.tables() as tables:
        sizes = {
            row["session_id"]: row["digest_size"] for row in tables.rows("changes/select_footprint_sizes")
        }
        namings = tables.select(Naming, "transcripts/select_namings")
    here = {naming.folder: naming for naming in namings if naming.machine == home.settings.machine}

    trees_of = cache(working_trees)

    @cache
    def located(folder: str) -> tuple[str, list[str]]:
        """Return a folder's project, and the folders that a path within its repository may start from."""
        naming = here.get(normal := normal_path(folder))
        root = naming.root if naming else normal
        top = top_folder(folder) if naming and naming.is_repository and root != normal else ""
        is_below = not top and normal.startswith(f"{root}/") and not Path(normal, ".git").exists()
        roots = [root] if is_below else [normal_path(top) or normal, root]
        roots = (
            [*(tree for tree in trees_of(root) if tree != root), *roots]
            if naming and naming.is_repository
            else roots
        )
        return naming.project if naming else UNKNOWN, [root for root in roots if root]

    grown = [digest for digest in digests if digest.size > sizes.get(digest.session_id, 0)]
    jobs = [(digest, *located(digest.place.folder if digest.place else "")) for digest in grown]
    work = partial(_footprint, home.paths.digests, home.settings.zone)
    results = home.pool.map(work, jobs, [digest.size for digest in grown])
    found = []
    for digest, result in zip(grown, results, strict=True):
        with home.report.attempt(f"find the commits of session {digest.session_id}"):
            found.append(result.result())
    home.ledger.record(sorted(found, key=lambda footprint: footprint.session_id))


def _footprint(folder: Path, zone: tzinfo, job: tuple[Digest, str, list[str]]) -> Footprint:
    digest, project, roots = job
    reader = FootprintReader(digest.place.folder if digest.place else "", roots, zone)
    for events in read_windows(folder, digest):
        reader.read(in_order(events))  # rewound turns too: their commits were made
    return reader.footprint(digest.session_id, project, digest.size)
