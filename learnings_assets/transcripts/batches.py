"""Turns what is new in a transcript into redacted events. It stores nothing, so any process can do it."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import cast

import msgspec
from msgspec import Struct

from learnings_assets.domain.sessions.events import Action, Event
from learnings_assets.transcripts.discovery import AnyReader, Transcript
from learnings_assets.transcripts.lines import whole_lines

BATCH_BYTES = 8 * 2**20  # of transcript
READER = msgspec.json.Decoder(AnyReader)
_SEAM_BYTES = 1024

Cursor = tuple[int, bytes, bytes]  # the offset, its seam and the reader, as the index has them


class Batch(Struct):
    events: list[tuple[str, Event]]  # each with its session's id
    leaves: list[tuple[str, str, int]]
    reader: AnyReader  # as it stands after them
    offset: int
    damaged_count: int  # of the lines since the cursor
    is_last: bool

    def __post_init__(self) -> None:
        """A digest leaves out what is the default itself, and not a copy that another process has sent."""
        for _, event in self.events:
            event.action = cast(Action, sys.intern(event.action))


def seam(transcript: Transcript, offset: int) -> bytes:
    return hashlib.sha256(transcript.peek(offset - _SEAM_BYTES, min(offset, _SEAM_BYTES))).digest()


def batches(transcript: Transcript, cursor: Cursor | None) -> Iterator[Batch]:
    reader, offset = _resume(transcript, cursor)
    damaged_before, start = reader.damaged_count, offset
    events: list[tuple[str, Event]] = []

    def batch(is_last: bool) -> Batch:
        leaves, reader.leaves = reader.leaves, []
        return Batch(events, leaves, reader, offset, reader.damaged_count - damaged_before, is_last)

    # An earlier read may have ended on a complete record that had no line end yet.
    is_mid_line = offset > 0 and transcript.peek(offset - 1, 1) != b"\n"
    for line, offset in whole_lines(transcript.path, start):
        reader.line -= is_mid_line
        is_mid_line = False
        events += reader.read(line)
        if offset - start > BATCH_BYTES:
            yield batch(is_last=False)
            events, start = [], offset
    yield batch(is_last=True)


def _resume(transcript: Transcript, cursor: Cursor | None) -> tuple[AnyReader, int]:
    if cursor and cursor[1] == seam(transcript, cursor[0]):
        with suppress(msgspec.DecodeError):  # saved by another version
            return READER.decode(cursor[2]), cursor[0]
    return transcript.new_reader(), 0
