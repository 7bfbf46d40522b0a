"""Summarizes new turns from their structure, with one module a signal. It prefers no item to a noisy one."""

from msgspec.structs import replace

from learnings_assets.analysts.offline.commits import commit_successes, commits
from learnings_assets.analysts.offline.decisions import decisions
from learnings_assets.analysts.offline.failures import problems
from learnings_assets.analysts.offline.overview import overview
from learnings_assets.analysts.offline.reported_changes import turns_of, uncommitted_successes
from learnings_assets.analysts.offline.statements import statements
from learnings_assets.analysts.offline.tasks import unfinished
from learnings_assets.analysts.offline.timeline import Timeline
from learnings_assets.domain.sessions.session import Item, Summary
from learnings_assets.domain.sessions.turns import Turns
from learnings_assets.domain.text.strings import words


def _duplicate_key(item: Item) -> tuple[bool, str]:
    return item.is_loose_end, item.signature or " ".join(words(item.text))


def summarize(turns: Turns) -> Summary:
    """Summarize the new turns, holding back loose ends until the session has ended."""
    found = _summarize(turns)
    if turns.is_ongoing:
        return replace(found, items=tuple(item for item in found.items if not item.is_loose_end))
    if turns.is_settling:
        known, whole = [*turns.earlier_items, *found.items], [*turns.earlier_today, *turns.new]
        again = _summarize(replace(turns, new=whole, earlier_today=(), earlier_items=known))
        return replace(again, items=(*found.items, *(item for item in again.items if item.is_loose_end)))
    return found


def _summarize(turns: Turns) -> Summary:
    timeline = Timeline(turns)
    made = commits(timeline)
    day = turns_of(timeline, made)
    left = list(unfinished(timeline, made))
    found = (
        *decisions(timeline),
        *problems(timeline),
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
    return Summary(overview(timeline, day, [item for item in left if item.is_loose_end]), tuple(items))
