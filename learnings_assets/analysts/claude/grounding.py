"""Checks what a model says of a session against the transcript. What fails is dropped and counted."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from learnings_assets.analysts.claude.excerpt import ExcerptLine, texts_of
from learnings_assets.analysts.claude.schemas import CONFIDENCES, Citation, FoundItem
from learnings_assets.domain.sessions import tags
from learnings_assets.domain.sessions.events import COMMIT_REPORT, Event
from learnings_assets.domain.sessions.session import Evidence, Item
from learnings_assets.domain.sessions.typed import is_borrowed
from learnings_assets.domain.text.strings import one_line, words
from learnings_assets.domain.tickets.ids import mentioned_ids

Rejected = Counter[str]
INVENTED = "a ticket id or commit hash that its source does not have"
UNKNOWN_ID = "an id that was not supplied"
LEFT_OUT = "an id was left out, and got the cautious default"
TEXT_LENGTH = 600
_SHORTEST_QUOTE = 6  # characters, unless that is all that was said
_HASH = re.compile(r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b")
_GAP = r"[\s*`'\"‘’“”]"  # a model is careless of these when it copies
_USERS = ("prompt", "command", "answer", "plan")


def is_supported(text: str, source: str) -> bool:
    """Return whether `source` has every commit hash and ticket id that `text` names."""
    return all(name in source for name in _HASH.findall(text)) and all(
        has_id(source, name) for name in mentioned_ids(text)
    )


def has_id(source: str, name: str) -> bool:
    bare = name.rpartition("/")[2].lstrip("#")  # a transcript may have "#12" as "issue 12" or in a link
    return bool(bare) and bool(re.search(rf"(?<![^\W_]){re.escape(bare)}(?![^\W_])", source, re.IGNORECASE))


def drop_unsupported(text: str, source: str, rejected: Rejected) -> str:
    """Remove the sentences that name a hash or ticket id which `source` lacks, and count them."""
    sentences = re.split(r"(?<=[.!?]) ", one_line(text))
    kept = [sentence for sentence in sentences if is_supported(sentence, source)]
    rejected[INVENTED] += len(sentences) - len(kept)
    return " ".join(kept)


def _find_quote(quote: str, event: Event) -> str | None:
    """Return the quote as the event words it, or None. Case, spacing and quotation marks may differ."""
    pieces = [piece for piece in re.split(f"{_GAP}+", quote.strip(" .…")) if piece][:200]
    pattern = re.compile(f"{_GAP}*".join(map(re.escape, pieces)), re.IGNORECASE)
    for text in texts_of(event) if pieces else ():
        if (found := pattern.search(text)) and len(found[0]) >= min(_SHORTEST_QUOTE, len(text.strip(" .!"))):
            return found[0]
    return None


def _word_stems(texts: Iterable[str]) -> set[str]:
    return {word[:6] for text in texts for word in words(text) if len(word) > 3}


class Part:
    """Checks a reply against the entries that its request showed.

    `source` is all the text that an id may have come from.
    """

    def __init__(self, entries: Sequence[ExcerptLine], source: str, rejected: Rejected) -> None:
        self.entries, self.source, self.rejected = entries, source, rejected

    def item(self, found: FoundItem) -> Item | None:
        """Turn an item of the reply into an `Item`, or return None if the transcript does not support it."""
        cited = list(filter(None, map(self._cited, found.evidence[:5])))
        text = one_line(
            tags.take_tag(tags.take_tag(found.text, tags.DECIDER)[0], tags.STATUS)[0], TEXT_LENGTH
        )
        if not cited or not text:
            self.rejected["an item with no quote that is in the lines it cites"] += 1
            return None
        if not is_supported(text, self.source):
            self.rejected[INVENTED] += 1
            return None
        self.rejected["a quote that is not in the lines it cites"] += len(found.evidence[:5]) - len(cited)
        details: dict[str, str] = {}
        for detail in found.details:
            if detail.label == "Ticket" and not self.tickets([detail.text]):
                continue
            if said := drop_unsupported(detail.text, self.source, self.rejected):
                details[detail.label] = one_line(f"{details.get(detail.label, '')} {said}", TEXT_LENGTH)
        # What was only pasted or quoted is nobody's word here, though it may show a fault.
        events = [event for event, quote in cited if not is_borrowed(quote, event)]
        is_pasted = not events and found.kind in ("workflow", "decision", "discovery")
        is_resolved = bool(found.is_resolved) if found.kind == "problem" else None
        # An error's words may describe what the agent went on to fix, but not how.
        advice = [details.get(label, "") for label in ("Fix", "Next step", "Proposed text")]
        return Item(
            found.kind,
            text,
            tuple(dict.fromkeys(Evidence.of(event, quote) for event, quote in cited)),
            self._author(found.author, events),
            is_resolved,
            confidence=CONFIDENCES[found.confidence],
            topic=one_line(found.topic.lower(), 40),
            details=tuple(details.items()),
            category=(found.category or "fact") if found.kind == "discovery" else "",
            is_hearsay=is_pasted
            or any(map(self._is_from_tool_output, advice if is_resolved else [text, *advice])),
        )

    def tickets(self, names: Iterable[str]) -> list[str]:
        """Return the names that look like ticket ids and occur in the source."""
        listed = [name.strip() for name in names]
        kept = [
            name for name in listed if re.fullmatch(r"[\w./]*[-#][\w-]+", name) and has_id(self.source, name)
        ]
        self.rejected[INVENTED] += len(listed) - len(kept)
        return kept

    def _cited(self, citation: Citation) -> tuple[Event, str] | None:
        """Return the cited event and quote, or None if the quote is not in that entry."""
        if not 1 <= citation.entry <= len(self.entries):
            return None
        entry = self.entries[citation.entry - 1]
        # Paths were shown without the session's folder, so what was shown counts as the event's words too.
        shown = Event(entry.event.kind, "", 0, "", 0, entry.text if entry.event.text else "")
        quote = _find_quote(citation.quote, entry.event) or _find_quote(citation.quote, shown)
        return (entry.event, quote) if quote else None

    def _author(self, claimed: str, events: list[Event]) -> str:
        """Return the claimed author if the cited events support the claim, or else the one that they show."""
        if claimed.lower() in ("user", "human"):
            if any(event.kind in _USERS and not event.subagent for event in events):
                return "user"
            self.rejected["a (human) tag that the user's own words do not support"] += 1
        names = {event.subagent if event.kind != "prompt" else "" for event in events}
        name = claimed.removeprefix("subagent ")
        return (name if name in names else names.pop() if len(names) == 1 else "") or "agent"

    @cached_property
    def _stems_by_speaker(self) -> tuple[set[str], list[set[str]]]:
        """Return the word stems of the user and the agents together, and those of each tool output."""
        own = (entry.event.text + entry.text for entry in self.entries if entry.event.kind != "result")
        outputs = (COMMIT_REPORT.sub("", e.text) for e in self.entries if e.event.kind == "result")
        return _word_stems(own), [_word_stems([text]) for text in outputs]

    def _is_from_tool_output(self, statement: str) -> bool:
        """Return whether most of a statement's words occur only in a tool's output, whatever it cites."""
        said, (own, outputs) = _word_stems([statement]), self._stems_by_speaker
        return len(said) > 2 and any(len((said & output) - own) > len(said) / 2 for output in outputs)
