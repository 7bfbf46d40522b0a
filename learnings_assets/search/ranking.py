"""Ranks the index's documents for a query, and groups them by session."""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

import msgspec
from msgspec import Struct

from learnings_assets.domain.text.search_terms import query_terms
from learnings_assets.files import bundled

_MOST_POSTINGS = 150_000  # that one search scores. The commonest terms, which say least, go beyond that
_ELSEWHERE = 0.5  # the worth of a term in another passage of the same session
_BY_MEANING = 0.5  # the worth of the nearest document in meaning, where the best by words has 1


class Filter(Struct, frozen=True):
    project: str | None = None
    kind: str | None = None  # a noun, or a kind of item
    first: date | None = None
    last: date | None = None
    is_for_agent: bool = False


class Group(NamedTuple):
    """A session with its matching documents, or a pattern or note by itself."""

    owner: str
    share: float  # of the best group's score
    scores: dict[int, float]  # by document, best first


def allowed_documents(index: sqlite3.Connection, chosen: Filter) -> dict[int, str]:
    """Return the owner of each document that passes the filter."""
    return dict(
        index.execute(bundled("sql", "sqlite/select_allowed_documents.sql"), msgspec.to_builtins(chosen))
    )


def weighted_terms(index: sqlite3.Connection, text: str) -> dict[str, float]:
    """Return a query's terms that the index holds, the rarest first, each with a weight for its rarity."""
    total = index.execute("SELECT max(number) FROM documents").fetchone()[0] or 1
    counts = {
        t: index.execute("SELECT count(*) FROM matches(?)", [t]).fetchone()[0] for t in query_terms(text)
    }
    weights: dict[str, float] = {}
    room = _MOST_POSTINGS
    for term in sorted(filter(counts.get, counts), key=counts.__getitem__):
        if (room := room - counts[term]) < 0 and weights:
            break
        weights[term] = math.log(1 + total / counts[term])
    return weights


def ranked_groups(
    index: sqlite3.Connection, terms: Sequence[str], owners: Mapping[int, str], likeness: Mapping[int, float]
) -> list[Group]:
    """Return the groups that match, best first. `likeness` is that of some documents by meaning, from 0 to 1.

    A group counts by its best document, and by each term's best: a question's words are often turns apart.
    """
    scores: dict[int, float] = defaultdict(float)
    spread: dict[str, float] = defaultdict(float)
    for term in terms:
        best: dict[str, float] = {}
        # FTS5 gives next to nothing for a term that half of the documents hold, as in a small index.
        for number, score in index.execute("SELECT rowid, 0.01 - rank FROM matches(?)", [term]):
            if owner := owners.get(number):
                scores[number] += score
                best[owner] = max(score, best.get(owner, 0))
        for owner, score in best.items():
            spread[owner] += _ELSEWHERE * score
    scale = _BY_MEANING * max(scores.values(), default=1)
    for number, share in likeness.items():
        scores[number] += scale * share
    groups: dict[str, dict[int, float]] = defaultdict(dict)
    for number in sorted(scores, key=lambda number: (-scores[number], -number)):
        groups[owners[number]][number] = scores[number]
    totals = {owner: next(iter(held.values())) + spread[owner] for owner, held in groups.items()}
    top = max(totals.values(), default=1)
    return [
        Group(name, totals[name] / top, groups[name]) for name in sorted(groups, key=lambda n: -totals[n])
    ]
