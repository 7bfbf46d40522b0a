"""Detects the topics that a prompt cites or names: by ids, then tickets' labels, then their names."""

import re

from learnings_assets.recall.options import Json
from learnings_assets.recall.terms import COMMON, ids, stem, terms, words

PROJECT_WIDE = "project-wide"  # the topic of what is in no area
MOST_TOPICS = 3
_PROMPT_CHARACTERS = 4000
_SHORT_PROMPT = 200  # characters. A longer one names many things in passing
_FEW_TERMS = 3  # among more, a folder's name is seldom the subject
_PATH = re.compile(r"\S*\w[/.][a-zA-Z]\S*")


def detect(prompt: str, lookup: Json) -> tuple[list[str], str]:
    """Return the topics that a prompt asks for whole, and the kind of signal that found them."""
    topics, named = list(lookup.get("files", ())), ids(prompt[:_PROMPT_CHARACTERS])

    def cited(kind: str) -> list[str]:
        return list(dict.fromkeys(topic for name in named for topic in lookup.get(kind, {}).get(name, ())))

    in_documents = " ".join(name for name in named if name.startswith("doc-"))  # DOC-AUTH-001
    if found := _mentioned(in_documents, topics) or cited("ids"):
        return found[:MOST_TOPICS], "id"
    if found := cited("labels"):
        return found[:MOST_TOPICS], "label"
    said = _PATH.sub(" ", prompt[:_SHORT_PROMPT])
    if "topic" not in said.lower():
        everyday = {PROJECT_WIDE, *lookup.get("everyday", ())}
        everyday.update(lookup.get("areas", ()) if len(terms(said)) > _FEW_TERMS else ())
        topics = [
            t for t in topics if t not in everyday and stem(t) not in COMMON and len(prompt) <= _SHORT_PROMPT
        ]
    return _mentioned(said, topics)[:MOST_TOPICS], "mention"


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

    names = {topic: phrase(topic) for topic in topics}
    return [topic for topic, name in names.items() if (name.strip() and name in said) or is_short_for(topic)]
