"""Reads transcripts in a pool's processes while the caller stores the batches that are ready.

A job is one batch, so memory does not grow with a transcript's size. Batches are
handed out in the order in which one process would read them, so the pool does not change the digests.
"""

from collections.abc import Iterator, Mapping
from concurrent.futures import Future

from learnings_assets import parallel
from learnings_assets.transcripts.source import Batch, Transcript, read_batch

_BYTES_A_COST = 4  # most of a transcript is passed over


def read_ahead(
    pool: parallel.ProcessPool, cursors: Mapping[Transcript, bytes | None]
) -> Iterator[Iterator[Batch]]:
    """Yield each transcript's batches after its cursor. An error is raised as that transcript's are taken."""
    costs = [transcript.unread_bytes(cursor) // _BYTES_A_COST for transcript, cursor in cursors.items()]
    if not pool.is_worth(costs):
        yield from (transcript.batches(cursor) for transcript, cursor in cursors.items())
        return
    for transcript, first in zip(cursors, pool.map(read_batch, cursors.items(), costs), strict=True):
        yield _batches(pool, transcript, first)


def _batches(pool: parallel.ProcessPool, transcript: Transcript, first: Future[Batch]) -> Iterator[Batch]:
    batch = first.result()
    while not batch.is_last:
        wait = pool.start(read_batch, (transcript, batch.cursor))  # it is read while this batch is stored
        yield batch
        batch = wait().result()
    yield batch
