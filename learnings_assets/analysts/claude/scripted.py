"""Summarizes several scripted sessions in one request.

Of each it takes only the prompt's start and the report.
"""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from learnings_assets.analysts.claude import excerpt
from learnings_assets.analysts.claude.asking import ModelContext
from learnings_assets.analysts.claude.grounding import Part
from learnings_assets.analysts.claude.schemas import SummaryReply
from learnings_assets.analysts.claude.summarize import SCRIPTED, summarize
from learnings_assets.analysts.offline import summarize as offline
from learnings_assets.domain.errors import BadReplyError, DeferredError, ParkedError
from learnings_assets.domain.sessions.session import Item, Summary
from learnings_assets.domain.sessions.turns import Turns
from learnings_assets.domain.text.strings import one_line

_AT_ONCE, _PROMPT_CHARACTERS = 10, 400


class Summarizer:
    """Gives a session its part of its group's reply, or else asks about it alone."""

    def __init__(self, context: ModelContext) -> None:
        self._context = context
        self._prepared: dict[str, list[Item] | DeferredError] = {}  # by subject

    def prepare(self, sessions: Sequence[Turns]) -> None:
        for group in _groups(sessions):
            try:
                self._prepared |= self._items_of(group)
            except DeferredError as error:
                self._prepared |= {turns.subject: error for turns in group}
            except (BadReplyError, ParkedError):
                continue

    def summarize(self, turns: Turns) -> Summary:
        found = self._prepared.pop(turns.subject, None)
        if isinstance(found, DeferredError):
            raise found
        if found is None:
            return summarize(self._context, turns)
        return replace(offline.summarize(turns), items=tuple(found))  # code words a report's verdict well

    def _items_of(self, group: Sequence[Turns]) -> dict[str, list[Item]]:
        owned = [(turns.subject, entry) for turns in group for entry in _report_of(turns)]
        transcript = "\n".join(entry.numbered(number) for number, (_, entry) in enumerate(owned, 1))
        background = (
            f"Project: {group[0].project}\nScripted: {SCRIPTED}\nNote: these are {len(group)} "
            f"separate sessions, "
            "each from a `script` entry on. An item cites one session only. Keep the overview to a few words."
        )
        found: dict[str, list[Item]] = {turns.subject: [] for turns in group}
        with self._context.question("summarize", group[0].subject) as question:
            reply = question.ask(
                SummaryReply, transcript, context=background, transcript=transcript, stress=""
            )
            part = Part([entry for _, entry in owned], transcript, question.rejected)
            for said in reply.items if reply else ():
                owners = [(owned[c.entry - 1][0], c) for c in said.evidence if 0 < c.entry <= len(owned)]
                own = [cited for owner, cited in owners if owner == owners[0][0]]
                if item := part.item(replace(said, evidence=own)):
                    found[owners[0][0]].append(item)
        return found


def _groups(sessions: Sequence[Turns]) -> Iterator[list[Turns]]:
    """Yield one project's sessions at a time. One that edited files, or is being extended, goes alone."""
    whole = [
        turns
        for turns in sessions
        if not (turns.earlier_today or turns.earlier_days or turns.later_days or turns.is_ongoing)
        and not any(event.action == "edit" for event in turns.new)
    ]
    for project in dict.fromkeys(turns.project for turns in whole):
        held = [turns for turns in whole if turns.project == project]
        groups = (held[start : start + _AT_ONCE] for start in range(0, len(held), _AT_ONCE))
        yield from (group for group in groups if len(group) > 1)


def _report_of(turns: Turns) -> list[excerpt.ExcerptLine]:
    entries = excerpt.entries(turns.new, turns.folder)
    asked = [e for e in entries if e.event.kind in ("prompt", "command")][:1]
    return [
        *(replace(entry, label="script", text=one_line(entry.text, _PROMPT_CHARACTERS)) for entry in asked),
        *[entry for entry in entries if entry.event.kind == "reply"][-1:],
    ]
