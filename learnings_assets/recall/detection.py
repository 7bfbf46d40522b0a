"""Detects the topics of a prompt: by ids, then labels, mentions and keywords.

The first to find any decides.
"""

from learnings_assets.recall.terms import ids, stem, terms, words

GENERAL = "general"  # the topic of what has none
MOST_TOPICS = 3
_EVERYDAY = (GENERAL, "go", "just", "make")  # names that a prompt has without meaning the topic
_PROMPT_CHARACTERS = 4000
_RUNNER_UP = 0.9

Lookup = dict[str, dict[str, dict[str, float]]]  # by kind of signal, then by signal: a weight for each topic


def detect(prompt: str, topics: list[str], lookup: Lookup) -> tuple[list[str], str]:
    """Return the topics that a prompt is about, and the kind of signal that found them."""
    prompt = prompt[:_PROMPT_CHARACTERS]
    named = ids(prompt)
    in_documents = " ".join(name for name in named if name.startswith("doc-"))  # DOC-AUTH-001
    if found := _mentioned(in_documents, topics) or _top_topics(_scores(named, lookup.get("ids", {})), 0):
        return found, "id"
    if found := _top_topics(_scores(named, lookup.get("labels", {})), 0):
        return found, "label"
    said = terms(prompt)
    scores = _scores(list(said), lookup.get("terms", {}))
    if found := _mentioned(prompt, topics):
        return sorted(found, key=lambda topic: -scores.get(topic, 0))[:MOST_TOPICS], "mention"
    return _top_topics(
        scores, 0.3 + 0.5 * len(said) ** 0.5
    ), "keywords"  # a long prompt matches more by chance


def _scores(signals: list[str], weights: dict[str, dict[str, float]]) -> dict[str, float]:
    scores: dict[str, float] = {}
    for signal in signals:
        for topic, weight in weights.get(signal, {}).items():
            scores[topic] = scores.get(topic, 0) + weight
    return scores


def _top_topics(scores: dict[str, float], enough: float) -> list[str]:
    bar = max(enough, _RUNNER_UP * max(scores.values(), default=0))
    return sorted((topic for topic in scores if scores[topic] >= bar), key=lambda t: -scores[t])[:MOST_TOPICS]


def phrase(text: str) -> str:
    """Return a text's stems with a space around each, so that `in` matches whole words."""
    return f" {' '.join(map(stem, words(text, has_numbers=True)))} "


def _mentioned(text: str, topics: list[str]) -> list[str]:
    said = phrase(text)
    longer = [word for word in words(text) if len(word) > 9]

    def is_short_for(topic: str) -> bool:
        """Return whether the topic abbreviates a word of the text, as auth and i18n do."""
        return any(
            (len(topic) > 3 and word.startswith(topic) and len(word) - len(topic) > 6)
            or topic == f"{word[0]}{len(word) - 2}{word[-1]}"
            for word in longer
        )

    names = {topic: phrase(topic) for topic in topics if topic not in _EVERYDAY}
    return [topic for topic, name in names.items() if (name.strip() and name in said) or is_short_for(topic)]
