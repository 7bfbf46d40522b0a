"""Summarizes new turns from their structure, with one module a signal. It prefers no item to a noisy one."""

from collections.abc import Iterator

from msgspec.structs import replace

from learnings_assets.analysts.offline.commits import commit_successes, commits
from learnings_assets.analysts.offline.decisions import decisions
from learnings_assets.analysts.offline.failures import problems
from learnings_assets.analysts.offline.findings import Report, report_in
from learnings_assets.analysts.offline.left_open import left_open
from learnings_assets.analysts.offline.overview import overview
from learnings_assets.analysts.offline.prose import is_json
from learnings_assets.analysts.offline.reported_changes import turns_of, uncommitted_successes
from learnings_assets.analysts.offline.statements import statements
from learnings_assets.analysts.offline.tasks import unfinished
from learnings_assets.analysts.offline.timeline import Timeline, closing_messages
from learnings_assets.domain.sessions.session import Evidence, Item, Summary
from learnings_assets.domain.sessions.turns import Turns
from learnings_assets.domain.text.strings import words


def _duplicate_key(item: Item) -> tuple[bool, str]:
    return item.is_loose_end, item.signature or " ".join(words(item.text))


def summarize(turns: Turns) -> Summary:
    """Summarize the new turns, holding back loose ends until the session has ended."""
    found = _summarize(turns)
    if turns.is_ongoing:
        return replace(found, items=tuple(item for item in found.items if not item.is_loose_end))
    if not turns.is_settling and not any(item.is_loose_end for item in turns.earlier_items):
        return found
    known, whole = [*turns.earlier_items, *found.items], [*turns.earlier_today, *turns.new]
    if turns.is_settling:
        again = _summarize(replace(turns, new=whole, earlier_today=(), earlier_items=known))
        found = replace(again, items=(*found.items, *(item for item in again.items if item.is_loose_end)))
    return replace(found, items=(*found.items, *_taken_up(turns, known)))


def _taken_up(turns: Turns, known: list[Item]) -> Iterator[Item]:
    """Yield a success for each of the day's earlier loose ends that the whole day does not leave open.

    So it makes no difference whether a session was summarized halfway.
    """
    lines = {(event.transcript, event.line) for event in turns.earlier_today}
    last = {item.signature: item for item in known if item.signature and not item.is_stated}
    earlier = [
        i
        for i in last.values()
        if i.is_loose_end and any((e.transcript, e.first_line) in lines for e in i.evidence)
    ]
    ending = next(
        (event for event in reversed(turns.new) if event.kind in ("reply", "call") and event.text), None
    )
    if not earlier or not ending or not any(event.kind == "call" for event in turns.new):
        return
    whole = replace(turns, new=[*turns.earlier_today, *turns.new], earlier_today=(), earlier_items=())
    still_open = {item.signature for item in _summarize(whole).items if item.is_loose_end}
    evidence = (Evidence.of(ending, ending.text.partition("\n")[0]),)
    for item in (item for item in earlier if item.signature not in still_open):
        text = f"Dealt with later in the session: {item.text}"
        yield Item("success", text, evidence, confidence=0.4, signature=item.signature)


def _summarize(turns: Turns) -> Summary:
    timeline = Timeline(turns)
    made = commits(timeline)
    day = turns_of(timeline, made)
    left = [*unfinished(timeline, made), *left_open(timeline)]
    closing = list(closing_messages(timeline.events[timeline.today : timeline.end]))
    closing = closing or [event for event in turns.new if event.kind == "reply"]  # a subagent's, on its own
    report = report_in(closing[-1]) if closing and turns.is_scripted else Report("", [])
    if report.items and any(turn.edits for turn in day) and not is_json(closing[-1].text):
        report = Report("", [])  # a review that edits lists what it has fixed
    if turns.is_scripted:  # its failing commands and its to-dos are its own business
        left = [replace(item, text=timeline.relative(item.text)) for item in report.items]
        left += left_open(timeline)
    found = (
        *decisions(timeline),
        *(() if turns.is_scripted else problems(timeline)),
        *statements(timeline),
        *left,
        *commit_successes(timeline, made),
        *uncommitted_successes(timeline, day, made),
    )
    known = {_duplicate_key(item) for item in turns.earlier_items}
    items = []
    for item in found:
        if _duplicate_key(item) not in known:
            known.add(_duplicate_key(item))
            items.append(replace(item, evidence=tuple(cited for cited in item.evidence if cited.quote)))
    told = report.overview if turns.is_scripted else ""
    return Summary(
        told or overview(timeline, day, [item for item in left if item.is_loose_end]), tuple(items)
    )
