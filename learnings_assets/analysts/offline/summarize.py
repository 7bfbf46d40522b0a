"""Summarizes new turns from their structure. Each signal has its module; nothing is better than noise."""

from learnings_assets.analysts.offline.commits import commits, successes
from learnings_assets.analysts.offline.decisions import decisions
from learnings_assets.analysts.offline.failures import problems
from learnings_assets.analysts.offline.overview import overview
from learnings_assets.analysts.offline.statements import statements
from learnings_assets.analysts.offline.tasks import unfinished
from learnings_assets.analysts.offline.timeline import Timeline
from learnings_assets.domain.sessions import Item, Summary
from learnings_assets.domain.text import words
from learnings_assets.domain.turns import Turns


def _claim(item: Item) -> tuple[bool, str]:
    return item.is_loose_end, item.signature or " ".join(words(item.text))


def summarize(turns: Turns) -> Summary:
    timeline = Timeline(turns)
    made = commits(timeline)
    found = (
        *decisions(timeline),
        *problems(timeline),
        *statements(timeline),
        *unfinished(timeline, made),
        *successes(timeline, made),
    )
    known = {_claim(item) for item in turns.earlier_items}
    items = []
    for item in found:
        if _claim(item) not in known:
            known.add(_claim(item))
            items.append(item)
    return Summary(overview(timeline, made), tuple(items))
