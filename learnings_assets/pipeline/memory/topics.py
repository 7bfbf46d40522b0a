"""Sorts a project's entries into topics, and works out what names or cites each."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from learnings_assets.domain.areas import NO_AREA
from learnings_assets.domain.memory import MemoryEntry
from learnings_assets.domain.text.strings import one_line
from learnings_assets.recall.detection import PROJECT_WIDE, phrase
from learnings_assets.recall.options import Json
from learnings_assets.recall.terms import ids

_LABEL = re.compile(r"Approved the plan: |Root cause: |Problem found: |`[^`]*` failed with ")
_SUMMARY_ENTRIES, _SUMMARY_CHARACTERS = 3, 210
_EVERYDAY_SHARE = 0.04  # of a project's prompts, above which a word in one names no topic

Topics = dict[str, list[MemoryEntry]]


def _label(entry: MemoryEntry) -> str:
    """Return the topic that a person or a model gave an entry. The offline analyst gives only programs."""
    is_given = entry.kind == "note" or not (entry.is_inferred or entry.topic in NO_AREA or "_" in entry.topic)
    return entry.topic if is_given else ""


def by_topic(entries: Sequence[MemoryEntry]) -> Topics:
    """Group entries by topic: their own label, another's that they name, or else their area."""
    names: dict[str, str] = {}  # "migration" and "migrations" are one
    for topic, _ in Counter(filter(None, map(_label, entries))).most_common():
        names.setdefault(phrase(topic), topic)
    labels = [(key, topic) for key, topic in names.items() if key.strip()]
    topics: Topics = defaultdict(list)
    for entry in entries:
        if not (topic := _label(entry)):
            text = phrase(entry.text) if labels else ""
            topic = next((name for key, name in labels if key in text), entry.area or PROJECT_WIDE)
        topics[names.setdefault(phrase(topic), topic)].append(entry)
    return topics


def summarized(entries: Sequence[MemoryEntry]) -> list[str]:
    """Return the ids of the entries that a topic's summary is made from."""
    return [entry.id for entry in entries[:_SUMMARY_ENTRIES]]


def summary_of(entries: Sequence[MemoryEntry]) -> str:
    """Return what a topic's best entries are about, in a line."""
    best = entries[:_SUMMARY_ENTRIES]
    return "; ".join(
        one_line(_LABEL.sub("", e.text, 1).rstrip("."), _SUMMARY_CHARACTERS // len(best)) for e in best
    )


def topic_lookup(topics: Topics, labels: Mapping[str, Sequence[str]], prompts: Sequence[str]) -> Json:
    """Return the topics that each cited id and each ticket leads to, and those named by chance."""
    cited: dict[str, list[str]] = defaultdict(list)
    for topic, entries in topics.items():
        for name in dict.fromkeys(name for entry in entries for name in ids(entry.full_text)):
            cited[name].append(topic)
    names = {phrase(topic): topic for topic in topics}
    labelled = {
        ticket.lower(): [names[phrase(label)] for label in tags if phrase(label) in names]
        for ticket, tags in labels.items()
    }
    said = list(map(phrase, prompts))
    most = max(2, _EVERYDAY_SHARE * len(said))
    return {
        "ids": cited,
        "labels": {ticket: found for ticket, found in labelled.items() if found},
        "areas": [topic for topic, entries in topics.items() if not any(map(_label, entries))],
        "everyday": [topic for key, topic in names.items() if sum(key in text for text in said) > most],
    }
