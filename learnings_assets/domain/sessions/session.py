"""A session on one day, and the claims that it makes."""

from datetime import date, datetime
from typing import Literal, Self

from msgspec import Struct
from msgspec.structs import replace

from learnings_assets.domain.changes.records import LaterCommit
from learnings_assets.domain.sessions.activity import Activity
from learnings_assets.domain.sessions.copies import original_name
from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import fingerprint, one_line, words

ItemKind = Literal["decision", "problem", "discovery", "incomplete", "success", "workflow"]
DetailLabel = Literal[
    "Rationale",
    "Alternatives",
    "Root cause",
    "Fix",
    "Verification",
    "Reproduce",
    "Next step",
    "Proposed text",
    "Ticket",
]
UNKNOWN = "unknown"
QUOTE_LENGTH = 240


def _clean(text: str) -> str:
    return redact(one_line(text)) if text else text


class Evidence(Struct, frozen=True):
    """A quote, and the lines that it is from."""

    transcript: str  # or, for a summary that came without one, the summary's path in the archive
    first_line: int
    last_line: int
    quote: str
    at: int = 0  # when it was said, in seconds since the epoch, if that is known

    @classmethod
    def of(cls, event: Event, quote: str) -> Self:
        """Cite an event's line. `quote` must be words of the event."""
        return cls(event.transcript, event.line, event.line, one_line(quote, QUOTE_LENGTH), event.at)


class Item(Struct, frozen=True):
    """One claim that a session makes, such as a decision or a problem."""

    kind: ItemKind
    text: str  # one line that can be understood alone
    evidence: tuple[Evidence, ...] = ()
    author: str = "agent"  # "user", "agent" or a subagent's name. A decision by "user" is `(human)`
    is_resolved: bool | None = None  # for a problem; None if its summary does not say
    is_stated: bool = False  # a summary says it outright, as opposed to an analyst inferring it
    confidence: float = 1.0
    topic: str = ""
    signature: str = ""  # equal for the same error or task, however the item is worded
    details: tuple[tuple[str, str], ...] = ()  # such as ("Fix", ...) or ("Alternatives", ...)
    item_id: str = ""
    category: str = ""  # for a discovery: fact, context or reference
    is_hearsay: bool = False  # only a tool's output says so, and anyone may have written that
    is_carried: bool = False  # from an earlier analysis of its session, because a filed ticket rests on it
    replaces: str = ""  # an earlier item of its session, which it finishes, fixes or reverses

    @property
    def is_loose_end(self) -> bool:
        return self.kind == "incomplete" or (self.kind == "problem" and not self.is_resolved)

    @property
    def described(self) -> str:
        """Return its state, kind and text, as a model is shown them."""
        state = {True: "resolved ", False: "open ", None: ""}[self.is_resolved]
        return f"{state}{self.kind}{' by the user' if self.author == 'user' else ''}: {self.text}"

    def redacted(self) -> Self:
        return replace(
            self,
            text=_clean(self.text),
            topic=_clean(self.topic),
            signature=_clean(self.signature),
            details=tuple((label, _clean(text)) for label, text in self.details if text.strip()),
            evidence=tuple(replace(cited, quote=_clean(cited.quote)) for cited in self.evidence),
        )

    def named(self, session_id: str, day: date | None) -> Self:
        """Return the item with an id, if it has none. The id depends only on the claim, session and day."""
        claim = fingerprint(session_id, day, self.kind, self.is_loose_end, words(self.text) or self.text)
        return replace(self, item_id=self.item_id or f"itm-{claim}")


class Experience(Struct, frozen=True):
    """How a session went: its goal, strategy, steps and outcome."""

    goal: str = ""
    strategy: str = ""
    outcome: str = ""  # success, partial, failure or abandoned
    steps: tuple[str, ...] = ()

    def redacted(self) -> "Experience":
        steps = tuple(filter(None, map(_clean, self.steps)))
        return Experience(_clean(self.goal), _clean(self.strategy), _clean(self.outcome), steps)


class Summary(Struct, frozen=True):
    """What is said of a session, by an analyst or between the summary markers."""

    overview: str = ""
    items: tuple[Item, ...] = ()
    tickets: tuple[str, ...] = ()
    experience: Experience | None = None


class Watermark(Struct, frozen=True):
    """Marks the events that a session file accounts for: those in this time span and up to these lines.

    Lines alone would not do, since timestamps are out of order around midnight. Nor would the day, since the
    time zone can be changed.
    """

    since: int
    until: int
    lines: dict[str, int] | None = None  # by transcript; None for all of them

    def covers(self, event: Event) -> bool:
        if not self.since <= event.at <= self.until:
            return False
        if self.lines is None:
            return True
        if event.line <= self.lines.get(event.transcript, -1):
            return True
        name = original_name(event.transcript)  # a copy may have been read further, here or elsewhere
        return any(event.line <= line for path, line in self.lines.items() if original_name(path) == name)


class Session(Struct, frozen=True):
    """One agent session on one local day: its summary and its facts."""

    project: str
    session_id: str
    day: date | None  # None if a file does not say
    summary: Summary
    is_processed: bool = False
    agent: str | None = None
    machine: str | None = None
    analyst: str | None = None  # None for a file that a person or another tool wrote
    model: str | None = None
    prompt_version: str | None = None
    activity: Activity | None = None
    branch: str | None = None
    first_prompt: str | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    duration_minutes: int | None = None
    message_count: int | None = None
    prompt_count: int | None = None
    tool_call_count: int | None = None
    output_tokens: int | None = None
    watermark: Watermark | None = None
    # The draft experience of a session captured while it was running. Its loose ends are still to come.
    ongoing: Experience | None = None

    def redacted(self) -> Self:
        summary = self.summary
        items, tickets = tuple(item.redacted() for item in summary.items), tuple(map(_clean, summary.tickets))
        return replace(
            self,
            summary=Summary(
                _clean(summary.overview), items, tickets, summary.experience and summary.experience.redacted()
            ),
            ongoing=self.ongoing and self.ongoing.redacted(),
            branch=self.branch and _clean(self.branch),
            first_prompt=self.first_prompt and _clean(self.first_prompt),
        )


def subject_of(session_id: str, day: date | None) -> str:
    """Return the name that the ledger's calls use for one day of a session."""
    return f"{session_id} {day}"


class Claim(Struct, frozen=True):
    """An item with its session, day, project and position in history."""

    item: Item
    session_id: str
    day: date
    project: str
    order: int  # claims made later have a higher one
    resolved_on: date | None = None
    is_scripted: bool = False  # it comes from a program's prompt or experiments, and counts for nothing
    later: tuple[LaterCommit, ...] = ()  # that may have done it, and that a model is yet to judge
    is_timed: bool = False  # its order is by when it was said, not by when its session ended
