"""Indexes what the digests have gained: their passages for search, and their checks for memory."""

from collections.abc import Mapping, Sequence
from functools import partial

from learnings_assets.home.home import Home
from learnings_assets.pipeline.memory.passages import read_on
from learnings_assets.search.index import IndexWriter, Progress
from learnings_assets.transcripts.digests.store import Digest


def index_digests(
    home: Home, index: IndexWriter, digests: Sequence[Digest], projects: Mapping[str, str]
) -> None:
    """Bring the index up to these digests, and drop all others. `projects` has each session's."""
    sizes, known = {digest.session_id: digest.size for digest in digests}, index.progress()
    kept = {
        name: done
        for name, done in known.items()
        if done.size <= sizes.get(name, 0) and done.project == projects[name]
    }
    index.drop_digests(known.keys() - kept.keys())
    jobs = [
        (digest, kept.get(digest.session_id, Progress(projects[digest.session_id]))) for digest in digests
    ]
    while jobs := [(digest, done) for digest, done in jobs if done.size < digest.size]:
        costs = [digest.size - done.size for digest, done in jobs]
        results, left = home.pool.map(partial(read_on, home.paths, home.settings.zone), jobs, costs), []
        for (digest, _), result in zip(
            home.report.track("Indexing conversations", jobs), results, strict=True
        ):
            with home.report.attempt(f"index session {digest.session_id} for search"):
                gain = result.result()
                index.extend_digest(digest.session_id, *gain)
                left.append((digest, gain[0]))
        jobs = left
