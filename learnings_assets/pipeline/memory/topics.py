"""Sorts a project's entries into topics, and works out what a prompt can recognise each by."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from learnings_assets.domain.memory import MemoryEntry
from learnings_assets.recall.detection import GENERAL, Lookup, phrase
from learnings_assets.recall.terms import ids, terms

_LEAST_WEIGHT, _USUAL_SIZE, _MOST_USES = 0.1, 25, 6
_TICKET = re.compile(r"\b[A-Z]+-\d+\b")  # all of a project's share their prefix, which is no topic

Topics = dict[str, list[MemoryEntry]]


def _full_text(entry: MemoryEntry) -> str:
    return " ".join([entry.text, *(text for _, text in entry.details)])


def by_topic(entries: Sequence[MemoryEntry]) -> Topics:
    """Group entries by topic.

    One without a topic joins a topic that its text names, or else goes under a word that others share.
    """
    given = Counter(entry.topic for entry in entries if entry.topic and "_" not in entry.topic)
    names: dict[str, str] = {}  # "migration" and "migrations" are one
    for topic, _ in given.most_common():
        names.setdefault(phrase(topic), topic)
    without_topic = {
        entry.id: terms(_TICKET.sub("", entry.text)) for entry in entries if entry.topic not in given
    }
    shared = Counter(term for said in without_topic.values() for term in said if not term.startswith("."))
    topics: Topics = defaultdict(list)
    for entry in entries:
        if entry.id not in without_topic:
            topics[names[phrase(entry.topic)]].append(entry)
            continue
        text, said = phrase(entry.text), without_topic[entry.id]
        word = max(said, key=lambda term: shared[term], default="")
        named = next((topic for key, topic in names.items() if key.strip() and key in text), None)
        if not named and shared[word] > 1:
            named = names.setdefault(phrase(said[word]), said[word])
        topics[named or GENERAL].append(entry)
    return topics


def topic_lookup(topics: Topics, labels: Mapping[str, Sequence[str]]) -> tuple[Lookup, dict[str, list[str]]]:
    """Return the table by which a prompt is matched to topics, and each topic's keywords.

    A term's weight grows with how exclusive it is to one topic, and how often it is used there.
    """
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    cited: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    spelled: dict[str, str] = {}
    for topic, entries in topics.items():
        for entry in entries:
            said = terms(f"{topic} {_full_text(entry)}" if topic != GENERAL else _full_text(entry))
            spelled |= said
            for term in said:
                counts[term][topic] += 1
            for name in dict.fromkeys(ids(_full_text(entry))):
                cited[name][topic] += 1
    weights: dict[str, dict[str, float]] = defaultdict(dict)
    keywords: dict[str, list[tuple[float, int, str]]] = defaultdict(list)
    for term, held in counts.items():
        # In a large topic, a word must come up more often to mean as much.
        uses = {topic: count * min(1, _USUAL_SIZE / len(topics[topic])) for topic, count in held.items()}
        for topic, count in held.items():
            share = uses[topic] / sum(uses.values())
            weight = share**2 * math.sqrt(min(uses[topic], _MOST_USES)) * (1.5 if term.startswith(".") else 1)
            if weight >= _LEAST_WEIGHT:
                weights[term][topic] = round(weight, 2)
                keywords[topic] += [(-weight, -count, spelled[term])] * (
                    count > 1 and spelled[term] not in topic
                )
    names = {phrase(topic): topic for topic in topics}
    labelled = {
        ticket.lower(): {names[phrase(label)]: 1.0 for label in tags if phrase(label) in names}
        for ticket, tags in labels.items()
    }
    lookup: Lookup = {
        "ids": cited,
        "labels": {t: found for t, found in labelled.items() if found},
        "terms": weights,
    }
    return lookup, {topic: [word for *_, word in sorted(keywords[topic])[:4]] for topic in topics}
