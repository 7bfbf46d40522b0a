"""The protocol between an agent's way of storing sessions and the digests.

A `Source` finds transcripts, and a `Transcript` turns what follows a cursor into a `Batch` of events.
Only the transcript knows what its cursor means. The digests drop every event whose id they have seen,
so a transcript that cannot continue from a cursor starts again from its beginning.

A cursor for appended JSONL is a byte offset with the reader's state, and for rows in a database the last row
that will not change again. A document that is rewritten needs none. Whoever writes a source should know:

- A transcript is read when its `size` or `modified_ns` has changed. In a database, take both from the
  session's own rows, and give each session a `key`.
- The first event with an id is kept, so leave a message that is still being written for a later read.
- Every text passes through `condense`, including text in the cursor.
- A session begins with a `start` event. A subagent's events get its parent's session id.
- The agent's files are opened read-only.
"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, Protocol, cast

from msgspec import Struct

from learnings_assets.domain.errors import LearningsError
from learnings_assets.domain.sessions.events import Action, Event, Place
from learnings_assets.files import to_text

BATCH_BYTES = 8 * 2**20  # how much of a transcript one batch should cover


class Faults(Struct, frozen=True):
    """What was passed over in a transcript, from its beginning."""

    damaged_count: int = 0
    first_damaged_line: int = 0
    unknown_types: dict[str, int] = {}  # how many records had each
    is_foreign: bool = False  # no record is one of a known agent

    def __bool__(self) -> bool:
        return bool(self.damaged_count or self.unknown_types)


class Batch(Struct):
    """The redacted events of one stretch of a transcript."""

    events: list[tuple[str, Event]]  # each with the id of the session that it counts for
    cursor: bytes  # where the next batch starts
    is_last: bool = True
    faults: Faults = Faults()
    new_damaged_count: int = 0  # of this stretch alone
    # The session, id and time of each record that a title could name.
    leaves: list[tuple[str, str, int]] = []

    def __post_init__(self) -> None:
        # msgspec omits a default only if it is the same object, which an unpickled string is not.
        # Without this, a digest's bytes would depend on which process read the transcript.
        for _, event in self.events:
            event.action = cast(Action, sys.intern(event.action))


class Seniority(NamedTuple):
    """The order of reading. Turns that several transcripts repeat are credited to the one read first."""

    is_subagent: bool
    is_fork: bool
    first_time: str  # ISO 8601
    last_time: str
    name: str


class Transcript(Struct, frozen=True):
    """One session's records, as they were found. A source's subclass must define `read`.

    The other methods have defaults that are built on `read`; override one where the format has a cheaper
    or more exact answer. A transcript is pickled for other processes, so it holds no open file.
    """

    file: str  # making a Path for each of thousands would take longer than finding them
    size: int  # in bytes; an estimate will do
    modified_ns: int
    key: str = ""  # the session's id, in a file that holds several
    is_copy: bool = False  # its original was found too, and is read first

    @property
    def path(self) -> Path:
        return Path(self.file)

    @property
    def name(self) -> str:
        """What evidence, messages and the digests call it."""
        return f"{to_text(self.file)}#{self.key}" if self.key else to_text(self.file)

    @property
    def short_name(self) -> str:
        """The part of its name that a person could take for a session's id."""
        return self.key or self.path.stem

    @property
    def version(self) -> str:
        """A text that changes whenever there may be something new to read."""
        return f"{self.size}:{self.modified_ns}"

    def read(self, cursor: bytes | None) -> Batch:
        """Read one batch after `cursor`, or from the beginning if it is None or no longer fits."""
        raise NotImplementedError

    def batches(self, cursor: bytes | None) -> Iterator[Batch]:
        """Read all batches after `cursor`, one at a time."""
        while not (batch := read_batch((self, cursor))).is_last:
            yield batch
            cursor = batch.cursor
        yield batch

    def preview(self) -> Iterator[tuple[str, Event]]:
        """Yield events from the beginning, for callers that stop at the first few."""
        with suppress(Exception):  # reported when the transcript is read
            for batch in self.batches(None):
                yield from batch.events

    def began_at(self) -> int:
        """The time of its first record in epoch seconds, or else its modification time."""
        return next((event.at for _, event in self.preview()), self.modified_ns // 10**9)

    def place(self) -> Place | None:
        """Where its session began."""
        return next((event.place for _, event in self.preview() if event.place), None)

    def owner(self) -> str:
        """The id of the session that its turns count for. A subagent's count for its parent."""
        return next((session_id for session_id, _ in self.preview()), self.short_name)

    def mentions(self, session_id: str) -> bool:
        """Whether it is that session's transcript, or that of one of its forks or subagents."""
        return session_id in (self.short_name, self.owner())

    def seniority(self) -> Seniority:
        """A sort key that puts an original before its forks and subagents."""
        return Seniority(
            False, False, datetime.fromtimestamp(self.began_at(), UTC).isoformat(), "", self.name
        )

    def unread_bytes(self, cursor: bytes | None) -> int:
        """Roughly how much follows `cursor`."""
        return self.size

    def unread_span(self, cursor: bytes | None) -> tuple[int, int]:
        """The first and last moment, in epoch seconds, at which the records after `cursor` may lie."""
        first = self.began_at()
        return first, max(first, self.modified_ns // 10**9)


class Source(Protocol):
    """Finds the transcripts that are stored in one way. `agents.SOURCES` lists all sources."""

    def usual_folders(self) -> list[Path]:
        """Where the agent keeps its sessions on this machine: folders, or single files."""

    def transcripts_in(self, file: str) -> Iterable[Transcript]:
        """The transcripts in a file, or none if it is another source's.

        Every run asks about every file, so look at the name before opening it.
        """

    def related_folders(self, file: Path) -> list[Path]:
        """The folders with more transcripts of the same session, for a file that a hook has handed over."""
        return []


def read_batch(job: tuple[Transcript, bytes | None]) -> Batch:
    """Read a transcript's batch after a cursor. It stores nothing, so any process can do it."""
    transcript, cursor = job
    batch = transcript.read(cursor)
    if not batch.is_last and batch.cursor == cursor:
        raise LearningsError("reading it makes no progress")
    return batch
