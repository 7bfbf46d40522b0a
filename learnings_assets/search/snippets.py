"""Chooses the parts of matching texts that are shown."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import NamedTuple

from learnings_assets.domain.sessions.dialogue import Said
from learnings_assets.domain.text.search_terms import spaced
from learnings_assets.domain.text.strings import one_line, words

_SAME = 0.9  # the share of a snippet's words that another has, from which it adds nothing
_PIECE = re.compile(r"\S.{0,200}?(?:[.!?。](?=\s)|$)|\S.{0,200}(?=\s)|.{1,200}", re.MULTILINE)


class Snippet(NamedTuple):
    position: int  # of the event that matches best
    text: str


class _Piece(NamedTuple):
    """A sentence or a line."""

    said: Said
    start: int
    end: int


def snippets(passages: Sequence[Sequence[Said]], terms: Mapping[str, float], size: int) -> list[Snippet]:
    """Return each passage's best part: that which holds most of the terms, by their weights."""
    pieces = [
        [_Piece(said, *found.span()) for said in passage for found in _PIECE.finditer(said.text)]
        for passage in passages
    ]
    flat = [piece for held in pieces for piece in held]
    holding: dict[_Piece, set[str]] = defaultdict(set)
    with closing(sqlite3.connect(":memory:")) as index:  # which stems as the search index does
        index.execute("CREATE VIRTUAL TABLE said USING fts5(words, tokenize = 'porter unicode61')")
        texts = (spaced(piece.said.text[piece.start : piece.end]) for piece in flat)
        index.executemany("INSERT INTO said (rowid, words) VALUES (?, ?)", enumerate(texts))
        for term in terms:
            for (number,) in index.execute("SELECT rowid FROM said(?)", [term]):
                holding[flat[number]].add(term)
    return [_best_part(held, holding, terms, size) for held in pieces]


def _best_part(
    pieces: list[_Piece], holding: Mapping[_Piece, set[str]], terms: Mapping[str, float], size: int
) -> Snippet:
    def weight(run: Sequence[_Piece]) -> float:
        return sum(terms[term] for term in set().union(*(holding.get(piece, ()) for piece in run)))

    def grown(first: int) -> list[_Piece]:
        """Return the pieces from this one on that fit, and where room is left, those before it."""
        run: list[_Piece] = []
        room = size
        for way in (pieces[first : first + 40], pieces[max(0, first - 40) : first][::-1]):
            for piece in way:
                if piece.end - piece.start > room:
                    break
                room -= piece.end - piece.start + 1
                run.append(piece)
        return sorted(run, key=lambda piece: (piece.said.position, piece.start))

    if not pieces:
        return Snippet(0, "")
    starts = [number for number, piece in enumerate(pieces) if piece in holding] or [0]
    # An answer more often follows the matching words than precedes them, so the best of those lead.
    first = max(starts, key=lambda n: weight(grown(n)) + weight(pieces[n : n + 1]) / 2)
    run, parts = grown(first), []
    for said in dict.fromkeys(piece.said for piece in run):
        own = [piece for piece in run if piece.said is said]
        start, end = own[0].start, own[-1].end
        text = (
            "…" * bool(said.text[:start].strip()) + said.text[start:end] + "…" * bool(said.text[end:].strip())
        )
        parts.append(f"{said.speaker}: " * bool(said.speaker) + one_line(text))
    return Snippet(pieces[first].said.position, "\n".join(parts))


def varied(scored: Mapping[Snippet, float], most: int) -> list[Snippet]:
    """Return the best snippets, where one counts less for being like a better one."""
    left = dict(scored)
    said = {one: set(words(one.text)) for one in left}
    chosen: list[Snippet] = []
    while left and len(chosen) < most:
        chosen.append(best := max(left, key=left.__getitem__))
        likeness = {one: len(said[one] & said[best]) / max(1, len(said[one])) for one in left}
        left = {
            one: score * (1 - likeness[one] ** 2)
            for one, score in left.items()
            if likeness[one] < _SAME and one != best
        }
    return chosen
