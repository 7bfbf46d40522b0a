"""Builds the table by which a hook finds the entries that a prompt or a file concerns."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from learnings_assets.domain.changes.history import USUAL_DEFAULTS
from learnings_assets.domain.memory import MemoryEntry
from learnings_assets.recall.matching import DETAIL_SHARE
from learnings_assets.recall.options import Json
from learnings_assets.recall.terms import terms

_LEAST_TEXTS = 50  # a young project's few texts would make every word look common


def match_table(entries: Sequence[MemoryEntry], texts: Sequence[str]) -> Json:
    """Return the table that `recall.matching` reads. It refers to entries by their place.

    A term weighs by its rarity among the entries and in `texts`, which are of the project's sessions.
    Lists are strings, since a hook has no time to parse those that it does not need.
    """
    said = [(terms(entry.text).keys(), terms(entry.full_text).keys()) for entry in entries]
    counts = Counter(term for held in (*(whole for _, whole in said), *map(terms, texts)) for term in held)
    total = _LEAST_TEXTS + len(entries) + len(texts)
    weights = {term: round(math.log(total / count) / math.log(total), 2) for term, count in counts.items()}
    postings: dict[str, list[str]] = defaultdict(list)
    files: dict[str, list[str]] = defaultdict(list)
    branches: dict[str, list[str]] = defaultdict(list)
    lengths = []
    for place, (entry, (main, whole)) in enumerate(zip(entries, said, strict=True)):
        for term in whole:
            postings[term].append(str(place if term in main else ~place))
        shares = (weights[term] * (1 if term in main else DETAIL_SHARE) for term in whole)
        lengths.append(f"{math.hypot(*shares):.2f}")
        for path in entry.files:
            files[path].append(str(place))
        for branch in set(entry.branches).difference(USUAL_DEFAULTS):
            branches[branch].append(str(place))
    return {
        "terms": {term: " ".join([str(weight), *postings[term]]) for term, weight in weights.items()},
        "files": {path: " ".join(places) for path, places in files.items()},
        "branches": {branch: " ".join(places) for branch, places in sorted(branches.items())},
        "lengths": " ".join(lengths),
    }
