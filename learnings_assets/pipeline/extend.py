"""Extends one day of a session by its new turns: marked summaries first, then the analyst."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from learnings_assets.domain.activity import activity_of
from learnings_assets.domain.analyst import Analyst
from learnings_assets.domain.events import Event
from learnings_assets.domain.marked import marked_summary
from learnings_assets.domain.sessions import Item, Session, Summary, subject_of
from learnings_assets.domain.tools import Classifier
from learnings_assets.domain.turns import Turns, counted
from learnings_assets.files import bundled

_AFTER = " After that: "


@dataclass(frozen=True)
class Extender:
    analyst: Analyst
    classifier: Classifier

    def extended(
        self, session: Session, new: list[Event], kept: list[Event], earlier: list[Item], folder: str
    ) -> Session:
        """`kept` are the session's standing events, of every day; `new` are this day's pending ones."""
        pending = {id(event) for event in new}
        mark = session.watermark
        today = [event for event in kept if id(event) in pending or (mark and mark.covers(event))]
        began = min((event.at for event in today if event.kind not in ("start", "title")), default=0)
        mine = {id(event) for event in today}
        before = [event for event in kept if id(event) not in mine and event.at <= began]
        after = [event for event in kept if id(event) not in mine and event.at > began]

        summary, lead, rest = _with_marked(session, today, pending)
        turns = Turns(
            [event for event in today[rest:] if id(event) in pending],
            [event for event in today[rest:] if id(event) not in pending],
            before + today[:rest],
            list({item.item_id: item for item in [*earlier, *summary.items]}.values()),
            summary.overview.partition(_AFTER)[2] if lead else summary.overview,
            folder,
            [event for event in today[:rest] if id(event) in pending],
            after,
            summary.experience,
            activity_of(today, self.classifier),
            subject_of(session.session_id, session.day),
            lead,
            session.day,
        )
        found = self.analyst.summarize(turns)
        overview = summary.overview
        if not lead:
            overview = found.overview or overview
        elif any(event.kind in ("prompt", "reply", "call") for event in today[rest:]):
            overview = f"{lead}{_AFTER}{found.overview}"
        tickets = tuple(dict.fromkeys(summary.tickets + found.tickets))
        summary = Summary(overview, summary.items, tickets, found.experience or summary.experience)
        spoken = {(event.transcript, event.line) for event in kept if event.kind not in ("result", "start")}
        items = [
            item
            if any((cited.transcript, cited.first_line) in spoken for cited in item.evidence)
            else replace(item, is_hearsay=True)
            for item in found.items
        ]
        if turns.has_dialogue:
            session = replace(session, model=self.analyst.model, prompt_version=self.analyst.prompt_version)
        return replace(
            counted(session, new),
            summary=with_items(summary, _named(items, session)),
            analyst=self.analyst.name,
            activity=turns.activity,
        ).redacted()


def _with_marked(session: Session, today: list[Event], pending: set[int]) -> tuple[Summary, str, int]:
    """A marked summary accounts for all before it. Also gives the last one's overview, and where it ends."""
    template = bundled("prompts", "session_summary.md")
    summary, lead, rest = session.summary, "", 0
    taken: list[Item] = []
    for number, event in enumerate(today):
        if marked := marked_summary(event, template):
            lead, rest = marked.overview or lead, number + 1
            if id(event) in pending:
                # A loose end that the next summary no longer states may have been dealt with in between.
                taken = [replace(item, is_stated=False) if item.is_loose_end else item for item in taken]
                stated = _named(marked.items, session)
                taken = list({item.item_id: item for item in [*taken, *stated]}.values())
                tickets = tuple(dict.fromkeys(summary.tickets + marked.tickets))
                summary = replace(summary, overview=lead, tickets=tickets)
    return with_items(summary, taken), lead, rest


def _named(items: Iterable[Item], session: Session) -> list[Item]:
    """A claim with no evidence is never kept, whoever made it."""
    grounded = (item for item in items if item.evidence and item.text.strip())
    return [item.redacted().named(session.session_id, session.day) for item in grounded]


def with_items(summary: Summary, added: Sequence[Item]) -> Summary:
    items = {item.item_id: item for item in summary.items}
    for item in added:
        items.setdefault(item.item_id, item)
    return replace(summary, items=tuple(items.values()))
