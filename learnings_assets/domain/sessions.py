"""A session on one day, and the claims that it makes."""

from datetime import date, datetime
from typing import Literal, Self

from msgspec import Struct
from msgspec.structs import replace

from learnings_assets.domain.events import Event
from learnings_assets.domain.redaction import redact
from learnings_assets.domain.text import fingerprint, one_line, words

ItemKind = Literal["decision", "problem", "discovery", "incomplete", "success", "workflow"]
UNKNOWN = "unknown"
QUOTE_LENGTH = 240


def _clean(text: str) -> str:
    return redact(one_line(text)) if text else text


class Evidence(Struct, frozen=True):
    transcript: str  # or, for a summary that came without one, the summary's path in the archive
    first_line: int
    last_line: int
    quote: str

    @classmethod
    def of(cls, event: Event, quote: str) -> Self:
        """`quote` must be words of the event."""
        return cls(event.transcript, event.line, event.line, one_line(quote, QUOTE_LENGTH))


class Item(Struct, frozen=True):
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

    @property
    def is_loose_end(self) -> bool:
        return self.kind == "incomplete" or (self.kind == "problem" and not self.is_resolved)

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
        """With an id, which depends on nothing but the claim and its session."""
        claim = fingerprint(session_id, day, self.kind, self.is_loose_end, words(self.text) or self.text)
        return replace(self, item_id=self.item_id or f"itm-{claim}")


class Summary(Struct, frozen=True):
    """What is said of a session, by an analyst or between the summary markers."""

    overview: str = ""
    items: tuple[Item, ...] = ()
    tickets: tuple[str, ...] = ()


class Watermark(Struct, frozen=True):
    """The events that a session file accounts for: those in this time and up to these lines.

    Lines alone would not do, since timestamps are out of order around midnight. Nor would the day,
    since the time zone can be changed.
    """

    since: int
    until: int
    lines: dict[str, int] | None = None  # by transcript; None for all of them

    def covers(self, event: Event) -> bool:
        if not self.since <= event.at <= self.until:
            return False
        if self.lines is None:
            return True
        if event.transcript in self.lines:
            return event.line <= self.lines[event.transcript]
        name = "/" + event.transcript.rpartition("/")[2]  # the transcript may have been moved or copied
        return any(event.line <= line for path, line in self.lines.items() if path.endswith(name))


class Session(Struct, frozen=True):
    project: str
    session_id: str
    day: date | None  # None if a file does not say
    summary: Summary
    is_processed: bool = False
    agent: str | None = None
    machine: str | None = None
    analyst: str | None = None  # None for a file that a person or another tool wrote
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

    def redacted(self) -> Self:
        summary = self.summary
        items, tickets = tuple(item.redacted() for item in summary.items), tuple(map(_clean, summary.tickets))
        return replace(
            self,
            summary=Summary(_clean(summary.overview), items, tickets),
            branch=self.branch and _clean(self.branch),
            first_prompt=self.first_prompt and _clean(self.first_prompt),
        )


class Claim(Struct, frozen=True):
    """An item with its place in history."""

    item: Item
    session_id: str
    day: date
    project: str
    order: int  # claims made later have a higher one
