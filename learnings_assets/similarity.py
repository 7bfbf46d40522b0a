"""Shortlists by shared words (FTS5) and, with the `embeddings` extra, by meaning. It judges nothing:
opposites score as high as rewordings do."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from itertools import chain, zip_longest
from typing import TypeVar

from learnings_assets.embeddings import Embedder

T = TypeVar("T")
_FOR_EACH = 5
_FILLER = frozenset(
    "a about an and are as at be by did do does for from how i in is it of on or our that the this to was we "
    "were what when where which why with".split()
)


def spaced(text: str) -> str:
    """Prepare text for FTS5, which would take a Chinese sentence or `parseDate` for one word."""
    parts = re.findall(r"\b\w*[a-z][A-Z]\w*", text)
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", " ".join(parts))
    return re.sub(r"([\u3040-\u30ff\u3400-\u9fff])", r" \1 ", f"{text} {apart}")


def match_query(text: str) -> str:
    """Return an FTS5 query for any of the text's words. Each is quoted, so none is read as syntax."""
    words = list(dict.fromkeys(re.findall(r"\w+(?:[-./]\w+)*", text.lower())))[:60]
    return " OR ".join(f'"{spaced(word)}"' for word in [w for w in words if w not in _FILLER] or words)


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
        rankings = [
            [n for (n,) in index.execute(query, [match_query(text) or '""', _FOR_EACH])] for text in texts
        ]
    if embedder and embedder.is_ready:
        rankings += embedder.nearest(texts, said, _FOR_EACH)
    in_turn = dict.fromkeys(chain.from_iterable(zip_longest(*rankings)))
    return [candidates[number] for number in in_turn if number is not None][:limit]
