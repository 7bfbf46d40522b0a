"""Extends one day of a session by its new turns: marked summaries first, then the analyst."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from learnings_assets.domain.analyst import Analyst
from learnings_assets.domain.sessions.activity import activity_of
from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.sessions.marked import marked_summary
from learnings_assets.domain.sessions.session import Experience, Item, Session, Summary, subject_of
from learnings_assets.domain.sessions.tools import Classifier
from learnings_assets.domain.sessions.turns import Turns, counted, has_dialogue
from learnings_assets.files import bundled
from learnings_assets.pipeline.sessions.echoes import is_echo

_OWN_WORK = re.compile(
    r"g(?<!\wg)(?:it\b[^\n|;&]{0,200}\b(?:commit|push|merge|tag)|h (?:pr|release) (?:create|merge))\b"
)
_AFTER = " After that: "


@dataclass(frozen=True)
class Extender:
    analyst: Analyst
    classifier: Classifier
    told: Sequence[str]  # what hooks have injected into the session
    topics: Mapping[str, Sequence[str]]  # by project
    is_scripted: bool = False
    instructions: str = ""  # of its project

    def extended(
        self,
        session: Session,
        new: list[Event],
        kept: list[Event],
        earlier: list[Item],
        folder: str,
        is_ongoing: bool,
    ) -> Session:
        """Return a session's day with its new turns summarized.

        `kept` are the session's standing events, of every day; `new` are this day's pending ones.
        """
        pending = {id(event) for event in new}
        mark = session.watermark
        today = [event for event in kept if id(event) in pending or (mark and mark.covers(event))]
        began = min((event.at for event in today if event.kind not in ("start", "title")), default=0)
        of_today = {id(event) for event in today}
        before = [event for event in kept if id(event) not in of_today and event.at <= began]
        after = [event for event in kept if id(event) not in of_today and event.at > began]

        summary, lead, rest = _apply_marked_summaries(session, today, pending)
        turns = Turns(
            [event for event in today[rest:] if id(event) in pending],
            [event for event in today[rest:] if id(event) not in pending],
            before + today[:rest],
            list({item.item_id: item for item in [*earlier, *summary.items]}.values()),
            summary.overview.partition(_AFTER)[2] if lead else summary.overview,
            folder,
            [event for event in today[:rest] if id(event) in pending],
            after,
            session.ongoing or summary.experience,
            activity_of(today, self.classifier),
            subject_of(session.session_id, session.day),
            lead,
            session.day,
            self.told,
            self.topics.get(session.project, ()),
            is_ongoing,
            session.ongoing is not None and not is_ongoing,
            self.is_scripted,
            session.project,
            self.instructions,
        )
        found = self.analyst.summarize(turns)
        overview = summary.overview
        if not lead:
            overview = found.overview or overview
        elif has_dialogue(today[rest:]):
            overview = f"{lead}{_AFTER}{found.overview}"
        tickets = tuple(dict.fromkeys(summary.tickets + found.tickets))
        experience = found.experience or turns.earlier_experience or Experience()
        shown = summary.experience if is_ongoing or experience == Experience() else experience
        summary = Summary(overview, summary.items, tickets, shown)
        spoken = {(event.transcript, event.line) for event in kept if event.kind not in ("result", "start")}
        # git's report of the agent's own commit or pull request only repeats the agent's words.
        own = {e.id for e in kept if e.kind == "call" and _OWN_WORK.search(e.text)}
        done = {
            (e.transcript, e.line) for e in kept if e.kind == "result" and e.ref in own and not e.is_error
        }
        items = [
            item
            if any((cited.transcript, cited.first_line) in spoken for cited in item.evidence)
            or (
                (item.kind == "success" or item.is_resolved)
                and any((e.transcript, e.first_line) in done for e in item.evidence)
            )
            or (item.is_resolved and not self.analyst.model)  # offline, a fix is always the agent's own calls
            else replace(item, is_hearsay=True)
            for item in found.items
            # A program's prompt is nobody's rule.
            if not (self.is_scripted and item.author == "user" and not item.is_stated)
        ]
        if turns.has_dialogue:
            session = replace(session, model=self.analyst.model, prompt_version=self.analyst.prompt_version)
        summary, before_ids = (
            with_items(summary, _with_ids(items, session)),
            {i.item_id for i in session.summary.items},
        )
        new_items = (
            item for item in summary.items if item.item_id in before_ids or not is_echo(item, turns.told)
        )
        return replace(
            counted(session, new),
            summary=replace(summary, items=tuple(new_items)),
            analyst=self.analyst.name,
            activity=turns.activity,
            ongoing=experience if is_ongoing else None,
        ).redacted()


def _apply_marked_summaries(
    session: Session, today: list[Event], pending: set[int]
) -> tuple[Summary, str, int]:
    """Add the day's pending marked summaries to the session's summary.

    Returns that summary, the last marked overview, and the index of the first event after the last marked
    summary, which accounts for all before it.
    """
    template = bundled("prompts", "session_summary.md")
    summary, lead, rest = session.summary, "", 0
    places: set[tuple[str, int]] = set()  # of the marked summaries so far

    def unstate(is_overtaken: Callable[[Item], bool], but: Collection[str] = ()) -> tuple[Item, ...]:
        """Return the items, with overtaken ones from earlier marked summaries no longer stated.

        What was left open at one point may have been dealt with since.
        """
        return tuple(
            replace(item, is_stated=item.item_id in but)
            if is_overtaken(item) and any((e.transcript, e.first_line) in places for e in item.evidence)
            else item
            for item in summary.items
        )

    for number, event in enumerate(today):
        if marked := marked_summary(event, template):
            lead, rest = marked.overview or lead, number + 1
            if id(event) in pending:
                stated = _with_ids(marked.items, session)
                items = unstate(lambda item: item.is_loose_end, but={item.item_id for item in stated})
                tickets = tuple(dict.fromkeys(summary.tickets + marked.tickets))
                summary = with_items(replace(summary, overview=lead, items=items, tickets=tickets), stated)
            places.add((event.transcript, event.line))
    if any(event.kind == "call" and event.action == "edit" for event in today[rest:]):
        summary = replace(summary, items=unstate(lambda item: item.kind == "incomplete"))
    return summary, lead, rest


def _with_ids(items: Iterable[Item], session: Session) -> list[Item]:
    """Return the items redacted and with ids. One without evidence or text is dropped, whoever made it."""
    grounded = (item for item in items if item.evidence and item.text.strip())
    return [item.redacted().named(session.session_id, session.day) for item in grounded]


def with_items(summary: Summary, added: Sequence[Item]) -> Summary:
    """Return the summary with those of `added` that it does not have yet."""
    items = {item.item_id: item for item in summary.items}
    for item in added:
        items.setdefault(item.item_id, item)
    return replace(summary, items=tuple(items.values()))
