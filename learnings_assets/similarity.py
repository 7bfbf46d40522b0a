"""Shortlists by shared words (FTS5) and, with the `embeddings` extra, by meaning. It judges nothing:
opposites score as high as rewordings do."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from itertools import chain, zip_longest
from typing import TypeVar

from learnings_assets.domain.text.search_terms import query_terms, spaced
from learnings_assets.embeddings import Embedder

T = TypeVar("T")
_FOR_EACH = 5


def fused(rankings: Iterable[Sequence[int]]) -> list[int]:
    """Merge rankings into one, by reciprocal rank fusion."""
    scores: dict[int, float] = defaultdict(float)
    for ranking in rankings:
        for place, number in enumerate(ranking):
            scores[number] += 1 / (10 + place)
    return sorted(scores, key=lambda number: -scores[number])


def closest(
    texts: Sequence[str],
    candidates: Sequence[T],
    text_of: Callable[[T], str],
    limit: int,
    embedder: Embedder | None,
) -> list[T]:
    """Return up to `limit` candidates that are most like `texts`, or all of them if they fit.

    Each text's best candidate comes before any text's second.
    """
    if len(candidates) <= limit:
        return list(candidates)
    said = list(map(text_of, candidates))
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE said USING fts5(words, tokenize = 'porter unicode61')")
        index.executemany("INSERT INTO said (rowid, words) VALUES (?, ?)", enumerate(map(spaced, said)))
        query = "SELECT rowid FROM said(?) ORDER BY rank, rowid DESC LIMIT ?"
        asked = (" OR ".join(query_terms(text)) or '""' for text in texts)
        rankings = [[n for (n,) in index.execute(query, [terms, _FOR_EACH])] for terms in asked]
    if embedder and embedder.is_ready:
        rankings += embedder.nearest(texts, said, _FOR_EACH)
    in_turn = dict.fromkeys(chain.from_iterable(zip_longest(*rankings)))
    return [candidates[number] for number in in_turn if number is not None][:limit]
