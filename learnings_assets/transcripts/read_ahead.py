"""Reads transcripts in a pool's processes while the caller stores the batches that are ready.

A job is one batch, or a few small ones, so memory does not grow with a transcript's size. Batches are
handed out in the order in which one process would read them, so the pool does not change the digests.
"""

from collections.abc import Iterator, Mapping
from itertools import zip_longest

from learnings_assets import parallel
from learnings_assets.transcripts.source import Batch, Transcript, read_batch

_GROUP_BYTES = 2**20  # small transcripts share a job, since sending one can cost more than reading them

_Position = tuple[Transcript, bytes | None]  # a transcript and a cursor


def read_ahead(
    pool: parallel.ProcessPool, cursors: Mapping[Transcript, bytes | None]
) -> Iterator[Iterator[Batch]]:
    """Yield each transcript's batches after its cursor. An error is raised as that transcript's are taken."""
    sizes = {transcript: transcript.unread_bytes(cursor) for transcript, cursor in cursors.items()}
    if sum(sizes.values()) < parallel.POOL_BYTES or pool.size == 1:
        yield from (transcript.batches(cursor) for transcript, cursor in cursors.items())
        return
    groups: list[list[_Position]] = []
    size = 0
    for transcript, cursor in cursors.items():
        size += sizes[transcript]
        if not groups or size > _GROUP_BYTES:
            groups.append([])
            size = sizes[transcript]
        groups[-1].append((transcript, cursor))
    for group, future in zip(groups, pool.map(_read_group, groups, is_long=True), strict=True):
        for position, first in zip_longest(group, [] if future.exception() else future.result()):
            yield _batches(pool, position, first)


def _batches(pool: parallel.ProcessPool, position: _Position, first: Batch | None) -> Iterator[Batch]:
    batch = first or pool.start(read_batch, position)().result()
    while not batch.is_last:
        wait = pool.start(read_batch, (position[0], batch.cursor))  # it is read while this batch is stored
        yield batch
        batch = wait().result()
    yield batch


def _read_group(positions: list[_Position]) -> list[Batch | None]:
    """Read one batch at each position. One that fails is None, and raises when it is read again alone."""
    batches: list[Batch | None] = []
    for position in positions:
        try:
            batches.append(read_batch(position))
        except Exception:
            batches.append(None)
    return batches
